#pragma once

#include "cli/logs/last_row.hpp"
#include "cli/logs/ragged_rows.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {

/// The rows of the table in a text file, one at a time, as text.
class Table {
 public:
  /// Finds the header. The first row is then in `row`, and the first `next` stays on it.
  Table(ByteSource source, const Wanted& wanted);

  bool next();
  /// A field for each column. Valid until `next`.
  [[nodiscard]] Fields row() const { return row_; }
  /// The column of a field that the end of the file may have cut short.
  [[nodiscard]] std::optional<std::size_t> doubtful_column() const { return doubtful_column_; }
  /// Makes a field of the current row empty.
  void erase_field(std::size_t column);

  [[nodiscard]] const Header& header() const { return start_.header; }
  [[nodiscard]] char separator() const { return start_.splitter->separator(); }
  [[nodiscard]] const std::vector<std::size_t>& unit_lines() const { return start_.unit_lines; }
  [[nodiscard]] const ByteSource& source() const { return lines_.source(); }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string where() const { return place(source().name, line_); }

  /// Tells the user that the current row is the last, and is left out as cut short.
  void report_cut_row() const;
  /// Throws a message about the current row.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(where(), parts...);
  }

 private:
  void check_comment(std::string_view line, std::size_t mark);
  void check_total() const;
  bool take_row();
  bool is_cut_short(Fields fields);
  void check_row_name(std::string_view name);

  LineReader lines_;
  TableStart start_;
  std::size_t line_;
  RaggedRows ragged_rows_;
  RowEndings row_endings_;
  Fields row_;
  std::vector<std::string_view> edited_row_;
  std::optional<std::size_t> doubtful_column_;
  std::string row_name_;
  /// What the first column holds.
  bool starts_with_tags_ = false;
  bool starts_with_numbers_ = false;
  bool started_ = false;
};

}  // namespace predstate::cli
