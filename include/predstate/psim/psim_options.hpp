#pragma once

#include <vector>

#include "predstate/train/aggregate.hpp"

namespace predstate {

enum class Form {
  /// The start state is regressed on the first observation, the first round's states come from a two-stage
  /// regression, each round halves the weight of the earlier ones, closed-form steps are damped, and both
  /// directions' windows are mirror images.
  improved,
  /// Algorithm 1 as written: the mean start, plain aggregation, and the past window of Eq. 4. Its free
  /// choice of a first hypothesis is the step that predicts the window from one observation.
  paper
};

struct PsimOptions {
  /// The paper's k. It is shortened where sequences are too short or labels too sparse for it.
  Index horizon = 2;
  /// Of DAgger.
  Index rounds = 6;
  /// A `Smach` takes the paper's form if either it or its filters ask for that.
  Form form = Form::improved;
  /// Forward Training: each of this many first steps gets a predictor of its own. The rest of a sequence,
  /// however long, shares one that DAgger trains.
  Index separate_steps = 0;
  /// For learners that keep rows.
  Index max_examples = detail::default_max_examples;
  /// Without observations the window holds only labels, which is far cheaper on wide inputs.
  bool predicts_observations = true;
  /// Fills a window that overruns its sequence's end with zeros, where it would otherwise be left out. Meant
  /// for tags on sequences that are not much longer than the horizon.
  bool pads_windows = false;
};

template <Filter F>
struct TrainedFilter {
  F filter;
  /// The loss of Eq. 5 on held-out steps after each round. The filter is the round with the least.
  std::vector<double> losses;
};

}  // namespace predstate
