#include "robots/control.hpp"

#include <Eigen/Cholesky>

#include "robots/linearise.hpp"

namespace predstate::robots {
namespace {

/// Many times the slowest time constant of any stable system here.
constexpr Index settling_steps = 2000;

}  // namespace

std::function<Vector(const Vector&)> regulator(const System& system, const Vector& trim,
                                               const Vector& state_scales, const Vector& control_scales) {
  const Vector calm = Vector::Zero(system.disturbance_noise.size());
  const Matrix drift = linearise_step(system, system.balance, trim).slope;
  const Matrix drive =
      jacobian([&](const Vector& controls) { return system.step(system.balance, controls, calm); }, trim);
  const Matrix state_cost = independent(state_scales.cwiseInverse());
  const Matrix control_cost = independent(control_scales.cwiseInverse());

  Matrix cost_to_go = state_cost;
  Matrix gain;
  for (Index step = 0; step < settling_steps; ++step) {
    const Matrix curvature = control_cost + congruence(drive.transpose(), cost_to_go);
    gain = curvature.llt().solve(Matrix(drive.transpose() * cost_to_go * drift));
    cost_to_go = state_cost + congruence(gain.transpose(), control_cost) +
                 congruence(Matrix(drift - drive * gain).transpose(), cost_to_go);
  }
  return [gain, trim, balance = system.balance](const Vector& state) -> Vector {
    return trim - gain * (state - balance);
  };
}

Matrix covariance_after(const System& system, const Vector& deviations, Index steps) {
  const LinearStep loop = linearise_closed_loop(system, system.balance);
  Gaussian state{system.balance, independent(deviations)};
  for (Index step = 0; step < steps; ++step) {
    state = loop.advance(state);
  }
  return state.covariance;
}

Matrix stationary_covariance(const System& system) {
  return covariance_after(system, Vector::Zero(system.balance.size()), settling_steps);
}

}  // namespace predstate::robots
