#pragma once

#include <cmath>
#include <numbers>

#include "predstate/core/random.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/features/fourier_features.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// Random features whose inner products approximate a Gaussian kernel (Rahimi and Recht, 2007).
struct RandomFourier {
  Index count = 512;
  /// The kernel's deviation, relative to the root of the inputs' total variance.
  double bandwidth = 0.7;
  /// A linear part beside the kernel lets the model extrapolate.
  bool keep_inputs = true;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] detail::FourierFeatures fit(const Problem& problem) const {
    require(count > 0 && bandwidth > 0, "random Fourier features need a positive count and bandwidth");
    const Matrix& inputs = problem.training.inputs;
    const Vector mean = inputs.rowwise().mean();
    const double variance = (inputs.colwise() - mean).squaredNorm() / static_cast<double>(inputs.cols());
    Random random(problem.seed);
    const Matrix frequencies =
        random.normal(count, inputs.rows()) / (bandwidth * std::sqrt(variance > 0 ? variance : 1));
    Vector phases(count);
    for (double& phase : phases) {
      phase = random.uniform(0, 2 * std::numbers::pi);
    }
    // Beside the inputs, the waves carry as much variance as they do, so that one penalty suits both.
    const double amplitude =
        std::sqrt(2 * (keep_inputs && variance > 0 ? variance : 1) / static_cast<double>(count));
    return {detail::AffineOf<float>(frequencies, phases), amplitude, keep_inputs};
  }
};

}  // namespace predstate
