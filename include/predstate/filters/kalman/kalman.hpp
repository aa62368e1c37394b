#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/interface.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

/// Learns the motion and the sensors of an extended Kalman filter by regression on the labels.
class Kalman {
 public:
  using Result = detail::kalman::KalmanFilter;
  /// What `fit` returns and `load` takes.
  using Model = SequenceModel<Values, detail::kalman::KalmanSmoother>;

  Kalman() = default;
  explicit Kalman(KalmanOptions options) : options_(std::move(options)) {
    require(options_.hypotheses >= 1 && options_.hypotheses <= detail::kalman::most_hypotheses &&
                options_.effort >= 0.01 && options_.effort <= 100,
            "a Kalman filter has from 1 to ", detail::kalman::most_hypotheses,
            " hypotheses, and an effort from 0.01 to 100");
  }

  /// The filter with its own backward pass.
  template <class = void>
  [[nodiscard]] Model fit(const Source<Values>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Values>(*this, "kalman", logs, options);
  }

  template <class = void>
  [[nodiscard]] detail::TrainedEstimator<detail::kalman::KalmanSmoother> train(
      const Corpus& corpus, Index forecast, const Monitor& monitor = {}) const {
    auto trained = *detail::kalman::train_kalman(corpus, options_, Direction::forward, monitor);
    return {
        {std::move(trained.filter), forecast + 1}, {std::move(trained.losses)}, std::move(trained.structure)};
  }

  /// For `Smach`. A state begins with the filter's own estimate of the encoded labels.
  template <class = void>
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    // The combiner reads the whole state, which holds every hypothesis.
    constexpr Index few = 4;
    KalmanOptions options = options_;
    options.hypotheses = std::min(options.hypotheses, few);
    auto trained = *detail::kalman::train_kalman(corpus, options, direction, monitor);
    return {std::move(trained.filter), std::move(trained.losses)};
  }

 private:
  KalmanOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/kalman/train/training.hpp"
#endif
