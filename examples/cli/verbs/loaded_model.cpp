#include "cli/verbs/loaded_model.hpp"

#include <algorithm>

#include "cli/logs/text.hpp"
#include "cli/reports/note.hpp"

namespace predstate::cli {

Schema schema_of(const LogLayout& layout, const Names& angles) {
  Schema schema{.input_names = layout.inputs, .label_names = layout.labels, .note = write_note(layout)};
  for (Index row = 0; row < std::ssize(layout.inputs); ++row) {
    if (layout.inputs[row] == layout.clock) {
      schema.clock = row;
    }
    if (layout.categories.contains(layout.inputs[row])) {
      schema.categorical.push_back(row);
    }
  }
  for (const std::string& angle : angles) {
    const auto label = std::ranges::find(layout.labels, angle);
    require(label != layout.labels.end(), "--angle ", cite(angle), " is not among the labels ",
            cite_all(layout.labels));
    schema.angles.push_back(label - layout.labels.begin());
  }
  return schema;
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
  layout.missing.insert(layout.missing.end(), sentinels.begin(), sentinels.end());
  for (const std::string& name : layout.inputs) {
    categories.emplace_back(layout.categories.contains(name) ? layout.categories.at(name) : Names{});
  }
}

}  // namespace predstate::cli
