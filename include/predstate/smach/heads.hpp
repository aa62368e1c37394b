#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "predstate/psim/causal_heads.hpp"

namespace predstate::detail {

/// Lines 4 to 11 of Algorithm 2: rolls the filters out and learns the combiner, and beside it one causal
/// head for each of `leads` steps from the current one on.
template <Filter Forward, Filter Backward, Learner HeadLearner>
PlainSmoother<Forward, Backward, Learned<HeadLearner>> train_heads(
    const Corpus& corpus, MessagePassing<Forward, Backward> filters, const HeadLearner& learner, Index leads,
    Index max_examples = default_max_examples) {
  std::optional<Learned<HeadLearner>> combiner;
  std::vector<Learned<HeadLearner>> causal;
  corpus.executor().both(
      [&] { combiner = train_head(corpus, filters, learner, Pass::smoothed, 0, max_examples); },
      [&] { causal = train_causal_heads(corpus, filters, learner, leads, max_examples); });
  return {Identity(corpus.input_size()), std::move(filters), std::move(*combiner), std::move(causal)};
}

}  // namespace predstate::detail
