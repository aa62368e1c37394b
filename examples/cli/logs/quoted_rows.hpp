#pragma once

#include "cli/logs/lines.hpp"
#include "cli/logs/splitter.hpp"

namespace predstate::cli {

/// How many fields a row may have. Empty ones beyond the most do not count.
struct RowWidth {
  std::size_t least;
  std::size_t most;

  [[nodiscard]] bool is_exceeded_by(Fields row) const;
  [[nodiscard]] bool fits(Fields row) const { return row.size() >= least && !is_exceeded_by(row); }
};

/// Splits the row that starts with `line`, the last that `lines` gave. A quoted field may go on in the lines
/// below, which are then taken too. But it never takes a line that is a row itself: such a quote is text.
void split_row(std::string_view line, LineReader& lines, Splitter& splitter, RowWidth width);

}  // namespace predstate::cli
