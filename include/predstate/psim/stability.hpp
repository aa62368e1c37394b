#pragma once

#include <cmath>

#include "predstate/run/affine.hpp"

namespace predstate::detail {

/// The rate at which the powers of a matrix grow, from its power 2^24.
template <class = void>
double spectral_radius(Matrix power) {
  double logarithm = 0;
  double share = 1;
  for (int i = 0; i < 24; ++i, share /= 2) {
    const double norm = power.norm();
    if (!(norm > 1e-100)) {
      return 0;
    }
    logarithm += share * std::log(norm);
    power /= norm;
    power = power * power;
  }
  return std::exp(logarithm);
}

/// Shrinks a linear step's feedback until no roll-out can grow exponentially. Its state then needs no
/// bounds, and extrapolates freely.
template <class = void>
void stabilise(Affine& step) {
  auto feedback = step.weights().leftCols(step.output_size());
  feedback /= std::max(1.0, spectral_radius(feedback));
}
PREDSTATE_PRECOMPILED(stabilise);

}  // namespace predstate::detail
