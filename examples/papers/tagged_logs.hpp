#pragma once

#include <string>
#include <vector>

#include "predstate/core/dataset.hpp"

namespace predstate::papers {

/// Reads CSV logs as the command does. Every input column must hold numbers.
Dataset<Tags> read_tagged(const std::vector<std::string>& paths, const std::string& label);

/// A sequence's tags, empty where they are missing.
inline Tags::Labels tags_of(const Dataset<Tags>& logs, Index sequence) {
  Tags::Labels tags;
  for (const double number : logs[sequence].labels.reshaped()) {
    tags.push_back(std::isnan(number) ? "" : logs.tag_names()[static_cast<Index>(number)]);
  }
  return tags;
}

/// The percentage of tagged steps at which `tagger(observations)` gives another tag.
template <class Tagger>
double tag_error(const Dataset<Tags>& logs, const Tagger& tagger) {
  double wrong = 0;
  double tagged = 0;
  for (Index sequence = 0; sequence < logs.size(); ++sequence) {
    const Tags::Labels truth = tags_of(logs, sequence);
    const Tags::Labels guesses = tagger(logs[sequence].observations);
    for (std::size_t t = 0; t < truth.size(); ++t) {
      tagged += truth[t].empty() ? 0 : 1;
      wrong += truth[t].empty() || truth[t] == guesses[t] ? 0 : 1;
    }
  }
  return 100 * wrong / tagged;
}

template <class Model>
double smoothing_error(const Dataset<Tags>& logs, const Model& model) {
  return tag_error(logs, [&](const Matrix& observations) { return model.smooth(observations); });
}

}  // namespace predstate::papers
