#include "cli/logs/header.hpp"

#include <algorithm>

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

std::optional<std::size_t> Header::find(const std::string& name) const {
  const auto entry = by_lower_case_.find(lower_case(name));
  if (name.empty() || entry == by_lower_case_.end()) {
    return std::nullopt;
  }
  const std::vector<std::size_t>& alike = entry->second;
  const auto exact = [&](std::size_t column) { return alike.size() == 1 || names_[column] == name; };
  if (std::ranges::count_if(alike, exact) != 1) {
    fail(place(file_, line_), "columns ", alike[0] + 1, " and ", alike[1] + 1, " are both named ", cite(name),
         "; rename one");
  }
  return *std::ranges::find_if(alike, exact);
}

std::size_t Header::at(const std::string& name) const {
  const auto column = find(name);
  if (!column) {
    fail(place(file_, line_), "no column ", cite(name), " among ", cite_all(names_));
  }
  return *column;
}

bool Header::fits(Fields row) const {
  return row.size() >= names_.size() &&
         std::ranges::all_of(row.subspan(names_.size()), &std::string_view::empty);
}

std::string Header::describe_misfit(Fields row) const {
  return concatenate(row.size(), row.size() == 1 ? " field" : " fields", ", but the header on line ", line_,
                     " has ", names_.size());
}

std::size_t comment_mark(std::string_view line) {
  const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
  line.remove_prefix(indent);
  const bool marked = (line.starts_with('#') && !line.starts_with("#N/A") && !line.starts_with("#NA")) ||
                      line.starts_with('%') || line.starts_with("//");
  return marked ? indent + std::min(line.find_first_not_of(line[0]), line.size()) : 0;
}

}  // namespace predstate::cli
