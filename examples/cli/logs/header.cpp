#include "cli/logs/header.hpp"

#include <algorithm>

#include "cli/logs/quoted_rows.hpp"
#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {

Header::Header(Fields fields, std::string file, std::size_t line) : file_(std::move(file)), line_(line) {
  while (!fields.empty() && trim(fields.back()).empty()) {
    fields = fields.first(fields.size() - 1);
  }
  if (fields.size() > max_columns) {
    fail(place(file_, line_), fields.size(), " columns; the limit is ", max_columns);
  }
  for (const std::string_view field : fields) {
    names_.emplace_back(unguard(trim(field)));
    by_lower_case_[lower_case(names_.back())].push_back(names_.size() - 1);
  }
}

bool Header::has(const std::string& name) const { return by_lower_case_.contains(lower_case(name)); }

std::vector<std::size_t> Header::find_all(const std::string& name) const {
  const auto alike = by_lower_case_.find(lower_case(name));
  if (name.empty() || alike == by_lower_case_.end()) {
    return {};
  }
  std::vector<std::size_t> exact = alike->second;
  std::erase_if(exact, [&](std::size_t column) { return names_[column] != name; });
  return exact.empty() ? alike->second : exact;
}

std::optional<std::size_t> Header::find(const std::string& name) const {
  return find_all(name).empty() ? std::nullopt : std::optional(at(name));
}

std::size_t Header::at(const std::string& name) const {
  const std::string lack = describe_lack(name);
  require(lack.empty(), lack);
  return find_all(name).front();
}

std::vector<std::size_t> Header::all_named(const std::string& name) const {
  std::vector<std::size_t> columns = find_all(name);
  if (columns.empty()) {
    fail(describe_lack(name));
  }
  return columns;
}

std::string Header::describe_lack(const std::string& name) const {
  const std::vector<std::size_t> columns = find_all(name);
  if (columns.empty()) {
    return concatenate(place(file_, line_), "no column ", cite(name), " among ", cite_all(names_));
  }
  return columns.size() == 1 ? ""
                             : concatenate(place(file_, line_), "columns ", columns[0] + 1, " and ",
                                           columns[1] + 1, " are both named ", cite(name), "; rename one");
}

Names Header::names_in(const Names& lists) const {
  return split_lists(lists, [this](const std::string& name) { return has(name); });
}

bool Header::fits(Fields row) const { return RowWidth{names_.size(), names_.size()}.fits(row); }

std::string Header::describe_misfit(Fields row, std::size_t line) const {
  return concatenate(place(file_, line), row.size(), row.size() == 1 ? " field" : " fields",
                     ", but the header on line ", line_, " has ", names_.size());
}

std::string Header::describe_no_rows() const {
  return place(file_, line_) + "the header has no rows of data below it";
}

std::size_t comment_mark(std::string_view line) {
  const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
  line.remove_prefix(indent);
  const bool marked = (line.starts_with('#') && !line.starts_with("#N/A") && !line.starts_with("#NA")) ||
                      line.starts_with('%') || line.starts_with("//");
  return marked ? indent + std::min(line.find_first_not_of(line[0]), line.size()) : 0;
}

}  // namespace predstate::cli
