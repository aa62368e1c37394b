#include "cli/verbs/loaded_model.hpp"

#include <algorithm>
#include <iostream>

#include "cli/logs/text.hpp"
#include "cli/reports/note.hpp"

namespace predstate::cli {
namespace {

/// Letter case matters only between names that differ in nothing else.
std::optional<Index> position_of(const std::string& name, const Names& names) {
  auto found = std::ranges::find(names, name);
  found = found != names.end() ? found : std::ranges::find(names, lower_case(name), lower_case);
  return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
}

/// Sorts the columns that an option names into label rows and observation rows.
void list_angles(const Names& angles, const char* option, const LogLayout& layout,
                 std::vector<Index>& label_rows, std::vector<Index>& input_rows) {
  Names columns = layout.labels;
  columns.insert(columns.end(), layout.inputs.begin(), layout.inputs.end());
  const Index labels = std::ssize(layout.labels);
  for (const std::string& angle : angles) {
    const auto column = position_of(angle, columns);
    if (!column) {
      fail(option, " ", cite(angle), " is not among the labels and inputs: ", cite_all(columns));
    }
    const bool is_label = *column < labels;
    const Index row = is_label ? *column : *column - labels;
    require(
        is_label || (layout.inputs[row] != layout.clock && !layout.categories.contains(layout.inputs[row])),
        option, " ", cite(angle), " is also named by --time or --categorical");
    std::vector<Index>& rows = is_label ? label_rows : input_rows;
    if (!std::ranges::contains(rows, row)) {
      rows.push_back(row);
    }
  }
}

/// The label rows that an option names, in groups of `size`. `taken` collects them.
detail::UnitRows list_units(const Names& names, const char* option, Index size, const Names& labels,
                            std::vector<Index>& taken) {
  require(std::ssize(names) % size == 0, option, " takes ", size, " labels, but names ", cite_all(names));
  detail::UnitRows units(names.size() / size);
  for (Index i = 0; i < std::ssize(names); ++i) {
    const auto row = position_of(names[i], labels);
    if (!row) {
      fail(option, " ", cite(names[i]), " is not among the labels: ", cite_all(labels));
    }
    require(!std::ranges::contains(taken, *row), option, " ", cite(names[i]),
            " is already an angle, or part of a direction or a quaternion");
    taken.push_back(*row);
    units[i / size].push_back(*row);
  }
  return units;
}

}  // namespace

Schema schema_of(const LogLayout& layout) {
  Schema schema{.input_names = layout.inputs, .label_names = layout.labels, .note = write_note(layout)};
  for (Index row = 0; row < std::ssize(layout.inputs); ++row) {
    if (layout.inputs[row] == layout.clock) {
      schema.clock = row;
    }
    if (layout.categories.contains(layout.inputs[row])) {
      schema.categorical.push_back(row);
    }
    if (std::ranges::contains(layout.sensors, layout.inputs[row])) {
      schema.sensors.push_back(row);
    }
  }
  list_angles(layout.angles, "--angle", layout, schema.angles, schema.input_angles);
  list_angles(layout.degrees, "--degrees", layout, schema.degrees, schema.input_degrees);
  std::vector<Index> taken = schema.angles;
  taken.insert(taken.end(), schema.degrees.begin(), schema.degrees.end());
  schema.directions =
      list_units(layout.directions, "--direction", detail::direction_rows, layout.labels, taken);
  schema.quaternions =
      list_units(layout.quaternions, "--quaternion", detail::quaternion_rows, layout.labels, taken);
  return schema;
}

Names names_of(const Names& names, const std::vector<Index>& rows) {
  Names chosen(rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](Index row) { return names.at(row); });
  return chosen;
}

AnyModel with_sentinels(const AnyModel& model, const Names& sentinels) {
  auto parts = model.parts();
  std::string& note = parts.encoding.schema.note;
  LogLayout layout{.sequence = default_sequence};
  if (!read_note(note, layout) && !note.empty()) {
    std::cerr << "The model carries another program's note, so it cannot remember --missing.\n";
    return model;
  }
  layout.missing = sentinels;
  note = write_note(layout);
  return AnyModel(std::move(parts));
}

LoadedModel::LoadedModel(const std::string& path, const std::string& sequence, const Names& sentinels)
    : model(load<AnyModel>(path)), tags(model.tag_names()) {
  const Schema& schema = model.schema();
  require(std::ssize(schema.input_names) == model.observation_rows() &&
              std::ssize(schema.label_names) == model.label_rows(),
          path, ": the model has no column names; train it with input_names and label_names in its Schema");
  layout = {.inputs = schema.input_names,
            .labels = schema.label_names,
            .sequence = default_sequence,
            .clock = schema.clock < 0 ? "" : schema.input_names.at(schema.clock)};
  read_note(schema.note, layout);
  layout.sequence = sequence.empty() ? layout.sequence : sequence;
  for (const std::string& sentinel : sentinels) {
    require(is_utf8(sentinel), "--missing ", cite(sentinel), " is not UTF-8 text");
    if (!std::ranges::contains(layout.missing, sentinel)) {
      layout.missing.push_back(sentinel);
    }
  }
  for (const std::string& name : layout.inputs) {
    categories.emplace_back(layout.categories.contains(name) ? layout.categories.at(name) : Names{});
  }
}

}  // namespace predstate::cli
