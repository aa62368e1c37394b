#include "cli/logs/quoted_rows.hpp"

#include <algorithm>

#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

constexpr std::size_t most_lines_in_a_row = 1000;

/// Reads the line as a whole row. Returns whether it then has a row's width.
bool split_alone(std::string_view line, Splitter& splitter, RowWidth width) {
  for (const Quotes quotes : {Quotes::strict, Quotes::lenient}) {
    splitter.split(line, quotes);
    if (width.fits(splitter.fields())) {
      return true;
    }
  }
  splitter.split(line);
  return false;
}

/// Takes the lines up to the closing quote, if they make one row.
bool split_with_lines_below(std::string text, LineReader& lines, Splitter& splitter, RowWidth width) {
  const bool is_row_alone = split_alone(text, splitter, width);
  for (std::size_t below = 0; below < most_lines_in_a_row && text.size() <= max_line_bytes; ++below) {
    const auto line = lines.peek(below);
    if (!line) {
      break;
    }
    const bool may_close = std::ranges::count(*line, '"') % 2 == 1;
    if ((is_row_alone || !may_close) && split_alone(*line, splitter, width) &&
        std::ranges::any_of(splitter.fields(), is_number)) {
      break;
    }
    text.append("\n").append(*line);
    if (may_close && splitter.split(text)) {
      const bool is_row = width.fits(splitter.fields());
      for (std::size_t taken = 0; is_row && taken <= below; ++taken) {
        lines.next();
      }
      return is_row;
    }
  }
  return false;
}

}  // namespace

bool RowWidth::is_exceeded_by(Fields row) const {
  return row.size() > most && !std::ranges::all_of(row.subspan(most), &std::string_view::empty);
}

void split_row(std::string_view line, LineReader& lines, Splitter& splitter, RowWidth width) {
  const bool closed = splitter.split(line);
  if (closed && !width.is_exceeded_by(splitter.fields())) {
    return;
  }
  const std::string kept(line);
  if (closed || !split_with_lines_below(kept, lines, splitter, width)) {
    split_alone(kept, splitter, width);
  }
}

}  // namespace predstate::cli
