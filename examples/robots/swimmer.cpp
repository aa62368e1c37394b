// Tassa, Erez and Smart (2008): three rods of unit mass and length, from tail to head. The state is the
// pose (centre of mass, three link angles) above its rate of change.
#include <Eigen/LU>
#include <cmath>

#include "robots/control.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector2d;
using Eigen::Vector3d;
using SwimmerState = Eigen::Matrix<double, 10, 1>;
/// One plane vector for each link.
using LinkVectors = Eigen::Matrix<double, 2, 3>;

constexpr double swimmer_seconds = 0.03;

/// The middle of link i is the centre of mass plus the sum over j of arms(i, j) times link j's direction.
Matrix3d link_arms() { return Matrix3d{{-2, -3, -1}, {1, 0, -1}, {1, 3, 2}} / 6; }

LinkVectors link_directions(const Vector3d& angles) {
  LinkVectors directions;
  for (Index link = 0; link < 3; ++link) {
    directions.col(link) = Vector2d(std::cos(angles(link)), std::sin(angles(link)));
  }
  return directions;
}

/// Lagrange's equations, with `load` as outside forces on the five coordinates of the pose.
SwimmerState swimmer_rates(const SwimmerState& state, const Vector& load, Drag drag) {
  constexpr double rod_inertia = 1.0 / 12;
  const Matrix3d arms = link_arms();
  const Vector3d spin = state.tail<3>();
  const LinkVectors along = link_directions(state.segment<3>(2));
  const LinkVectors across = Eigen::Matrix2d{{0, -1}, {1, 0}} * along;

  Vector2d force = load.head<2>();
  Vector3d torque = load.tail<3>() - drag.across * rod_inertia * spin;
  for (Index link = 0; link < 3; ++link) {
    const Vector3d arm = arms.row(link);
    const Vector2d velocity = state.segment<2>(5) + across * arm.cwiseProduct(spin);
    const Vector2d resistance = -drag.across * velocity.dot(across.col(link)) * across.col(link) -
                                drag.along * velocity.dot(along.col(link)) * along.col(link);
    force += resistance;
    torque += arm.cwiseProduct(across.transpose() * resistance);
  }

  const Matrix3d coupling = arms.transpose() * arms;
  const Matrix3d inertia =
      coupling.cwiseProduct(along.transpose() * along) + rod_inertia * Matrix3d::Identity();
  torque += coupling.cwiseProduct(across.transpose() * along) * spin.cwiseAbs2();
  SwimmerState rates;
  rates << state.tail<5>(), force / 3, inertia.inverse() * torque;
  return rates;
}

/// Disturbances: eddies, as a force on the centre of mass and a torque on each link.
Vector step_swimmer(const SwimmerState& state, const Vector& controls, const Vector& disturbance, Drag drag) {
  const Vector joints = controls.cwiseMax(-2).cwiseMin(2);
  const Vector load = disturbance + Vector{{0.0, 0.0, -joints(0), joints(0) - joints(1), joints(1)}};
  const SwimmerState first = swimmer_rates(state, load, drag);
  const SwimmerState second = swimmer_rates(state + swimmer_seconds / 2 * first, load, drag);
  const SwimmerState third = swimmer_rates(state + swimmer_seconds / 2 * second, load, drag);
  const SwimmerState fourth = swimmer_rates(state + swimmer_seconds * third, load, drag);
  return state + swimmer_seconds / 6 * (first + 2 * second + 2 * third + fourth);
}

Vector2d joint_angles(const Vector& state) { return {state(3) - state(2), state(4) - state(3)}; }

/// Ranges from the nose to two beacons, a compass in the head, and the joints' encoders.
Vector sense_swimmer(const Vector& state) {
  const LinkVectors along = link_directions(state.segment<3>(2));
  const Vector2d nose = state.head<2>() + along * link_arms().row(2).transpose() + along.col(2) / 2;
  const Vector2d joints = joint_angles(state);
  return Vector{{(nose - Vector2d(8, 8)).norm(), (nose - Vector2d(8, -8)).norm(), along(0, 2), along(1, 2),
                 joints(0), joints(1)}};
}

/// Parks at the origin as a car would. A push at right angles to the joints' offset turns the exploration
/// noise into a stroke, forwards or backwards, and a bend steers.
Vector hold_station(const Vector& state) {
  const double heading = state.segment<3>(2).mean();
  const double effort = -std::tanh(state(0));
  const double bend = -std::tanh(effort * (heading + 0.3 * effort * state(1)));
  const Vector2d offset = joint_angles(state) - Vector2d(bend, bend);
  return 2 * (effort * Vector2d(offset(1), -offset(0)) - offset);
}

}  // namespace

System swimmer(Drag drag) {
  System system{
      .seconds_per_step = swimmer_seconds,
      .state_names = {"x", "y", "tail", "body", "head", "speed_x", "speed_y", "tail_rate", "body_rate",
                      "head_rate"},
      .sensor_names = {"range_1", "range_2", "compass_x", "compass_y", "rear_joint", "front_joint"},
      .control_names = {"rear_torque", "front_torque"},
      .label_rows = {0, 1, 2, 3, 4},
      .step = [drag](const Vector& state, const Vector& controls,
                     const Vector& disturbance) { return step_swimmer(state, controls, disturbance, drag); },
      .sense = sense_swimmer,
      .policy = hold_station,
      .disturbance_noise = Vector{{1.0, 1.0, 0.5, 0.5, 0.5}},
      .sensor_noise = Vector{{0.05, 0.05, 0.03, 0.03, 0.03, 0.03}},
      .exploration_noise = Vector{{1.5, 1.5}},
      .balance = Vector::Zero(10)};
  // The policy holds the pose only through its nonlinear terms, so the linearised loop never settles.
  Vector spread = Vector::Zero(10);
  spread.head(5) = Vector{{0.45, 0.5, 0.3, 0.3, 0.3}};
  system.start_covariance = covariance_after(system, spread, 100);
  return system;
}

}  // namespace predstate::robots
