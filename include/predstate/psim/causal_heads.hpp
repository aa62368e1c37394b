#pragma once

#include <vector>

#include "predstate/psim/predictive_states.hpp"
#include "predstate/train/aggregate.hpp"

namespace predstate::detail {

/// The tape of a batch, or with `Pass::causal` its causal rows.
template <Filter Forward, Filter Backward>
Matrix tape_of(const MessagePassing<Forward, Backward>& filters, const Batch& batch, Pass pass) {
  return tape_of(filters, batch.packing, batch.inputs, pass);
}

/// Rolls the filters out, and learns the label `lead` steps on from their tape.
template <Filter Forward, Filter Backward, Learner HeadLearner>
Learned<HeadLearner> train_head(const Corpus& corpus, const MessagePassing<Forward, Backward>& filters,
                                const HeadLearner& learner, Pass pass, Index lead, Index max_examples) {
  const Lesson lesson = [&](const Batch& batch) {
    Rows rows = label_window(batch, batch.targets, Direction::forward, {lead});
    rows.inputs = tape_of(filters, batch, pass);
    return rows;
  };
  return learn(learner, corpus, lesson, corpus.layout(filters.forward.state_size()), max_examples);
}

/// One head for each of `leads` steps from the current one on.
template <Filter Forward, Filter Backward, Learner HeadLearner>
std::vector<Learned<HeadLearner>> train_causal_heads(const Corpus& corpus,
                                                     const MessagePassing<Forward, Backward>& filters,
                                                     const HeadLearner& learner, Index leads,
                                                     Index max_examples) {
  std::vector<Learned<HeadLearner>> heads;
  heads.reserve(leads);
  for (Index lead = 0; lead < leads; ++lead) {
    heads.push_back(train_head(corpus, filters, learner, Pass::causal, lead, max_examples));
  }
  return heads;
}

}  // namespace predstate::detail
