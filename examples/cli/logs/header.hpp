#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/logs/lines.hpp"
#include "cli/logs/names.hpp"
#include "cli/logs/splitter.hpp"

namespace predstate::cli {

inline constexpr std::size_t max_columns = 20'000;
inline constexpr std::size_t max_preamble_lines = 10'000;

/// What tells a header from the lines around it.
struct Wanted {
  /// Each is a name, or names with commas between.
  Names columns;
  /// Whether a column of this name must hold numbers, so that a word in it marks a row of units.
  std::function<bool(const std::string&)> holds_numbers;
  /// Whether words in a column of this name are data, and no remarks.
  std::function<bool(const std::string&)> may_hold_tags;
  std::size_t fewest_fields = 2;
};

/// A row of column names.
class Header {
 public:
  Header(Fields fields, std::string file, std::size_t line);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool has(const std::string& name) const;
  /// Letter case matters only between columns that differ in nothing else.
  [[nodiscard]] std::vector<std::size_t> find_all(const std::string& name) const;
  /// Throws if two columns match.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  /// Throws if there is no such column.
  [[nodiscard]] std::size_t at(const std::string& name) const;
  /// Like `find_all`, but throws if there is none.
  [[nodiscard]] std::vector<std::size_t> all_named(const std::string& name) const;
  /// Why there is not exactly one column of this name, or nothing.
  [[nodiscard]] std::string describe_lack(const std::string& name) const;
  /// The names in lists such as "x,y". A column's own name may hold commas.
  [[nodiscard]] Names names_in(const Names& lists) const;

  /// Whether the row has a field for each column, and beyond them only empty ones.
  [[nodiscard]] bool fits(Fields row) const;
  [[nodiscard]] std::string describe_misfit(Fields row, std::size_t line) const;
  [[nodiscard]] std::string describe_no_rows() const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_lower_case_;
  std::string file_;
  std::size_t line_;
};

/// R writes a name before each row, but none in the header. Without quotes, only a count passes for names.
enum class RowNames { none, quoted, counted };

/// A header, with the first row below it still in the splitter.
struct TableStart {
  Header header;
  std::unique_ptr<Splitter> splitter;
  RowNames row_names = RowNames::none;
  std::vector<std::size_t> unit_lines{};
};

/// The length of the `#`, `%` or `//` that makes this line a comment, or 0.
std::size_t comment_mark(std::string_view line);

/// Reads up to the first row of data, and no further.
TableStart find_table(LineReader& lines, const Wanted& wanted);

}  // namespace predstate::cli
