#include "cli/logs/layout.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cli/logs/dates.hpp"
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

/// Tells whether a name is one of these or is in one of these lists, in any letter case.
std::function<bool(const std::string&)> is_among(std::initializer_list<Names> lists) {
  std::set<std::string> all = lower_case_set(lists);
  for (const Names& names : lists) {
    all.merge(lower_case_set({split_lists(names, [](const std::string&) { return false; })}));
  }
  return [all](const std::string& name) { return all.contains(lower_case(name)); };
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

  /// Also to columns that share a name.
  void assign(const Names& names, const char* option) {
    for (const std::string& name : names) {
      for (const std::size_t column : header_.all_named(name)) {
        const char*& earlier = options_[column];
        if (earlier != nullptr) {
          fail("column ", cite(name), " is named by ", earlier, " and again by ", option);
        }
        earlier = option;
      }
    }
  }

  [[nodiscard]] bool is_free(std::size_t column) const { return options_[column] == nullptr; }

 private:
  const Header& header_;
  std::vector<const char*> options_;
};

Names unless_empty(const std::string& name) { return name.empty() ? Names{} : Names{name}; }

Roles assign_roles(const Header& header, const ColumnChoice& choice) {
  Roles roles(header);
  roles.assign(choice.labels, "--label");
  roles.assign(unless_empty(choice.sequence), "--sequence");
  roles.assign(choice.ignore, "--ignore");
  Roles(roles).assign(choice.inputs, "--inputs");
  roles.assign(choice.categorical, "--categorical");
  roles.assign(unless_empty(choice.time), "--time");
  return roles;
}

void check_layout(const LogLayout& layout, const Table& table) {
  const std::string where = place(table.source().name, table.header().line());
  require(has_sensor(layout), where, "none of ", cite_all(table.header().names()), " is left as an input");
  require(std::ssize(layout.inputs) <= max_channels, where, layout.inputs.size(), " inputs; the limit is ",
          max_channels);
  require(!layout.labels.empty(), "--label names no column");
  require(std::ssize(layout.labels) <= max_labels, layout.labels.size(), " labels; the limit is ",
          max_labels);
  for (const Names& list : {layout.inputs, layout.labels, layout.missing, {layout.sequence}}) {
    for (const std::string& name : list) {
      require(is_utf8(name), where, cite(name), " is not UTF-8 text; save the file as UTF-8");
    }
  }
}

}  // namespace

Wanted wanted_columns(const ColumnChoice& choice) {
  Names columns = choice.labels;
  columns.insert(columns.end(), choice.inputs.begin(), choice.inputs.end());
  const Names others{choice.sequence.empty() ? default_sequence : choice.sequence};
  return {columns, std::not_fn(is_among({choice.labels, choice.ignore, choice.categorical, others})),
          is_among({choice.labels, choice.categorical})};
}

Wanted wanted_columns(const LogLayout& layout, bool with_labels) {
  Names columns = layout.inputs;
  Names numeric = layout.inputs;
  std::erase_if(numeric, [&](const std::string& name) { return layout.categories.contains(name); });
  if (with_labels) {
    columns.insert(columns.end(), layout.labels.begin(), layout.labels.end());
  }
  return {columns, is_among({numeric}), is_among({layout.inputs, layout.labels}), 1};
}

bool counts_rows(const Table& table, std::size_t column) {
  return is_clock_name(table.header().names()[column]) || is_date_like(table.row()[column]);
}

bool has_sensor(const LogLayout& layout) { return layout.inputs.size() > (layout.clock.empty() ? 0U : 1U); }

LogLayout choose_layout(const Table& table, ColumnChoice choice) {
  const Header& header = table.header();
  const Names& names = header.names();
  for (Names* lists : {&choice.labels, &choice.inputs, &choice.ignore, &choice.categorical, &choice.angles,
                       &choice.degrees, &choice.directions, &choice.quaternions}) {
    *lists = header.names_in(*lists);
  }
  LogLayout layout{.labels = choice.labels,
                   .sequence = choice.sequence,
                   .missing = choice.missing,
                   .spare_sequence = header.has(default_sequence) ? "" : default_sequence,
                   .clock_by_calendar = true,
                   .angles = choice.angles,
                   .degrees = choice.degrees,
                   .directions = choice.directions,
                   .quaternions = choice.quaternions};
  if (choice.sequence.empty() &&
      !is_among({choice.labels, choice.inputs, choice.categorical, {choice.time}})(default_sequence)) {
    layout.sequence = default_sequence;
  }
  const Roles roles = assign_roles(header, choice);

  std::set<std::size_t> inputs;
  for (const std::string& name : choice.inputs) {
    layout.sensors.push_back(names[*inputs.insert(header.at(name)).first]);
  }
  for (const std::string& name : choice.categorical) {
    layout.categories[names[*inputs.insert(header.at(name)).first]];
  }
  if (!choice.time.empty()) {
    layout.clock = names[*inputs.insert(header.all_named(choice.time).front()).first];
  }
  const auto sequence = header.find(layout.sequence);
  const auto is_angle = is_among({choice.angles, choice.degrees});
  for (std::size_t column = 0; choice.inputs.empty() && column < names.size(); ++column) {
    if (roles.is_free(column) && column != sequence && !names[column].empty() &&
        !counts_rows(table, column)) {
      inputs.insert(column);
      if (!is_angle(names[column])) {
        layout.guessed.insert(names[column]);
      }
    }
  }
  for (const std::size_t column : inputs) {
    layout.inputs.push_back(names[column]);
  }
  check_layout(layout, table);
  return layout;
}

}  // namespace predstate::cli
