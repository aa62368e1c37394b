#pragma once

// What the text of one cell means.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace predstate::cli {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);

/// With `?` for control characters and for bytes that are not UTF-8.
std::string printable(std::string_view text);
/// For messages: printable, shortened and in quotes.
std::string cite(std::string_view text);
/// For messages: the first few, with commas between.
std::string cite_all(std::span<const std::string> texts, std::size_t most = 12);

/// A number with a decimal point or a decimal comma. May be infinite or NaN.
std::optional<double> parse_number(std::string_view text);
/// Seconds since 1970 of an ISO 8601 date, with or without time and zone; or since midnight, of a bare time.
std::optional<double> parse_time(std::string_view text);
/// A date or time of day in any of the usual orders. Such text is recognised, but only ISO 8601 is read.
bool is_date_like(std::string_view text);

/// The usual spellings of "missing" in a column of numbers.
bool is_missing_number(std::string_view text);
/// Fewer spellings, because `-`, `?` and `none` are good tags.
bool is_missing_tag(std::string_view text);

/// Whether a spreadsheet would run this text.
bool is_formula(std::string_view text);
/// Takes off the apostrophe that guards a formula.
std::string_view unguard(std::string_view text);

}  // namespace predstate::cli
