#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(keep_within, (const number* low, const number* high, integer count, number* values))
({
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    store(values + i, smaller(larger(load(values + i), load(low + i)), load(high + i)));
  }
  for (; i < count; ++i) {
    values[i] = smaller(larger(values[i], low[i]), high[i]);
  }
});

}  // namespace kernels

/// A predictive state inference machine: next state = F(state, observation), Eq. 6 of the paper.
template <Transform Predictor>
class PredictiveFilter {
 public:
  using Scalar = double;
  static constexpr std::string_view saved_name = "psim";

  PredictiveFilter() = default;
  /// Step t uses `steps[t]`, and the last of them from there on; a stationary filter has one. `bounds` has
  /// the least and the greatest value of each state row as its two columns.
  PredictiveFilter(Affine start, std::vector<Predictor> steps, Matrix bounds)
      : start_(std::move(start)), steps_(std::move(steps)), bounds_(std::move(bounds)) {
    validate();
  }

  [[nodiscard]] Index input_size() const { return start_.input_size(); }
  [[nodiscard]] Index state_size() const { return start_.output_size(); }
  [[nodiscard]] const std::vector<Predictor>& steps() const { return steps_; }

  void start(Input first, Output states, Scratch& scratch) const {
    start_.apply(first, states, scratch);
    bound(states, scratch);
  }

  void step(Index t, Input states, Input observations, Output next, Scratch& scratch) const {
    const Predictor& predictor = steps_[std::min(t, std::ssize(steps_) - 1)];
    const Index rows = state_size() + input_size();
    // On a tape, the forward states already lie above the observations.
    if (observations.data() == states.data() + state_size() &&
        observations.outerStride() == states.outerStride()) {
      predictor.apply(Strided<const double>{states.data(), states.outerStride()}.view(rows, states.cols()),
                      next, scratch);
    } else {
      Temporary both(scratch, rows, states.cols());
      copy_columns(states, both.topRows(state_size()), scratch);
      copy_columns(observations, both.bottomRows(input_size()), scratch);
      predictor.apply(both, next, scratch);
    }
    bound(next, scratch);
  }

  static void fields(auto& self, auto& archive) { archive(self.start_, self.steps_, self.bounds_); }

  void validate() const {
    bool fits =
        !steps_.empty() && (bounds_.size() == 0 || (bounds_.rows() == state_size() && bounds_.cols() == 2));
    for (const Predictor& predictor : steps_) {
      fits = fits && predictor.input_size() == state_size() + input_size() &&
             predictor.output_size() == state_size();
    }
    require(fits, "the parts of a filter do not fit together");
  }

 private:
  void bound(Output& states, const Scratch& scratch) const {
    for (Index lane = 0; bounds_.size() > 0 && lane < states.cols(); ++lane) {
      call(kernels::keep_within, scratch, column_of(bounds_, 0), column_of(bounds_, 1), state_size(),
           column_of(states, lane));
    }
  }

  Affine start_;
  std::vector<Predictor> steps_;
  /// Empty for a filter that is known to be stable.
  Matrix bounds_;
};

}  // namespace predstate::detail
