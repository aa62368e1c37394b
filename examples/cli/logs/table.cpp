#include "cli/logs/table.hpp"

#include <algorithm>
#include <array>

#include "cli/logs/dates.hpp"
#include "cli/logs/quoted_rows.hpp"
#include "cli/logs/text.hpp"

namespace predstate::cli {

Table::Table(ByteSource source, const Wanted& wanted)
    : lines_(std::move(source)),
      start_(find_table(lines_, wanted)),
      line_(lines_.number()),
      ragged_rows_(header(), wanted) {
  require(take_row(), header().describe_no_rows());
  starts_with_tags_ = wanted.may_hold_tags(header().names()[0]);
  starts_with_numbers_ = is_number(row_[0]) || is_date_like(row_[0]);
}

bool Table::next() {
  if (!std::exchange(started_, true)) {
    return true;
  }
  while (const auto line = lines_.next()) {
    line_ = lines_.number();
    if (const std::size_t mark = comment_mark(*line)) {
      check_comment(*line, mark);
      continue;
    }
    const std::size_t row_names = start_.row_names == RowNames::none ? 0 : 1;
    split_row(*line, lines_, *start_.splitter,
              {ragged_rows_.usual_width() + row_names, header().names().size() + row_names});
    if (take_row()) {
      check_total();
      return true;
    }
  }
  return false;
}

void Table::check_comment(std::string_view line, std::size_t mark) {
  if (mark == line.size() || line[mark] == ' ' || !start_.splitter->split(line)) {
    return;
  }
  const Fields fields = start_.splitter->fields();
  if (header().fits(fields) && std::ranges::any_of(fields, is_number)) {
    refuse(cite(fields[0]), " could start a comment or a row; put a space after the mark for a comment, or ",
           "the field in quotes for a row");
  }
}

/// A spreadsheet names a row of totals in the first column, which may be one that is never read.
void Table::check_total() const {
  if (row_[0].empty() || row_[0][0] < 'A' || starts_with_tags_) {
    return;
  }
  static constexpr std::array<std::string_view, 3> totals{"total", "subtotal", "grand total"};
  static constexpr std::array<std::string_view, 3> other_summaries{"sum", "average", "mean"};
  const std::string word = lower_case(row_[0]);
  if (std::ranges::contains(totals, word) ||
      (starts_with_numbers_ && std::ranges::contains(other_summaries, word))) {
    refuse(cite(row_[0]), " starts a summary of other rows; remove it");
  }
}

/// False for a blank line, and for a last row that was cut short.
bool Table::take_row() {
  static constexpr std::string_view nothing;
  Fields fields = start_.splitter->fields();
  if (fields.empty() && header().names().size() == 1) {
    fields = {&nothing, 1};
  }
  if (fields.size() < header().names().size() && std::ranges::all_of(fields, &std::string_view::empty)) {
    return false;
  }
  if (lines_.ending() != LineEnd::newline && is_cut_short(fields)) {
    report_cut_row();
    return false;
  }
  row_endings_.observe(fields);
  if (start_.row_names != RowNames::none) {
    check_row_name(fields[0]);
    fields = fields.subspan(1);
  }
  row_ = ragged_rows_.fill_out(fields, header(), line_);
  return true;
}

bool Table::is_cut_short(Fields fields) {
  const LastRow verdict = row_endings_.judge(fields, start_.splitter->ends_whole());
  const std::size_t last = fields.size() - (start_.row_names == RowNames::none ? 1 : 2);
  if (verdict == LastRow::doubtful && last < header().names().size()) {
    doubtful_column_ = last;
  }
  return verdict == LastRow::cut || lines_.ending() == LineEnd::zeros;
}

void Table::report_cut_row() const { source().notify(where() + "left out the last row, which is cut short"); }

void Table::erase_field(std::size_t column) {
  edited_row_ = std::vector(row_.begin(), row_.end());
  edited_row_[column] = {};
  row_ = edited_row_;
}

void Table::check_row_name(std::string_view name) {
  const bool follows = start_.row_names == RowNames::quoted
                           ? name != row_name_
                           : parse_number(name) == parse_number(row_name_).value_or(0) + 1;
  if (!row_name_.empty() && !follows) {
    refuse("the first row has one field more than the header on line ", header().line(),
           ", but the rows do not start with row names; give each column a name");
  }
  row_name_ = name;
}

}  // namespace predstate::cli
