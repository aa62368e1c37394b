#include "cli/verbs/log_source.hpp"

#include <cmath>

#include "cli/logs/text.hpp"

namespace predstate::cli {

StepDecoder::StepDecoder(const ParsedLogs& logs, const Vocabulary& vocabulary)
    : logs_(logs),
      input_rows_(vocabulary.parsed_rows.begin(), vocabulary.parsed_rows.end()),
      labels_(std::ssize(vocabulary.layout.labels)),
      first_label_row_(std::ssize(logs.findings().inputs) + (vocabulary.tags.empty() ? 0 : 1)) {
  const LogLayout& layout = vocabulary.layout;
  for (std::size_t input = 0; input < input_rows_.size(); ++input) {
    if (const auto entry = layout.categories.find(layout.inputs[input]); entry != layout.categories.end()) {
      const Index row = input_rows_[input];
      const Spellings known(entry->second);
      renumberings_.push_back({row, {}});
      for (const std::string& text : logs.findings().categories[row].texts()) {
        renumberings_.back().numbers.push_back(known.find_alike(text).value_or(missing));
      }
    }
  }
  if (!vocabulary.tags.empty()) {
    const Spellings known(vocabulary.tags);
    renumberings_.push_back({first_label_row_, {}});
    for (const std::string& text : logs.findings().labels.texts()) {
      const auto tag = tag_number(known, layout.binary_tags, text);
      require(tag.has_value(), "the logs have the tag ", cite(text),
              ", which the model lacks; fit a new model");
      renumberings_.back().numbers.push_back(*tag);
    }
  }
}

Steps StepDecoder::read(std::size_t first_step, Index count) const {
  Matrix stored(logs_.step_width(), count);
  logs_.steps().read(first_step * logs_.step_width(), {stored.data(), stored.data() + stored.size()});
  for (const auto& [row, numbers] : renumberings_) {
    for (double& value : stored.row(row)) {
      value = std::isnan(value) ? missing : numbers[static_cast<std::size_t>(value)];
    }
  }
  return {stored(input_rows_, Eigen::indexing::all), stored.middleRows(first_label_row_, labels_)};
}

}  // namespace predstate::cli
