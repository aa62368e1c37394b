#pragma once

#include <cmath>

#include "predstate/core/random.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/run/affine.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// A few random mixtures of many inputs, each of about unit size. As a window's features they keep a state
/// small, however many labels there are.
struct Sketch {
  Index count = 64;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] Affine fit(const Problem& problem) const {
    require(count > 0, "a sketch needs at least one row");
    const Matrix& inputs = problem.training.inputs;
    const double size = std::sqrt(inputs.squaredNorm() / static_cast<double>(inputs.cols()));
    return {Random(problem.seed).normal(count, inputs.rows()) / (size > 0 ? size : 1), Vector::Zero(count)};
  }
};

}  // namespace predstate
