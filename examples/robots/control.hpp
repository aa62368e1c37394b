#pragma once

#include <functional>

#include "robots/systems.hpp"

namespace predstate::robots {

/// The linear-quadratic regulator about the balance point, which the controls `trim` hold.
/// A state or control costs the square of its offset over its scale.
std::function<Vector(const Vector&)> regulator(const System& system, const Vector& trim,
                                               const Vector& state_scales, const Vector& control_scales);

/// The covariance of the linearised closed loop `steps` steps after it had independent `deviations`.
Matrix covariance_after(const System& system, const Vector& deviations, Index steps);

/// The covariance at which a stable linearised closed loop settles.
Matrix stationary_covariance(const System& system);

}  // namespace predstate::robots
