#include "cli/logs/layout.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cli/logs/text.hpp"
#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

std::set<std::string> lower_case_set(std::initializer_list<Names> lists) {
  std::set<std::string> all;
  for (const Names& names : lists) {
    for (const std::string& name : names) {
      all.insert(lower_case(name));
    }
  }
  return all;
}

bool is_clock_name(const std::string& name) {
  const std::string lower = lower_case(name);
  std::string_view stem = trim(std::string_view(lower).substr(0, lower.find_first_of("([")));
  for (const std::string_view unit : {"_s", "_sec", "_ms", "_us", "_ns"}) {
    stem.remove_suffix(stem.ends_with(unit) ? unit.size() : 0);
  }
  static constexpr std::array<std::string_view, 6> clocks{"index", "time",     "timestamp",
                                                          "date",  "datetime", "unnamed: 0"};
  return std::ranges::find(clocks, stem) != clocks.end();
}

/// Gives each column at most one use.
class Roles {
 public:
  explicit Roles(const Header& header) : header_(header), options_(header.names().size()) {}

  void assign(const Names& names, const char* option) {
    for (const std::string& name : names) {
      const char*& earlier = options_[header_.at(name)];
      if (earlier != nullptr) {
        fail("column ", cite(name), " is named by ", earlier, " and again by ", option);
      }
      earlier = option;
    }
  }

  [[nodiscard]] bool is_free(std::size_t column) const { return options_[column] == nullptr; }

 private:
  const Header& header_;
  std::vector<const char*> options_;
};

Names unless_empty(const std::string& name) { return name.empty() ? Names{} : Names{name}; }

}  // namespace

Wanted wanted_columns(const ColumnChoice& choice) {
  Names columns = choice.labels;
  columns.insert(columns.end(), choice.inputs.begin(), choice.inputs.end());
  const Names others{choice.sequence.empty() ? default_sequence : choice.sequence};
  return {columns, [text = lower_case_set({choice.labels, choice.ignore, choice.categorical, others})](
                       const std::string& name) { return !text.contains(lower_case(name)); }};
}

Wanted wanted_columns(const LogLayout& layout, bool with_labels) {
  Names columns = layout.inputs;
  Names numeric = layout.inputs;
  std::erase_if(numeric, [&](const std::string& name) { return layout.categories.contains(name); });
  if (with_labels) {
    columns.insert(columns.end(), layout.labels.begin(), layout.labels.end());
  }
  return {columns,
          [numbers = lower_case_set({numeric})](auto& name) { return numbers.contains(lower_case(name)); },
          1};
}

bool counts_rows(const Table& table, std::size_t column) {
  return is_clock_name(table.header().names()[column]) || is_date_like(table.row()[column]);
}

LogLayout choose_layout(const Table& table, const ColumnChoice& choice) {
  const Header& header = table.header();
  const Names& names = header.names();
  LogLayout layout{.labels = choice.labels, .sequence = choice.sequence, .missing = choice.missing};
  if (choice.sequence.empty() &&
      !lower_case_set({choice.labels, choice.inputs, choice.categorical, {choice.time}})
           .contains(default_sequence)) {
    layout.sequence = default_sequence;
  }

  Roles roles(header);
  roles.assign(choice.labels, "--label");
  roles.assign(unless_empty(choice.sequence), "--sequence");
  roles.assign(choice.ignore, "--ignore");
  Roles(roles).assign(choice.inputs, "--inputs");
  roles.assign(choice.categorical, "--categorical");
  roles.assign(unless_empty(choice.time), "--time");

  std::set<std::size_t> inputs;
  for (const Names& list : {choice.inputs, choice.categorical, unless_empty(choice.time)}) {
    for (const std::string& name : list) {
      inputs.insert(header.at(name));
    }
  }
  const auto sequence = header.find(layout.sequence);
  for (std::size_t column = 0; choice.inputs.empty() && column < names.size(); ++column) {
    if (roles.is_free(column) && column != sequence && !names[column].empty() &&
        !counts_rows(table, column)) {
      inputs.insert(header.at(names[column]));
    }
  }
  for (const std::size_t column : inputs) {
    layout.inputs.push_back(names[column]);
  }
  for (const std::string& name : choice.categorical) {
    layout.categories[names[header.at(name)]];
  }
  layout.clock = choice.time.empty() ? "" : names[header.at(choice.time)];

  const std::string where = place(table.source().name, header.line());
  require(std::ssize(inputs) > (layout.clock.empty() ? 0 : 1), where, "none of ", cite_all(names),
          " is left as an input");
  require(std::ssize(inputs) <= max_channels, where, inputs.size(), " inputs; the limit is ", max_channels);
  require(std::ssize(layout.labels) <= max_labels, layout.labels.size(), " labels; the limit is ",
          max_labels);
  for (const Names& list : {layout.inputs, layout.labels, layout.missing, {layout.sequence}}) {
    for (const std::string& name : list) {
      require(is_utf8(name), where, cite(name), " is not UTF-8 text; save the file as UTF-8");
    }
  }
  return layout;
}

}  // namespace predstate::cli
