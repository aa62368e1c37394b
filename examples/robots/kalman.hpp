#pragma once

#include <vector>

#include "robots/systems.hpp"

// Estimators that know a system's true model, noise, policy and start distribution. `observations` is laid
// out as `simulate` gives it, and each NaN in it is skipped by itself. Controls serve twice: as inputs of the
// step, and as readings of the state through the policy.
namespace predstate::robots {

/// The full state at each step; `System::labels(mean)` picks the labels.
struct Estimate {
  Matrix mean;
  std::vector<Matrix> covariances;
};

/// Linearised at the balance point. On a linear system, the exact posterior given steps 0 to t.
Estimate kalman_filter(const System& system, Input observations);

/// Column t is the state at step t + `ahead` given steps 0 to t, linearised at the balance point.
Estimate kalman_forecast(const System& system, Input observations, Index ahead);

/// Rauch-Tung-Striebel, linearised at the balance point. On a linear system, the exact posterior.
Estimate kalman_smoother(const System& system, Input observations);

/// Relinearises the sensors twice at each step, which matters most at the first.
Estimate extended_kalman_filter(const System& system, Input observations);

/// Smooths the extended filter's result, then relinearises along the smoothed path until it stops moving.
Estimate iterated_kalman_smoother(const System& system, Input observations);

}  // namespace predstate::robots
