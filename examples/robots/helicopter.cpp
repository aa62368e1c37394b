// Hovering, after Abbeel, Ganapathi and Ng (2005). Axes: x forward, y right, z down.
#include <Eigen/Geometry>
#include <cmath>

#include "robots/control.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;

constexpr double helicopter_seconds = 0.1;
constexpr double hover_gravity = 9.81;
constexpr double side_thrust = 0.54;
constexpr double lift_gain = 42.15;

/// Where each part of the state starts. Velocity is in world axes; attitude is a rotation vector.
struct Rows {
  static constexpr Index position = 0, velocity = 3, rates = 6, attitude = 9, gusts = 12, count = 18;
};

Quaterniond rotation_by(const Vector3d& vector) {
  return Quaterniond(Eigen::AngleAxisd(vector.norm(), vector.normalized()));
}

/// Disturbances: the fresh part of each gust.
Vector step_helicopter(const Vector& state, const Vector& controls, const Vector& disturbance) {
  constexpr int substeps = 10;
  constexpr double seconds = helicopter_seconds / substeps;
  const Vector3d drag(0.18, 0.43, 0.49);
  const Vector3d spin_drag(12.78, 10.12, 8.16);

  const Vector sticks = controls.cwiseMax(-2).cwiseMin(2);
  const Vector gusts = 0.8 * state.tail(6) + 0.2 * disturbance;
  const Vector3d thrust = Vector3d(0, -side_thrust, -lift_gain * sticks(3)) + gusts.head<3>();
  const Vector3d torque = Vector3d(33.04, -33.32, 70.54).cwiseProduct(sticks.head<3>()) + gusts.tail<3>();

  Vector3d position = state.segment<3>(Rows::position);
  Vector3d velocity = state.segment<3>(Rows::velocity);
  Vector3d rates = state.segment<3>(Rows::rates);
  Quaterniond attitude = rotation_by(state.segment<3>(Rows::attitude));
  for (int substep = 0; substep < substeps; ++substep) {
    const Vector3d body_acceleration = thrust - drag.cwiseProduct(attitude.conjugate() * velocity);
    position += seconds * velocity;
    velocity += seconds * (attitude * body_acceleration + Vector3d(0, 0, hover_gravity));
    attitude *= rotation_by(seconds * rates);
    rates += seconds * (torque - spin_drag.cwiseProduct(rates));
  }
  const Eigen::AngleAxisd turn(attitude);
  Vector next(Rows::count);
  next << position, velocity, rates, turn.angle() * turn.axis(), gusts;
  return next;
}

/// Ranges to three beacons, and the directions of down and north in body axes.
Vector sense_helicopter(const Vector& state) {
  const Vector3d position = state.segment<3>(Rows::position);
  const Quaterniond to_body = rotation_by(state.segment<3>(Rows::attitude)).conjugate();
  const Vector3d down = to_body * Vector3d(0, 0, 1);
  const Vector3d north = to_body * Vector3d(1, 0, 0);
  const auto range = [&](double x, double y) { return (position - Vector3d(x, y, 4)).norm(); };
  return Vector{{range(6, 0), range(-3, 5), range(-3, -5), down.x(), down.y(), north.x(), north.y()}};
}

}  // namespace

System helicopter() {
  System system{.seconds_per_step = helicopter_seconds,
                .state_names = {"x", "y", "z", "speed_x", "speed_y", "speed_z", "roll_rate", "pitch_rate",
                                "yaw_rate", "roll", "pitch", "yaw", "gust_x", "gust_y", "gust_z", "gust_roll",
                                "gust_pitch", "gust_yaw"},
                .sensor_names = {"range_1", "range_2", "range_3", "down_x", "down_y", "north_x", "north_y"},
                .control_names = {"aileron", "elevator", "rudder", "collective"},
                .label_rows = {0, 1, 2, 9, 10, 11},
                .step = step_helicopter,
                .sense = sense_helicopter,
                .disturbance_noise = Vector{{0.1941, 0.2975, 0.6058, 0.1508, 0.2492, 0.0734}},
                .sensor_noise = Vector{{0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 0.05}},
                .exploration_noise = Vector{{0.2, 0.2, 0.1, 0.05}},
                .balance = Vector::Zero(Rows::count)};

  // It hovers with a slight roll, against the tail rotor's side thrust.
  const double roll = std::asin(side_thrust / hover_gravity);
  system.balance(Rows::attitude) = roll;
  const Vector trim{{0.0, 0.0, 0.0, hover_gravity * std::cos(roll) / lift_gain}};
  system.policy = regulator(system, trim, Vector::Ones(Rows::count), Vector::Constant(4, 0.05));
  system.start_covariance = stationary_covariance(system);
  return system;
}

}  // namespace predstate::robots
