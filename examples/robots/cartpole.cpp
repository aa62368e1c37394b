// Barto, Sutton and Anderson (1983).
#include <algorithm>
#include <cmath>

#include "robots/control.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

constexpr double cartpole_seconds = 0.02;

/// Disturbances: a force on the cart, and an angular acceleration of the pole.
Vector step_cartpole(const Vector& state, const Vector& controls, const Vector& disturbance) {
  constexpr double gravity = 9.8;
  constexpr double pole_mass = 0.1;
  constexpr double mass = 1 + pole_mass;
  constexpr double half_length = 0.5;

  const double sine = std::sin(state(2));
  const double cosine = std::cos(state(2));
  const double rate = state(3);
  const double force = std::clamp(controls(0), -10.0, 10.0) + disturbance(0);
  const double push = (force + pole_mass * half_length * rate * rate * sine) / mass;
  const double inertia = half_length * (4.0 / 3 - pole_mass * cosine * cosine / mass);
  const double swing = (gravity * sine - cosine * push) / inertia + disturbance(1);
  const double acceleration = push - pole_mass * half_length * swing * cosine / mass;
  return state + cartpole_seconds * Vector{{state(1), acceleration, rate, swing}};
}

/// The cart's position, and the pole's tip as seen from a point 2 m above the middle of the track.
Vector sense_cartpole(const Vector& state) {
  const double across = state(0) + std::sin(state(2));
  const double below = 2 - std::cos(state(2));
  return Vector{{state(0), std::atan2(across, below), std::hypot(across, below)}};
}

}  // namespace

System cartpole() {
  System system{.seconds_per_step = cartpole_seconds,
                .state_names = {"position", "speed", "angle", "angle_rate"},
                .sensor_names = {"position_sensor", "tip_bearing", "tip_range"},
                .control_names = {"force"},
                .label_rows = {0, 2},
                .direct_sensor = DirectSensor{.observation_row = 0, .label_row = 0},
                .step = step_cartpole,
                .sense = sense_cartpole,
                .disturbance_noise = Vector{{3.0, 3.0}},
                .sensor_noise = Vector{{0.2, 0.05, 0.05}},
                .exploration_noise = Vector{{4.0}},
                .balance = Vector::Zero(4)};
  system.policy = regulator(system, Vector::Zero(1), Vector{{2.0, 2.0, 0.5, 2.0}}, Vector{{1.0}});
  system.start_covariance = stationary_covariance(system);
  return system;
}

}  // namespace predstate::robots
