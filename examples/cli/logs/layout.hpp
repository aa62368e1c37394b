#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/logs/table.hpp"

namespace predstate::cli {

inline constexpr const char* default_sequence = "sequence";

/// What the user said about the columns. An entry of a list of columns may be several, with commas between.
struct ColumnChoice {
  Names labels{};
  Names inputs{};
  Names ignore{};
  Names categorical{};
  Names missing{};
  std::string sequence{};
  std::string time{};
  Names angles{};
  Names degrees{};
  Names directions{};
  Names quaternions{};
};

/// How the columns of a log become a model's inputs and labels. A model remembers it.
struct LogLayout {
  /// In the order of the observation rows; the clock and the categorical columns are among them.
  Names inputs{};
  Names labels{};
  /// A log need not have this column.
  std::string sequence{};
  std::string clock{};
  /// For each categorical input, its spellings in the order of their numbers.
  std::map<std::string, Names> categories{};
  Names missing{};
  /// The tags are 0 and 1, so that `1` and `1.0` are the same.
  bool binary_tags = false;
  /// Columns that advanced like clocks in training. The output repeats them.
  Names counters{};
  /// Stands in for the sequence column in a log that lacks it.
  std::string spare_sequence = default_sequence;
  /// See `ClockReader`. Models of format 1 read their clocks without.
  bool clock_by_calendar = false;

  // The rest serves only to fit a new model.

  /// The inputs that no option names. What they hold decides whether they stay.
  std::set<std::string> guessed{};
  /// As `--inputs`, `--angle`, `--degrees`, `--direction` and `--quaternion` name them.
  Names sensors{};
  Names angles{};
  Names degrees{};
  Names directions{};
  Names quaternions{};
};

/// What marks the header of a log for a new model.
Wanted wanted_columns(const ColumnChoice& choice);
/// What marks the header of any other log.
Wanted wanted_columns(const LogLayout& layout, bool with_labels);

/// Chooses the inputs from a table's header and first row.
LogLayout choose_layout(const Table& table, ColumnChoice choice);

/// Whether there is an input beside the clock.
bool has_sensor(const LogLayout& layout);

/// A row number or a clock, by its name or by the table's current row.
bool counts_rows(const Table& table, std::size_t column);

}  // namespace predstate::cli
