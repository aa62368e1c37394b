#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>

#include "cli/logs/splitter.hpp"

namespace predstate::cli {

enum class LastRow {
  whole,
  /// Its last field is shorter than some above it.
  doubtful,
  cut
};

/// Learns how a table's rows end, to judge a last row that has no line end: editors leave such rows whole,
/// and power cuts do not.
class RowEndings {
 public:
  void observe(Fields row) {
    ++rows_;
    if (rows_ <= closely_watched_rows || rows_ % later_stride == 0) {
      learn(row);
    }
  }

  /// `ends_whole` is the splitter's.
  [[nodiscard]] LastRow judge(Fields row, bool ends_whole) const;

 private:
  static constexpr std::size_t closely_watched_rows = 1000;
  static constexpr std::size_t later_stride = 61;

  struct Range {
    std::size_t least = std::numeric_limits<std::size_t>::max();
    std::size_t most = 0;

    void include(std::size_t count);
  };

  struct LastFields {
    std::set<std::string, std::less<>> words;
    /// Of the fields that start like a number.
    Range decimals;
    Range digits;
  };

  void learn(Fields row);

  std::size_t rows_ = 0;
  /// By the number of fields in the row.
  std::map<std::size_t, LastFields> last_fields_;
};

}  // namespace predstate::cli
