// Ernst, Geurts and Wehenkel (2005).
#include <algorithm>
#include <cmath>
#include <numbers>

#include "robots/control.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

constexpr double bicycle_seconds = 0.01;
constexpr double riding_speed = 10 / 3.6;
constexpr double wheelbase = 1.11;

/// Disturbances: a shift of the rider, and a torque on the handlebar.
Vector step_bicycle(const Vector& state, const Vector& controls, const Vector& disturbance) {
  constexpr double gravity = 9.82;
  constexpr double height = 0.94;
  constexpr double centre_to_rear = wheelbase - 0.66;
  constexpr double radius = 0.34;
  constexpr double tyre_mass = 1.7;
  constexpr double mass = 75;
  constexpr double inertia = 13.0 / 3 * 15 * height * height + 60 * (height + 0.3) * (height + 0.3);
  constexpr double tyre_inertia = tyre_mass * radius * radius;
  constexpr double tyre_momentum = tyre_inertia * riding_speed / radius;
  constexpr double steering_stop = 80 * std::numbers::pi / 180;

  const double lean_rate = state(1);
  const double steer_rate = state(3);
  const double torque = std::clamp(controls(0), -2.0, 2.0) + disturbance(1);
  const double shift = std::clamp(controls(1), -0.02, 0.02) + disturbance(0);
  const double tilt = state(0) + std::atan(shift) / height;

  // Signed curvatures of the paths of the wheels and of the centre of mass.
  const double front = std::sin(state(2)) / wheelbase;
  const double rear = std::tan(state(2)) / wheelbase;
  const double centre = rear / std::hypot(1.0, centre_to_rear * rear);
  const double centrifugal =
      riding_speed * riding_speed * (tyre_mass * radius * (front + rear) + mass * height * centre);
  const double righting = std::cos(tilt) * (tyre_momentum * steer_rate + centrifugal);
  const double leaning = (mass * height * gravity * std::sin(tilt) - righting) / inertia;
  const double steering = (torque - 1.5 * tyre_momentum * lean_rate) / (0.5 * tyre_inertia);

  Vector next =
      state + bicycle_seconds * Vector{{lean_rate, leaning, steer_rate, steering, riding_speed * rear}};
  if (std::abs(next(2)) > steering_stop) {
    next(2) = std::copysign(steering_stop, next(2));
    next(3) = 0;
  }
  return next;
}

Vector sense_bicycle(const Vector& state) {
  const double yaw_rate = riding_speed * std::tan(state(2)) / wheelbase;
  return Vector{
      {std::sin(state(0)), 0.4 * std::tanh(yaw_rate / 0.4), std::cos(state(4)), std::sin(state(4))}};
}

}  // namespace

System bicycle() {
  System system{.seconds_per_step = bicycle_seconds,
                .state_names = {"lean", "lean_rate", "steer", "steer_rate", "heading"},
                .sensor_names = {"inclinometer", "yaw_gyro", "compass_x", "compass_y"},
                .control_names = {"torque", "shift"},
                .label_rows = {0, 2, 4},
                .step = step_bicycle,
                .sense = sense_bicycle,
                .disturbance_noise = Vector{{0.02, 1.5}} / std::numbers::sqrt3,
                .sensor_noise = Vector{{0.02, 0.05, 0.05, 0.05}},
                .exploration_noise = Vector{{1.0, 0.01}},
                .uniform_disturbance = true,
                .balance = Vector::Zero(5)};
  system.policy =
      regulator(system, Vector::Zero(2), Vector{{0.2, 1.0, 1.0, 5.0, 10.0}}, Vector{{0.5, 0.005}});
  system.start_covariance = stationary_covariance(system);
  return system;
}

}  // namespace predstate::robots
