#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/train/corpus.hpp"

// A network that has seen few recordings learns to tell them apart by their inputs' levels. Random offsets
// of the size by which those levels differ teach it to do without.

namespace predstate::detail {

/// Calls `visit(lane, column)` for each step whose tag may be learned from.
template <class Visit>
void for_each_tagged(const Batch& batch, const Visit& visit) {
  for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
    for (Index t = 0; t < batch.packing.length(lane); ++t) {
      if (const Index column = batch.packing.column(lane, t);
          batch.held_out[column] == 0 && !std::isnan(batch.targets(0, column))) {
        visit(lane, column);
      }
    }
  }
}

/// For each input, the deviation of offsets that fill the space between the segments' mean levels. What
/// their tags explain of those levels does not count. Empty for values.
template <class Values = Matrix>
Vector offset_sizes(const Corpus& corpus) {
  // Some thirty whole segments, which give a deviation to about a tenth.
  constexpr Index most_steps = 65'536;
  if (!corpus.encoding().labels.has_tags()) {
    return {};
  }
  const Corpus sample = corpus.sample(most_steps);
  const Index inputs = corpus.input_size();
  // For each tag, its inputs' sums and below them its count.
  Values means = sample.sum([&](const Batch& batch) {
    Values sums = Values::Zero(inputs + 1, corpus.target_size());
    for_each_tagged(batch, [&](Index /*lane*/, Index column) {
      Index tag = 0;
      batch.targets.col(column).maxCoeff(&tag);
      sums.col(tag).head(inputs) += batch.inputs.col(column);
      sums(inputs, tag) += 1;
    });
    return sums;
  });
  const double steps = std::max(means.row(inputs).sum(), 1.0);
  means.array().rowwise() /= means.row(inputs).array().max(1).eval();
  const Values squares = sample.sum([&](const Batch& batch) {
    Values sums = Values::Zero(inputs + 1, batch.packing.lanes());
    for_each_tagged(batch, [&](Index lane, Index column) {
      Index tag = 0;
      batch.targets.col(column).maxCoeff(&tag);
      sums.col(lane).head(inputs) += batch.inputs.col(column) - means.col(tag).head(inputs);
      sums(inputs, lane) += 1;
    });
    return Values(
        (sums.topRows(inputs).array().square().rowwise() / sums.row(inputs).array().max(1)).rowwise().sum());
  });
  // Scott's rule for the width of a kernel: many segments leave little space between them.
  const double width =
      std::pow(static_cast<double>(corpus.segments().size()), -1 / static_cast<double>(inputs + 4));
  return width * (squares / steps).cwiseSqrt();
}

/// Gives each lane's inputs random offsets with these deviations.
template <class Values = Vector>
void add_offsets(const Values& sizes, Random& random, Batch& batch) {
  for (Index lane = 0; sizes.size() > 0 && lane < batch.packing.lanes(); ++lane) {
    const Values offsets = sizes.cwiseProduct(random.normal(sizes.size(), 1));
    for (Index t = 0; t < batch.packing.length(lane); ++t) {
      batch.inputs.col(batch.packing.column(lane, t)) += offsets;
    }
  }
}

}  // namespace predstate::detail
