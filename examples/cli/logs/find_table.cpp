#include <algorithm>
#include <array>
#include <cmath>

#include "cli/logs/header.hpp"
#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

constexpr std::string_view separators = ",;\t| ";
constexpr std::size_t max_unit_rows = 3;
constexpr std::size_t max_candidates = 8;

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
      if (auto candidate = as_header(std::string_view(line).substr(mark))) {
        add(std::move(*candidate), mark > 0);
      } else if (mark == 0 && is_first_row(line)) {
        return std::move(candidates_.front());
      }
    }
    explain_failure();
  }

 private:
  [[nodiscard]] const std::string& file() const { return lines_.source().name; }

  std::optional<TableStart> as_header(std::string_view line) {
    for (const char separator : separators) {
      auto splitter = std::make_unique<Splitter>(separator);
      if (!splitter->split(line)) {
        continue;
      }
      Header header(splitter->fields(), file(), lines_.number());
      const auto found = std::ranges::count_if(wanted_.columns, [&](auto& name) { return header.has(name); });
      if (found == std::ssize(wanted_.columns) && header.names().size() >= wanted_.fewest_fields) {
        return TableStart{std::move(header), std::move(splitter)};
      }
      const std::array likeness{found, std::ptrdiff_t{std::ranges::none_of(splitter->fields(), is_reading)},
                                separator == ' ' ? 1 : std::ssize(header.names())};
      if (!nearest_ || likeness > nearest_likeness_) {
        nearest_ = std::move(header);
        nearest_likeness_ = likeness;
      }
    }
    return std::nullopt;
  }

  void add(TableStart candidate, bool is_comment) {
    // The header again after a bad row: the rows between were data, not a preamble.
    require(candidate.header.names() != rejected_names_, rejection_);
    if (!is_comment) {
      candidates_.clear();
    }
    if (candidates_.size() < max_candidates) {
      candidates_.push_back(std::move(candidate));
    }
  }

  /// Drops the candidates that this line speaks against. If it is data, one is left.
  bool is_first_row(const std::string& line) {
    std::vector<TableStart> above_units;
    std::vector<TableStart> above_data;
    const std::size_t number = lines_.number();
    for (TableStart& candidate : candidates_) {
      if (!candidate.splitter->split(line) && candidate.splitter->separator() != ' ') {
        candidate.splitter->finish_row(lines_);
      }
      const Fields row = candidate.splitter->fields();
      if (candidate.unit_lines.size() < max_unit_rows && is_units(candidate.header, row)) {
        candidate.unit_lines.push_back(number);
        above_units.push_back(std::move(candidate));
      } else if (candidate.header.fits(row) || (candidates_.size() == 1 && has_row_name(candidate, line))) {
        above_data.push_back(std::move(candidate));
      } else if (rejection_.empty() || &candidate == &candidates_.front()) {
        rejection_ = place(file(), number) + candidate.header.describe_misfit(row);
        rejected_names_ = candidate.header.names();
      }
    }
    if (above_data.size() > 1 && above_data[0].header.names() != above_data[1].header.names()) {
      fail(place(file(), above_data[0].header.line()), "this line or line ", above_data[1].header.line(),
           " could be the header; remove the other");
    }
    const bool is_data = !above_data.empty();
    candidates_ = std::move(is_data ? above_data : above_units);
    return is_data;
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
      fail(place(file(), candidates_.front().header.line()), "the header has no rows of data below it");
    }
    require(rejection_.empty(), rejection_);
    require(nearest_.has_value(), place(file(), 1), "the file holds no table");
    const std::string where = place(file(), nearest_->line());
    require(std::ranges::all_of(nearest_->names(), is_utf8), where,
            "this is not UTF-8 text; save it as UTF-8");
    for (const std::string& name : wanted_.columns) {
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
