#pragma once

#include "cli/logs/header.hpp"

namespace predstate::cli {

/// Some loggers leave off last columns that are empty, and do not quote a remark in the last column. This
/// tells such rows from damaged ones, by what the last columns have held so far.
class RaggedRows {
 public:
  RaggedRows(const Header& header, const Wanted& wanted);

  /// Gives the row with a field for each column, or throws. Valid until the next call.
  Fields fill_out(Fields row, const Header& header, std::size_t line) {
    return row.size() == columns_ && filled_ == columns_ ? row : fill_out_slowly(row, header, line);
  }

  /// The fewest fields that the table's rows are known to have.
  [[nodiscard]] std::size_t usual_width() const { return usual_width_; }

 private:
  struct ShortRow {
    std::size_t width;
    std::string refusal;
  };

  Fields fill_out_slowly(Fields row, const Header& header, std::size_t line);
  [[nodiscard]] bool ends_in_remark(Fields row) const;

  std::size_t columns_;
  std::vector<bool> holds_tags_;
  /// The number of columns up to the last that has held a number or a tag.
  std::size_t filled_ = 0;
  std::size_t usual_width_;
  bool writes_empty_last_field_ = false;
  /// One short row may be damage; a second shows a habit.
  std::optional<ShortRow> only_short_row_;
  std::vector<std::string_view> padded_;
};

}  // namespace predstate::cli
