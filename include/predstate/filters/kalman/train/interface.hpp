#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "predstate/core/progress.hpp"
#include "predstate/filters/kalman/kalman_options.hpp"
#include "predstate/filters/kalman/kalman_smoother.hpp"
#include "predstate/psim/psim_options.hpp"
#include "predstate/train/corpus.hpp"

// What the callers of a Kalman filter's training need. With `predstate::compiled` they never read the rest.

namespace predstate::detail::kalman {

struct TrainedKalman : TrainedFilter<KalmanFilter> {
  /// See `RungSummary`.
  std::string structure{};
};

inline bool can_train(const Corpus& corpus) {
  const Encoding& encoding = corpus.encoding();
  return !encoding.labels.has_tags() && !encoding.inputs.projection &&
         corpus.target_size() <= most_coordinates;
}

/// Gives up early, and returns nothing, if there is a loss to beat and the untuned smoother's is larger.
template <class = void>
std::optional<TrainedKalman> train_kalman(const Corpus& corpus, const KalmanOptions& options,
                                          Direction direction, const Monitor& monitor,
                                          double loss_to_beat = HUGE_VAL);
PREDSTATE_PRECOMPILED(train_kalman);

}  // namespace predstate::detail::kalman
