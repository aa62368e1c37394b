#include <algorithm>
#include <array>
#include <cmath>

#include "cli/logs/dates.hpp"
#include "cli/logs/header.hpp"
#include "cli/logs/quoted_rows.hpp"
#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

constexpr std::string_view separators = ",;\t|";
constexpr std::size_t max_unit_rows = 3;
constexpr std::size_t max_candidates = 16;

bool is_reading(std::string_view field) {
  const auto number = parse_number(field);
  return number ? !std::isnan(*number) : is_date_like(field);
}

/// A title or a comment may name the wanted columns too, so a line is only a candidate until data follows it.
class TableSearch {
 public:
  TableSearch(LineReader& lines, const Wanted& wanted) : lines_(lines), wanted_(wanted) {}

  TableStart run() {
    std::size_t bytes = 0;
    while (lines_.number() < max_preamble_lines && bytes <= max_line_bytes) {
      const auto next = lines_.next();
      if (!next) {
        break;
      }
      const std::string line(*next);
      bytes += line.size();
      if (trim(line).empty()) {
        continue;
      }
      const std::size_t mark = comment_mark(line);
      if (auto readings = as_headers(std::string_view(line).substr(mark)); !readings.empty()) {
        add(std::move(readings), mark > 0);
      } else if (mark == 0 && is_first_row(line)) {
        return std::move(candidates_.front());
      }
    }
    explain_failure();
  }

 private:
  [[nodiscard]] const std::string& file() const { return lines_.source().name; }

  /// The readings of a line that have the wanted columns. Only the rows can tell where spaced names end.
  std::vector<TableStart> as_headers(std::string_view line) {
    std::vector<TableStart> readings;
    const auto consider = [&](Fields names, char separator) {
      Header header(names, file(), lines_.number());
      if (has_wanted_columns(header, names, separator)) {
        readings.push_back({std::move(header), std::make_unique<Splitter>(separator)});
      }
    };
    for (const char separator : separators) {
      if (Splitter splitter(separator); readings.empty() && splitter.split(line)) {
        consider(splitter.fields(), separator);
      }
    }
    Splitter words(' ');
    if ((readings.empty() || readings[0].splitter->separator() == '\t') && words.split(line)) {
      consider(words.fields(), ' ');
      for (const auto& names : group_spaced_words(line)) {
        if (names.size() < words.fields().size()) {
          consider(names, ' ');
        }
      }
    }
    return readings;
  }

  bool has_wanted_columns(const Header& header, Fields fields, char separator) {
    const Names wanted = header.names_in(wanted_.columns);
    const auto found = std::ranges::count_if(wanted, [&](auto& name) { return header.has(name); });
    if (found == std::ssize(wanted) && header.names().size() >= wanted_.fewest_fields) {
      return true;
    }
    const std::array likeness{found, std::ptrdiff_t{std::ranges::none_of(fields, is_reading)},
                              separator == ' ' ? 1 : std::ssize(header.names())};
    if (!nearest_ || likeness > nearest_likeness_) {
      nearest_ = header;
      nearest_likeness_ = likeness;
    }
    return false;
  }

  void add(std::vector<TableStart> readings, bool is_comment) {
    // The header again after a bad row: the rows between were data, not a preamble.
    require(readings[0].header.names() != rejected_names_, rejection_);
    if (!is_comment) {
      candidates_.clear();
    }
    for (TableStart& reading : readings) {
      if (candidates_.size() < max_candidates) {
        candidates_.push_back(std::move(reading));
      }
    }
  }

