#pragma once

#include "cli/logs/header.hpp"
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

  [[nodiscard]] const Header& header() const { return start_.header; }
  [[nodiscard]] char separator() const { return start_.splitter->separator(); }
  [[nodiscard]] const std::vector<std::size_t>& unit_lines() const { return start_.unit_lines; }
  [[nodiscard]] const ByteSource& source() const { return lines_.source(); }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string where() const { return place(source().name, line_); }

  /// Throws a message about the current row.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(where(), parts...);
  }

 private:
  void check_comment(std::string_view line, std::size_t mark);
  bool take_row();
  void check_row_name(std::string_view name);

  LineReader lines_;
  TableStart start_;
  std::size_t line_;
  Fields row_;
  std::string row_name_;
  bool started_ = false;
};

}  // namespace predstate::cli
