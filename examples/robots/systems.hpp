#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predstate/core/matrix.hpp"
#include "predstate/core/random.hpp"

namespace predstate::robots {

/// A sensor that reads one label plus noise: the raw estimate that a smoother has to beat.
struct DirectSensor {
  Index observation_row;
  Index label_row;
};

/// A simulated system. An observation is the sensors' readings above the controls:
///
///     readings[t]  = sense(state[t]) + noise
///     controls[t]  = policy(state[t]) + noise
///     state[t + 1] = step(state[t], controls[t], noise)
///
/// All noise is white, with independent channels; the `*_noise` members are standard deviations.
struct System {
  std::string name;
  double seconds_per_step = 1;
  std::vector<std::string> state_names;
  std::vector<std::string> sensor_names;
  std::vector<std::string> control_names;
  /// The rows of the state that are labels when the rest is latent.
  std::vector<Index> label_rows;
  std::optional<DirectSensor> direct_sensor;

  /// Controls are commands: `step` applies the actuators' limits.
  std::function<Vector(const Vector& state, const Vector& controls, const Vector& disturbance)> step;
  std::function<Vector(const Vector& state)> sense;
  std::function<Vector(const Vector& state)> policy = [](const Vector&) { return Vector(); };

  Vector disturbance_noise;
  Vector sensor_noise;
  Vector exploration_noise;
  /// Otherwise disturbances are normal, as all other noise is.
  bool uniform_disturbance = false;

  /// The state at rest, and the mean of the first state, which is normal.
  Vector balance;
  Matrix start_covariance;

  [[nodiscard]] std::vector<std::string> observation_names() const;
  [[nodiscard]] std::vector<std::string> label_names() const;
  /// The label rows of `states`.
  [[nodiscard]] Matrix labels(Input states) const;
  /// The mean of an observation, and its standard deviations.
  [[nodiscard]] Vector observe(const Vector& state) const;
  [[nodiscard]] Vector observation_noise() const;
};

/// One column a step.
struct Trajectory {
  Matrix observations;
  Matrix states;
  Matrix labels;
};

/// cartpole, bicycle, helicopter and swimmer.
std::vector<std::string> robot_names();

/// The robots, then oscillator and tracker, which are linear and Gaussian, then pendulum.
std::vector<std::string> system_names();

/// Throws an `Error` that lists the names if `name` is not among them.
System find_system(std::string_view name);

Trajectory simulate(const System& system, Index steps, Random& random);

/// The mean over columns of the Euclidean norm of the difference.
double mean_distance(Input estimates, Input truth);

}  // namespace predstate::robots
