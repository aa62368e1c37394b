#include "cli/logs/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>
#include <locale>

namespace predstate::cli {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

bool consume_two_digits(std::string_view& text, int most, int& value) {
  if (text.size() < 2 || !is_digit(text[0]) || !is_digit(text[1])) {
    return false;
  }
  value = (text[0] - '0') * 10 + (text[1] - '0');
  text.remove_prefix(2);
  return value <= most;
}

std::optional<double> consume_date(std::string_view& text) {
  int century = 0, year = 0, month = 0, day = 0;
  if (!(consume_two_digits(text, 99, century) && consume_two_digits(text, 99, year) && consume(text, "-") &&
        consume_two_digits(text, 12, month) && consume(text, "-") && consume_two_digits(text, 31, day))) {
    return std::nullopt;
  }
  const auto date = std::chrono::year{century * 100 + year} / month / day;
  if (!date.ok()) {
    return std::nullopt;
  }
  return std::chrono::duration<double>(std::chrono::sys_days{date}.time_since_epoch()).count();
}

std::optional<double> parse_time_of_day(std::string_view text) {
  int hour = 0, minute = 0;
  if (!(consume_two_digits(text, 24, hour) && consume(text, ":") && consume_two_digits(text, 59, minute))) {
    return std::nullopt;
  }
  double seconds = 3600.0 * hour + 60.0 * minute;
  if (consume(text, ":")) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789.,"));
    const auto second = parse_number(digits);
    if (!second || *second >= 61) {
      return std::nullopt;
    }
    seconds += *second;
    text.remove_prefix(digits.size());
  }
  text = trim(text);
  if (text.empty() || text == "Z" || text == "UTC") {
    return seconds;
  }
  const bool east = consume(text, "+");
  if (!((east || consume(text, "-")) && consume_two_digits(text, 23, hour))) {
    return std::nullopt;
  }
  minute = 0;
  consume(text, ":");
  if (!text.empty() && !(consume_two_digits(text, 59, minute) && text.empty())) {
    return std::nullopt;
  }
  return seconds + (east ? -60.0 : 60.0) * (60 * hour + minute);
}

}  // namespace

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

std::string cite_all(std::span<const std::string> texts, std::size_t most) {
  std::string list;
  for (const std::string& text : texts.first(std::min(most, texts.size()))) {
    list += (list.empty() ? "" : ", ") + cite(text);
  }
  return texts.size() > most ? list + " and " + std::to_string(texts.size() - most) + " more" : list;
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
  if (error != std::errc{} || end != plain.data() + plain.size()) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<double> parse_time(std::string_view text) {
  text = trim(text);
  if (text.find(':') == 2) {
    return parse_time_of_day(text);
  }
  const auto date = consume_date(text);
  if (!date || text.empty()) {
    return date;
  }
  const auto time = consume(text, "T") || consume(text, " ") ? parse_time_of_day(text) : std::nullopt;
  return time ? std::optional(*date + *time) : std::nullopt;
}

bool is_date_like(std::string_view text) {
  std::string shape;  // Each run of digits becomes one 0.
  for (const char c : lower_case(trim(text))) {
    if (!is_digit(c) || !shape.ends_with('0')) {
      shape += is_digit(c) ? '0' : c;
    }
  }
  constexpr std::array<std::string_view, 12> months{"jan", "feb", "mar", "apr", "may", "jun",
                                                    "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto holds = [&](std::string_view part) { return shape.find(part) != std::string::npos; };
  return holds("0:0") || shape.starts_with("0-0-0") || shape.starts_with("0/0/0") || shape == "0.0.0" ||
         shape == "0t0" || shape == "0t0z" ||
         (std::ranges::count(shape, '0') >= 2 && std::ranges::any_of(months, holds));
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

bool is_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos &&
         text.find_first_not_of("=+-@/") != std::string_view::npos && !parse_number(text);
}

std::string_view unguard(std::string_view text) {
  return text.starts_with('\'') && is_formula(text.substr(1)) ? text.substr(1) : text;
}

}  // namespace predstate::cli
