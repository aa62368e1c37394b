#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/logs/table.hpp"

namespace predstate::cli {

using Names = std::vector<std::string>;

inline constexpr const char* default_sequence = "sequence";

/// What the user said about the columns.
struct ColumnChoice {
  Names labels{};
  Names inputs{};
  Names ignore{};
  Names categorical{};
  Names missing{};
  std::string sequence{};
  std::string time{};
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
};

/// What marks the header of the first training log.
Wanted wanted_columns(const ColumnChoice& choice);
/// What marks the header of any other log.
Wanted wanted_columns(const LogLayout& layout, bool with_labels);

/// Chooses the inputs from a table's header and first row.
LogLayout choose_layout(const Table& table, const ColumnChoice& choice);

/// A row number or a clock, by its name or by the table's current row.
bool counts_rows(const Table& table, std::size_t column);

}  // namespace predstate::cli