  /// Drops the candidates that this line speaks against. If it is data, the first that is left is the table.
  bool is_first_row(const std::string& line) {
    std::vector<TableStart> above_units;
    std::vector<TableStart> above_data;
    std::vector<TableStart> above_uneven_data;
    const std::size_t number = lines_.number();
    const bool is_one_line =
        !candidates_.empty() && candidates_.front().header.line() == candidates_.back().header.line();
    for (TableStart& candidate : candidates_) {
      const std::size_t columns = candidate.header.names().size();
      split_row(line, lines_, *candidate.splitter, {columns, columns});
      if (line.starts_with('"') && !candidate.header.fits(candidate.splitter->fields())) {
        split_row(line, lines_, *candidate.splitter, {columns + 1, columns + 1});  // With a row name.
      }
      const Fields row = candidate.splitter->fields();
      if (candidate.unit_lines.size() < max_unit_rows && is_units(candidate.header, row)) {
        candidate.unit_lines.push_back(number);
        above_units.push_back(std::move(candidate));
      } else if (candidate.header.fits(row)) {
        above_data.push_back(std::move(candidate));
      } else if (is_one_line && (has_row_name(candidate, line) || leaves_off_last_columns(candidate))) {
        above_uneven_data.push_back(std::move(candidate));
      } else if (rejection_.empty() || &candidate == &candidates_.front()) {
        rejection_ = candidate.header.describe_misfit(row, number);
        rejected_names_ = candidate.header.names();
      }
    }
    for (const TableStart& rival : above_data) {
      const Header& first = above_data[0].header;
      require(rival.header.line() == first.line() || rival.header.names() == first.names(),
              place(file(), first.line()), "this line or line ", rival.header.line(),
              " could be the header; remove the other");
    }
    if (above_data.empty()) {
      above_data = std::move(above_uneven_data);
    }
    const bool is_data = !above_data.empty();
    candidates_ = std::move(is_data ? above_data : above_units);
    return is_data;
  }

  /// In a spaced header, one name too many may as well be half of a name, unless it announces remarks.
  static bool leaves_off_last_columns(const TableStart& table) {
    const Fields row = table.splitter->fields();
    const Names& names = table.header.names();
    const auto readings = std::ranges::count_if(row, is_reading);
    if (row.size() >= names.size() || readings < 2 ||
        2 * readings <= std::ssize(row) - std::ranges::count(row, "")) {
      return false;
    }
    const auto is_next = [name = lower_case(names[row.size()])](const char* stem) {
      return name.starts_with(stem);
    };
    return table.splitter->separator() != ' ' ||
           std::ranges::any_of(std::array{"comment", "note", "remark"}, is_next);
  }

  [[nodiscard]] bool is_units(const Header& header, Fields row) const {
    if (std::ranges::any_of(row, is_reading)) {
      return false;
    }
    const auto dashes = std::ranges::count(row, "-");
    if (dashes > 0 && dashes + std::ranges::count(row, "") == std::ssize(row)) {
      return true;
    }
    for (std::size_t column = 0; column < std::min(row.size(), header.names().size()); ++column) {
      const std::string word = lower_case(row[column]);
      if (!is_missing_number(word) && word != "true" && word != "false" &&
          wanted_.holds_numbers(header.names()[column])) {
        return true;
      }
    }
    return false;
  }

  static bool has_row_name(TableStart& table, std::string_view line) {
    const Fields row = table.splitter->fields();
    if (row.empty() || !table.header.fits(row.subspan(1))) {
      return false;
    }
    if (line.starts_with('"')) {
      table.row_names = RowNames::quoted;
    } else if (row[0] == "0" || row[0] == "1") {
      table.row_names = RowNames::counted;
    }
    return table.row_names != RowNames::none;
  }

  [[noreturn]] void explain_failure() const {
    if (!candidates_.empty()) {
      fail(candidates_.front().header.describe_no_rows());
    }
    require(rejection_.empty(), rejection_);
    require(nearest_.has_value(), place(file(), 1), "the file holds no table");
    const std::string where = place(file(), nearest_->line());
    require(std::ranges::all_of(nearest_->names(), is_utf8), where,
            "this is not UTF-8 text; save it as UTF-8");
    for (const std::string& name : nearest_->names_in(wanted_.columns)) {
      require(nearest_->has(name), where, "no column ", cite(name), " among ", cite_all(nearest_->names()),
              ", and no other line is a header that has it");
    }
    fail(where, "the table has no column for an input");
  }

  LineReader& lines_;
  const Wanted& wanted_;
  std::vector<TableStart> candidates_;
  std::string rejection_;
  std::vector<std::string> rejected_names_;
  /// The line most like a header, for the message if none is found.
  std::optional<Header> nearest_;
  std::array<std::ptrdiff_t, 3> nearest_likeness_{};
};

}  // namespace

TableStart find_table(LineReader& lines, const Wanted& wanted) { return TableSearch(lines, wanted).run(); }

}  // namespace predstate::cli
