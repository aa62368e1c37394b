#include "cli/logs/table.hpp"

#include <algorithm>

#include "cli/logs/text.hpp"

namespace predstate::cli {

Table::Table(ByteSource source, const Wanted& wanted)
    : lines_(std::move(source)), start_(find_table(lines_, wanted)), line_(lines_.number()) {
  take_row();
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
    if (!start_.splitter->split(*line)) {
      start_.splitter->finish_row(lines_);
    }
    if (take_row()) {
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
  const auto is_number = [](std::string_view field) { return parse_number(field).has_value(); };
  if (header().fits(fields) && std::ranges::any_of(fields, is_number)) {
    refuse(cite(fields[0]), " could start a comment or a row; put a space after the mark for a comment, or ",
           "the field in quotes for a row");
  }
}

/// False for a blank line.
bool Table::take_row() {
  static constexpr std::string_view nothing;
  Fields fields = start_.splitter->fields();
  if (fields.empty() && header().names().size() == 1) {
    fields = {&nothing, 1};
  }
  if (fields.size() < header().names().size() && std::ranges::all_of(fields, &std::string_view::empty)) {
    return false;
  }
  if (start_.row_names != RowNames::none) {
    check_row_name(fields[0]);
    fields = fields.subspan(1);
  }
  if (!header().fits(fields)) {
    refuse(header().describe_misfit(fields));
  }
  row_ = fields.first(header().names().size());
  return true;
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
