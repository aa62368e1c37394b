#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/logs/table.hpp"

namespace predstate::cli {

/// Reads the numbers of one table, which must keep to one decimal mark.
class NumberReader {
 public:
  /// `sentinels` are further spellings of "missing", numbers or words.
  explicit NumberReader(std::vector<std::string> sentinels);

  /// Gives NaN for a missing cell, and returns false for a word.
  bool read(const Table& table, std::size_t column, double& value);
  [[nodiscard]] bool is_sentinel(std::string_view text) const;
  /// Throws if every comma might as well have marked thousands.
  void finish(const Table& table) const;

 private:
  std::optional<double> read_unusual(const Table& table, std::size_t column);
  [[nodiscard]] bool is_sentinel(double value) const;

  std::vector<std::string> sentinels_;
  std::vector<double> sentinel_values_;
  /// The first lines with each decimal mark, or 0.
  std::size_t point_line_ = 0;
  std::size_t comma_line_ = 0;
  std::string first_with_comma_;
  bool comma_is_decimal_ = false;
};

}  // namespace predstate::cli
