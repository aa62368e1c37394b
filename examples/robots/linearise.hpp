#pragma once

#include <functional>

#include "robots/systems.hpp"

namespace predstate::robots {

struct Gaussian {
  Vector mean;
  Matrix covariance;
};

/// One step to first order: next = value + slope * (state - point) + noise.
struct LinearStep {
  Vector point;
  Vector value;
  Matrix slope;
  Matrix noise_covariance;

  [[nodiscard]] Gaussian advance(const Gaussian& state) const;
};

/// By central differences.
Matrix jacobian(const std::function<Vector(const Vector&)>& function, const Vector& point);

/// The policy and its exploration noise stand in for each control that is NaN.
LinearStep linearise_step(const System& system, const Vector& point, const Vector& controls);

/// The step when no control is known.
LinearStep linearise_closed_loop(const System& system, const Vector& point);

/// outer * covariance * outer', exactly symmetric.
Matrix congruence(const Matrix& outer, const Matrix& covariance);

/// The covariance of independent channels.
Matrix independent(const Vector& deviations);

}  // namespace predstate::robots
