#pragma once

#include <utility>
#include <vector>

#include "predstate/core/aggregate.hpp"
#include "predstate/core/smoother.hpp"
#include "predstate/features/identity.hpp"

namespace predstate {

/// A smoother whose filters read the encoded inputs as they are.
template <Filter Forward, Filter Backward, Transform Head>
using PlainSmoother = Smoother<Forward, Backward, Head, Identity>;

/// The tape of a batch, or with `Pass::causal` its causal rows.
template <Filter Forward, Filter Backward>
Matrix tape_of(const MessagePassing<Forward, Backward>& filters, const Batch& batch, Pass pass) {
  Matrix tape(pass == Pass::smoothed ? filters.tape_rows() : filters.causal_rows(), batch.inputs.cols());
  copy_columns(batch.inputs, filters.observations(tape));
  Scratch scratch;
  const Executor serial;
  if (pass == Pass::smoothed) {
    filters.pass_both_ways({batch.packing, scratch, serial}, tape);
  } else {
    filters.pass_forward({batch.packing, scratch, serial}, tape);
  }
  return tape;
}

/// Lines 4 to 11 of Algorithm 2: rolls the filters out and learns the combiner, and beside it one causal
/// head for each of `leads` steps from the current one on.
template <Filter Forward, Filter Backward, Learner HeadLearner>
PlainSmoother<Forward, Backward, Fitted<HeadLearner>> train_heads(const Corpus& corpus,
                                                                  MessagePassing<Forward, Backward> filters,
                                                                  const HeadLearner& learner, Index leads,
                                                                  Index max_examples = default_max_examples) {
  const auto head = [&](Pass pass, Index lead) {
    const Lesson lesson = [&](const Batch& batch) {
      Rows rows = label_window(batch, Direction::forward, {lead});
      rows.inputs = tape_of(filters, batch, pass);
      return rows;
    };
    return learn(learner, corpus, lesson, corpus.layout(filters.forward.state_size()), max_examples);
  };
  std::optional<Fitted<HeadLearner>> combiner;
  std::vector<Fitted<HeadLearner>> causal;
  corpus.executor().both([&] { combiner = head(Pass::smoothed, 0); },
                         [&] {
                           for (Index lead = 0; lead < leads; ++lead) {
                             causal.push_back(head(Pass::causal, lead));
                           }
                         });
  return {Identity(corpus.input_size()), std::move(filters), std::move(*combiner), std::move(causal)};
}

}  // namespace predstate
