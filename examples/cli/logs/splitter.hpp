#pragma once

#include <csv.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/logs/lines.hpp"

namespace predstate::cli {

using Fields = std::span<const std::string_view>;

/// Cuts rows into fields with libcsv. The separator ' ' stands for any run of spaces and tabs.
class Splitter {
 public:
  explicit Splitter(char separator);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter();

  /// False if the line ends inside quotes.
  bool split(std::string_view line);
  /// After `split` returned false: reads on until the quotes close.
  void finish_row(LineReader& lines);

  /// Valid until the next row.
  [[nodiscard]] Fields fields() const { return fields_; }
  [[nodiscard]] char separator() const { return separator_; }

 private:
  void split_unquoted(std::string_view line);
  bool feed(std::string_view line);
  static void on_field(void* text, std::size_t size, void* splitter);
  static void on_row(int terminator, void* splitter);

  csv_parser parser_{};
  char separator_;
  bool row_ended_ = true;
  std::size_t row_bytes_ = 0;
  std::size_t used_ = 0;
  std::string line_;
  std::string text_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> fields_;
};

}  // namespace predstate::cli
