// Small systems without controls.
#include <cmath>

#include "robots/control.hpp"
#include "robots/linearise.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

/// Two positions above their speeds, with a noisy sensor of each position. The acceleration, which is held
/// through a step, is `feedback` times the state plus the disturbance.
System two_axes(double seconds, const Matrix& feedback, double disturbance_noise, double sensor_noise) {
  const auto step = [seconds, feedback](const Vector& state, const Vector&, const Vector& disturbance) {
    const Vector acceleration = feedback * state + disturbance;
    Vector next = state;
    next.head(2) += seconds * (state.tail(2) + seconds / 2 * acceleration);
    next.tail(2) += seconds * acceleration;
    return next;
  };
  return {.seconds_per_step = seconds,
          .state_names = {"x", "y", "speed_x", "speed_y"},
          .sensor_names = {"x_sensor", "y_sensor"},
          .label_rows = {0, 1},
          .direct_sensor = DirectSensor{.observation_row = 0, .label_row = 0},
          .step = step,
          .sense = [](const Vector& state) -> Vector { return state.head(2); },
          .disturbance_noise = Vector::Constant(2, disturbance_noise),
          .sensor_noise = Vector::Constant(2, sensor_noise),
          .balance = Vector::Zero(4)};
}

constexpr double pendulum_seconds = 0.05;

/// Semi-implicit Euler. A weak spring in the pivot keeps the angle from winding up in a long run.
Vector step_pendulum(const Vector& state, const Vector& /*controls*/, const Vector& disturbance) {
  const double restoring = 9.81 * std::sin(state(0)) + 2.5 * state(0) + 0.5 * state(1);
  const double rate = state(1) + pendulum_seconds * (disturbance(0) - restoring);
  return Vector{{state(0) + pendulum_seconds * rate, rate}};
}

}  // namespace

System oscillator() {
  const Matrix springs_and_dampers{{-4, 2, -1, 0}, {2, -6, 0, -1}};
  System system = two_axes(0.1, springs_and_dampers, 6, 0.5);
  system.start_covariance = stationary_covariance(system);
  return system;
}

System tracker() {
  System system = two_axes(0.1, Matrix::Zero(2, 4), 1, 0.5);
  system.start_covariance = independent(Vector{{5.0, 5.0, 1.0, 1.0}});
  return system;
}

System pendulum() {
  return {.seconds_per_step = pendulum_seconds,
          .state_names = {"angle", "angle_rate"},
          .sensor_names = {"bob_x", "bob_y"},
          .label_rows = {0},
          .step = step_pendulum,
          .sense = [](const Vector& state) { return Vector{{std::sin(state(0)), -std::cos(state(0))}}; },
          .disturbance_noise = Vector{{9.0}},
          .sensor_noise = Vector{{0.3, 0.1}},
          .balance = Vector::Zero(2),
          .start_covariance = independent(Vector{{0.6, 2.0}})};
}

}  // namespace predstate::robots
