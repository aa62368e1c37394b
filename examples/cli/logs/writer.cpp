#include "cli/logs/writer.hpp"

#include <csv.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "cli/logs/header.hpp"
#include "cli/logs/text.hpp"

namespace predstate::cli {

void CsvWriter::text(std::string_view text) {
  const std::string guarded = (is_formula(text) ? "'" : "") + std::string(text);
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos && comment_mark(text) == 0) {
    field(guarded);
    return;
  }
  std::string quoted(2 * guarded.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), guarded.data(), guarded.size()));
  field(quoted);
}

void CsvWriter::number(double value) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  field({first, std::isnan(value) ? first : std::to_chars(first, first + digits.size(), value).ptr});
}

void CsvWriter::end_row() {
  file_.write("\n");
  in_row_ = false;
}

void CsvWriter::field(std::string_view text) {
  if (std::exchange(in_row_, true)) {
    file_.write(",");
  }
  file_.write(text);
}

}  // namespace predstate::cli
