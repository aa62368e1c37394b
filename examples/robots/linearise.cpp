#include "robots/linearise.hpp"

namespace predstate::robots {

Gaussian LinearStep::advance(const Gaussian& state) const {
  return {value + slope * (state.mean - point), congruence(slope, state.covariance) + noise_covariance};
}

Matrix jacobian(const std::function<Vector(const Vector&)>& function, const Vector& point) {
  constexpr double nudge = 0x1p-13;
  Matrix slopes;
  Vector moved = point;
  for (Index i = 0; i < point.size(); ++i) {
    moved(i) = point(i) + nudge;
    const Vector above = function(moved);
    moved(i) = point(i) - nudge;
    slopes.resize(above.size(), point.size());
    slopes.col(i) = (above - function(moved)) / (2 * nudge);
    moved(i) = point(i);
  }
  return slopes;
}

LinearStep linearise_step(const System& system, const Vector& point, const Vector& controls) {
  const Vector calm = Vector::Zero(system.disturbance_noise.size());
  const bool guessing = controls.hasNaN();
  const auto controls_at = [&](const Vector& state) -> Vector {
    return guessing ? Vector(controls.array().isNaN().select(system.policy(state), controls)) : controls;
  };
  const auto of_state = [&](const Vector& state) { return system.step(state, controls_at(state), calm); };
  const Vector applied = controls_at(point);
  const auto of_disturbance = [&](const Vector& push) { return system.step(point, applied, push); };

  Matrix noise = congruence(jacobian(of_disturbance, calm), independent(system.disturbance_noise));
  if (guessing) {
    const auto of_controls = [&](const Vector& command) { return system.step(point, command, calm); };
    const Vector unknown = controls.array().isNaN().select(system.exploration_noise, 0.0);
    noise += congruence(jacobian(of_controls, applied), independent(unknown));
  }
  return {point, of_state(point), jacobian(of_state, point), noise};
}

LinearStep linearise_closed_loop(const System& system, const Vector& point) {
  return linearise_step(system, point, Vector::Constant(system.exploration_noise.size(), missing));
}

Matrix congruence(const Matrix& outer, const Matrix& covariance) {
  const Matrix half = outer * covariance;
  const Matrix whole = half * outer.transpose();
  return (whole + whole.transpose()) / 2;
}

Matrix independent(const Vector& deviations) { return deviations.cwiseAbs2().asDiagonal(); }

}  // namespace predstate::robots
