#pragma once

#include "cli/logs/output.hpp"

namespace predstate::cli {

/// Writes comma-separated rows that the log reader reads back unchanged.
class CsvWriter {
 public:
  /// An empty path or "-" is standard output.
  explicit CsvWriter(const std::string& path) : file_(path) {}

  /// Quoted where needed; a formula gets a leading apostrophe.
  void text(std::string_view text);
  /// The shortest digits that read back as the same number; NaN is an empty field.
  void number(double value);
  void end_row();

  OutputFile& file() { return file_; }
  void commit() { file_.commit(); }

 private:
  void field(std::string_view text);

  OutputFile file_;
  bool in_row_ = false;
};

}  // namespace predstate::cli
