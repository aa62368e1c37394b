#pragma once

// What the text of one cell means.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace predstate::cli {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// Takes the prefix off, if the text has it.
bool consume(std::string_view& text, std::string_view prefix);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);

/// With `?` for control characters and for bytes that are not UTF-8.
std::string printable(std::string_view text);
/// For messages: printable, shortened and in quotes.
std::string cite(std::string_view text);
/// For messages: the first few, with commas between.
std::string join(std::span<const std::string> texts, std::size_t most);
/// The same, each cited.
std::string cite_all(std::span<const std::string> texts, std::size_t most = 12);

/// A number with a decimal point or a decimal comma. May be infinite or NaN.
std::optional<double> parse_number(std::string_view text);
/// 1 for "true" and 0 for "false", in any letter case.
std::optional<double> truth_value(std::string_view text);
bool is_number(std::string_view text);
bool starts_like_a_number(std::string_view text);
/// `1` for `1.0`, as pandas writes a whole number in a column with gaps. Any other text stays as it is.
std::string_view without_zero_fraction(std::string_view text);

/// The usual spellings of "missing" in a column of numbers.
bool is_missing_number(std::string_view text);
/// Fewer spellings, because `-`, `?` and `none` are good tags.
bool is_missing_tag(std::string_view text);

/// Whether a spreadsheet would run this text.
bool is_formula(std::string_view text);
/// Takes off the apostrophe that guards a formula.
std::string_view unguard(std::string_view text);

}  // namespace predstate::cli
