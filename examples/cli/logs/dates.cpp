#include "cli/logs/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

constexpr double seconds_in_an_hour = 3600;

bool consume_digits(std::string_view& text, std::size_t count, int most, int& value) {
  if (text.size() < count || !std::ranges::all_of(text.substr(0, count), is_digit)) {
    return false;
  }
  value = 0;
  for (const char digit : text.substr(0, count)) {
    value = 10 * value + (digit - '0');
  }
  text.remove_prefix(count);
  return value <= most;
}

std::optional<double> consume_date(std::string_view& text) {
  int year = 0, month = 0, day = 0;
  if (!consume_digits(text, 4, 9999, year)) {
    return std::nullopt;
  }
  const std::string_view mark = text.starts_with('-') || text.starts_with('/') ? text.substr(0, 1) : "";
  // Without marks, only a likely year tells a date from other digits.
  if ((mark.empty() && (year < 1900 || year > 2099)) ||
      !(consume(text, mark) && consume_digits(text, 2, 12, month) && consume(text, mark) &&
        consume_digits(text, 2, 31, day))) {
    return std::nullopt;
  }
  const auto date = std::chrono::year{year} / month / day;
  if (!date.ok()) {
    return std::nullopt;
  }
  return std::chrono::duration<double>(std::chrono::sys_days{date}.time_since_epoch()).count();
}

/// The seconds by which a zone is ahead of UTC.
std::optional<double> parse_zone(std::string_view text) {
  if (text.empty() || text == "Z" || text == "UTC") {
    return 0;
  }
  int hours = 0, minutes = 0;
  const bool east = consume(text, "+");
  if (!((east || consume(text, "-")) && consume_digits(text, 2, 23, hours))) {
    return std::nullopt;
  }
  consume(text, ":");
  if (!text.empty() && !(consume_digits(text, 2, 59, minutes) && text.empty())) {
    return std::nullopt;
  }
  return (east ? 60.0 : -60.0) * (60 * hours + minutes);
}

/// With or without colons.
std::optional<double> parse_hours(std::string_view text) {
  int hour = 0, minute = 0;
  if (!consume_digits(text, text.find(':') == 1 ? 1 : 2, 24, hour)) {
    return std::nullopt;
  }
  const bool has_colons = consume(text, ":");
  if (!consume_digits(text, 2, 59, minute)) {
    return std::nullopt;
  }
  double seconds = 60.0 * minute;
  if (has_colons ? consume(text, ":") : !text.empty() && is_digit(text[0])) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789.,"));
    const auto second = parse_number(digits);
    if (!second || *second >= 61) {
      return std::nullopt;
    }
    seconds += *second;
    text.remove_prefix(digits.size());
  }
  text = trim(text);
  if (const bool afternoon = text == "PM"; (afternoon || text == "AM") && hour <= 12) {
    return seconds + seconds_in_an_hour * (hour % 12 + (afternoon ? 12 : 0));
  }
  const auto zone = parse_zone(text);
  if (!zone || (hour == 24 && seconds > 0)) {
    return std::nullopt;
  }
  return seconds + seconds_in_an_hour * hour - *zone;
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  text = trim(text);
  const auto date = consume_date(text);
  return text.empty() ? date : std::nullopt;
}

std::optional<double> parse_time_of_day(std::string_view text) {
  text = trim(text);
  return text.find(':') <= 2 ? parse_hours(text) : std::nullopt;
}

std::optional<double> parse_time(std::string_view text) {
  if (const auto seconds = parse_time_of_day(text)) {
    return seconds;
  }
  text = trim(text);
  const auto date = consume_date(text);
  if (!date || text.empty()) {
    return date;
  }
  const bool is_parted = consume(text, "T") || consume(text, " ") || consume(text, "_");
  // Unix time in milliseconds has 13 digits, and is no date.
  const bool has_six_digits = std::min(text.find_first_not_of("0123456789"), text.size()) == 6;
  const auto time = is_parted || has_six_digits ? parse_hours(text) : std::nullopt;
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
         shape == "0t0" || shape == "0t0z" || (!is_number(text) && parse_time(text)) ||
         (std::ranges::count(shape, '0') >= 2 && std::ranges::any_of(months, holds));
}

}  // namespace predstate::cli
