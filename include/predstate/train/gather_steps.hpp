#pragma once

#include <algorithm>
#include <vector>

#include "predstate/train/corpus.hpp"

namespace predstate::detail {

/// Encoded steps in memory, segment after segment.
struct GatheredSteps {
  Matrix inputs;
  /// The targets to learn from, and the held-out ones. All else is NaN.
  Matrix targets;
  Matrix held;
};

/// For a trainer that works on a bounded sample, which must be the same on every rank. Within each segment,
/// time runs in `direction`.
template <class = void>
GatheredSteps gather_steps(const Corpus& corpus, const std::vector<Segment>& segments,
                           Direction direction = Direction::forward) {
  std::vector<Index> firsts{0};
  for (const Segment& segment : segments) {
    firsts.push_back(firsts.back() + segment.length);
  }
  GatheredSteps steps;
  steps.inputs.setZero(corpus.input_size(), firsts.back());
  steps.targets.setZero(corpus.target_size(), firsts.back());
  steps.held = steps.targets;
  for_each_own_segment(corpus.store().source, segments, corpus.executor(), [&](Index i) {
    const Batch batch = corpus.batch({segments[i]});
    const Index rows = batch.targets.rows();
    for (Index t = 0; t < segments[i].length; ++t) {
      const Index to = direction == Direction::forward ? firsts[i] + t : firsts[i + 1] - 1 - t;
      const bool is_held = batch.held_out[t] != 0;
      std::copy_n(&batch.inputs(0, t), batch.inputs.rows(), &steps.inputs(0, to));
      std::copy_n(&batch.targets(0, t), rows, &(is_held ? steps.held : steps.targets)(0, to));
      std::fill_n(&(is_held ? steps.targets : steps.held)(0, to), rows, missing);
    }
  });
  for (Matrix* part : {&steps.inputs, &steps.targets, &steps.held}) {
    corpus.executor().sum_ranks(*part);
  }
  return steps;
}

}  // namespace predstate::detail
