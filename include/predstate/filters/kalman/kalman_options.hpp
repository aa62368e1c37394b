#pragma once

#include <functional>

#include "predstate/core/matrix.hpp"

namespace predstate {

struct KalmanOptions {
  /// Optional: writes the labels that follow `labels` into `next`. The two columns of `readings` are the
  /// observations at the earlier step and at the later one. In them a clock is the time since the step
  /// before, and sensors that come and go are NaN. What the function leaves unexplained is learned.
  std::function<void(Input labels, Input readings, Output next)> motion{};
  /// Optional: what an observation row is expected to read, or NaN for a row whose model is to be learned.
  std::function<double(Index row, Input labels)> sensor{};
  /// How many places a lost filter follows at once, from 1 to 256. More find the right one sooner, and each
  /// costs a filter's time until it is dropped.
  Index hypotheses = 32;
  /// Multiplies the steps that are sampled for training, and those on which the noises are tuned.
  double effort = 1;
};

}  // namespace predstate
