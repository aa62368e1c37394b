#pragma once

#include <string>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/state_space_options.hpp"
#include "predstate/filters/state_space/state_space_smoother.hpp"
#include "predstate/psim/psim_options.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

namespace detail {

struct TrainedStateSpace : TrainedFilter<StateSpaceFilter> {
  /// Its order, units and time constants, in a line.
  std::string structure;
};

template <class = void>
TrainedStateSpace train_state_space(const Corpus& corpus, const StateSpaceOptions& options,
                                    Direction direction, const Monitor& monitor);
PREDSTATE_PRECOMPILED(train_state_space);

/// Heads that give the forward filter's own estimate, and learn what the later steps and each of `leads`
/// steps ahead add to it.
template <class = void>
DrivenSmoother driven_smoother(const Corpus& corpus, StateSpaceFilter forward, Index leads);
PREDSTATE_PRECOMPILED(driven_smoother);

template <class = void>
TwoWaySmoother two_way_smoother(const Corpus& corpus, const DrivenSmoother& driven,
                                StateSpaceFilter backward);
PREDSTATE_PRECOMPILED(two_way_smoother);

}  // namespace detail

/// Identifies a small nonlinear state-space system. It starts from predictive states, as `Psim` does, and
/// then minimises the error of its roll-out by Levenberg-Marquardt.
class StateSpace {
 public:
  using Result = detail::StateSpaceFilter;
  /// What `fit` returns and `load` takes.
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, detail::DrivenSmoother>;

  StateSpace() = default;
  explicit StateSpace(StateSpaceOptions options) : options_(options) {
    constexpr Index largest = 32;
    require(
        options.order.value_or(0) >= 0 && options.order.value_or(0) <= largest && options.most_units >= 0 &&
            options.most_units <= largest && options.effort >= 0.01 && options.effort <= 100,
        "a state-space filter has from 0 to ", largest, " states and units, and an effort from 0.01 to 100");
  }

  /// The forward filter alone. The model's `smooth` is the same as its `filter`.
  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(Alone{options_}, "state-space", logs, options);
  }

  /// For `Smach`. A state is some hidden rows, and then the filter's own estimate of the encoded labels.
  template <class = void>
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    detail::TrainedStateSpace trained = detail::train_state_space(corpus, options_, direction, monitor);
    return {std::move(trained.filter), std::move(trained.losses)};
  }

 private:
  struct Alone {
    const StateSpaceOptions& options;

    template <class = void>
    [[nodiscard]] detail::TrainedEstimator<detail::DrivenSmoother> train(const Corpus& corpus, Index forecast,
                                                                         const Monitor& monitor) const {
      detail::TrainedStateSpace trained =
          detail::train_state_space(corpus, options, Direction::forward, monitor);
      return {detail::driven_smoother(corpus, std::move(trained.filter), forecast + 1),
              {std::move(trained.losses)},
              std::move(trained.structure)};
    }
  };

  StateSpaceOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/state_space/train/training.hpp"
#endif
