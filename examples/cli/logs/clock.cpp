#include "cli/logs/clock.hpp"

#include <cmath>
#include <utility>

#include "cli/logs/dates.hpp"
#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

constexpr double seconds_in_a_day = 86'400;
/// A longer step across midnight more likely comes from rows that are out of order.
constexpr double longest_step_across_midnight = seconds_in_a_day / 4;

bool is_named_a_date(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower.find("date") != std::string::npos || lower == "day";
}

[[noreturn]] void refuse_time(const Table& table, std::string_view text) {
  table.refuse("the time ", cite(text), " is neither a number nor an ISO date such as 2024-03-01 10:00:00");
}

}  // namespace

/// The first row shows the clock's form.
void ClockReader::study(const Table& table) {
  const Names& names = table.header().names();
  const std::string_view text = table.row()[column_];
  const bool is_date = parse_date(text) && (!is_number(text) || is_named_a_date(names[column_]));
  digits_are_dates_ = by_calendar_ && is_number(text) && (is_date || (parse_time(text) && !parse_date(text)));
  is_time_of_day_ = parse_time_of_day(text).has_value();
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string_view other = table.row()[column];
    const bool is_beside = column + 1 == column_ || column == column_ + 1;
    const bool completes = is_time_of_day_ ? parse_date(other) && (is_named_a_date(names[column]) ||
                                                                   (is_beside && !is_number(other)))
                                           : by_calendar_ && is_date && is_beside && parse_time_of_day(other);
    if (completes && (!other_half_ || column + 1 == column_)) {
      other_half_ = column;
    }
  }
}

double ClockReader::read(const Table& table, NumberReader& numbers, bool starts_sequence) {
  if (!std::exchange(studied_, true)) {
    study(table);
  }
  const std::string_view text = table.row()[column_];
  double number = 0;
  const auto own = !digits_are_dates_ && numbers.read(table, column_, number) ? number : parse_time(text);
  if (!own || std::isnan(*own)) {
    refuse_time(table, text);
  }
  if (other_half_) {
    offset_ = read_other_half(table, *other_half_);
  } else if (starts_sequence) {
    offset_ = 0;
  } else if (is_time_of_day_ && *own + offset_ + seconds_in_a_day <= last_ + longest_step_across_midnight) {
    offset_ += seconds_in_a_day;
  }
  if (!starts_sequence && *own + offset_ < last_) {
    table.refuse("the time ", cite(text), " is earlier than that of the row before; sort the rows by time");
  }
  return last_ = *own + offset_;
}

/// A date may be written only where it changes.
double ClockReader::read_other_half(const Table& table, std::size_t column) const {
  const std::string_view text = table.row()[column];
  const auto seconds = text.empty() && is_time_of_day_ ? offset_ : parse_time(text);
  if (!seconds) {
    refuse_time(table, text);
  }
  return *seconds;
}

}  // namespace predstate::cli
