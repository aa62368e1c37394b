#pragma once

#include "cli/logs/numbers.hpp"

namespace predstate::cli {

/// Reads one column of a table as times that never run backwards within a sequence. A time of day takes its
/// date from another column if there is one, and otherwise passes midnight by itself.
class ClockReader {
 public:
  /// With `by_calendar`, digits such as 20240301 may be a date, and a date takes its time from another
  /// column.
  ClockReader(std::size_t column, bool by_calendar) : column_(column), by_calendar_(by_calendar) {}

  /// Of the table's current row: a number as it is, or seconds.
  double read(const Table& table, NumberReader& numbers, bool starts_sequence);

 private:
  void study(const Table& table);
  [[nodiscard]] double read_other_half(const Table& table, std::size_t column) const;

  std::size_t column_;
  bool by_calendar_;
  bool studied_ = false;
  bool digits_are_dates_ = false;
  bool is_time_of_day_ = false;
  std::optional<std::size_t> other_half_;
  /// From the other half, or from the midnights that have passed.
  double offset_ = 0;
  double last_ = 0;
};

}  // namespace predstate::cli
