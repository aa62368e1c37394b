#include "cli/logs/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <locale>
#include <vector>

namespace predstate::cli {

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (consume(text, " ") || consume(text, "\t") || consume(text, no_break_space)) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool is_utf8(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  return utf8.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) == std::ssize(bytes);
}

std::string printable(std::string_view text) {
  std::string shown(text);
  const bool readable = is_utf8(shown);
  std::ranges::replace_if(
      shown, [&](unsigned char c) { return c < ' ' || c == 0x7F || (c > 0x7F && !readable); }, '?');
  return shown;
}

std::string cite(std::string_view text) {
  constexpr std::size_t longest = 60;
  return '"' + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

std::string join(std::span<const std::string> texts, std::size_t most) {
  std::string list;
  for (const std::string& text : texts.first(std::min(most, texts.size()))) {
    list += (list.empty() ? "" : ", ") + text;
  }
  return texts.size() > most ? list + " and " + std::to_string(texts.size() - most) + " more" : list;
}

std::string cite_all(std::span<const std::string> texts, std::size_t most) {
  std::vector<std::string> cited(texts.size());
  std::ranges::transform(texts.first(std::min(most, texts.size())), cited.begin(), cite);
  return join(cited, most);
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  const bool negative = consume(text, "\u2212");
  if ((negative || consume(text, "+")) && text.starts_with('-')) {
    return std::nullopt;
  }
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error == std::errc::invalid_argument || end != plain.data() + plain.size()) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range) {
    value = std::strtod(plain.c_str(), nullptr);  // Zero or infinity.
  }
  return negative ? -value : value;
}

std::optional<double> truth_value(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  return lower == "true" || lower == "false" ? std::optional(lower == "true" ? 1.0 : 0.0) : std::nullopt;
}

bool is_number(std::string_view text) { return parse_number(text).has_value(); }

bool starts_like_a_number(std::string_view text) {
  consume(text, "\u2212");
  const std::size_t first = text.find_first_not_of("+-.,");
  return first <= 2 && is_digit(text[first]);
}

bool is_missing_number(std::string_view text) {
  static constexpr std::array<std::string_view, 20> spellings{
      "",    "na",      "n/a", "n.a.", "#n/a", "#na", "<na>", "nan",    "-nan",   "null",
      "nil", "missing", "\\n", "none", "-",    "--",  "?",    "\u2013", "\u2014", "."};
  return std::ranges::find(spellings, lower_case(trim(text))) != spellings.end();
}

bool is_missing_tag(std::string_view text) {
  static constexpr std::array<std::string_view, 11> spellings{"",    "NA",  "N/A",  "n/a",  "#N/A", "<NA>",
                                                              "NaN", "nan", "NULL", "null", "\\N"};
  return std::ranges::find(spellings, text) != spellings.end();
}

std::string_view without_zero_fraction(std::string_view text) {
  const std::size_t mark = text.find_last_not_of('0');
  if (mark == std::string_view::npos || (text[mark] != '.' && text[mark] != ',') ||
      (text[mark] == ',' && text.size() - mark > 3)) {
    return text;
  }
  const std::string_view whole = text.substr(0, mark);
  const std::string_view digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    return text;
  }
  return digits == "0" ? digits : whole;
}

bool is_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos &&
         text.find_first_not_of("=+-@/") != std::string_view::npos && !parse_number(text);
}

std::string_view unguard(std::string_view text) {
  return text.starts_with('\'') && is_formula(text.substr(1)) ? text.substr(1) : text;
}

}  // namespace predstate::cli
