#include "robots/systems.hpp"

#include <Eigen/Cholesky>
#include <array>
#include <numbers>

#include "predstate/core/error.hpp"
#include "robots/models.hpp"

namespace predstate::robots {
namespace {

struct Entry {
  std::string_view name;
  System (*make)();
};

constexpr std::size_t robot_count = 4;
constexpr std::array<Entry, 7> catalogue{{{"cartpole", cartpole},
                                          {"bicycle", bicycle},
                                          {"helicopter", helicopter},
                                          {"swimmer", [] { return swimmer({}); }},
                                          {"oscillator", oscillator},
                                          {"tracker", tracker},
                                          {"pendulum", pendulum}}};

Vector draw_noise(Vector deviations, bool uniform, Random& random) {
  for (double& value : deviations) {
    value *= uniform ? std::numbers::sqrt3 * random.uniform(-1, 1) : random.normal();
  }
  return deviations;
}

Vector stack(const Vector& top, const Vector& bottom) {
  Vector both(top.size() + bottom.size());
  both.head(top.size()) = top;
  both.tail(bottom.size()) = bottom;
  return both;
}

}  // namespace

std::vector<std::string> System::observation_names() const {
  std::vector<std::string> names = sensor_names;
  names.insert(names.end(), control_names.begin(), control_names.end());
  return names;
}

std::vector<std::string> System::label_names() const {
  std::vector<std::string> names;
  names.reserve(label_rows.size());
  for (const Index row : label_rows) {
    names.push_back(state_names[row]);
  }
  return names;
}

Matrix System::labels(Input states) const {
  require(states.rows() == balance.size(), name, " has ", balance.size(), " states, not ", states.rows());
  return states(label_rows, Eigen::seqN(0, states.cols()));
}

Vector System::observe(const Vector& state) const { return stack(sense(state), policy(state)); }

Vector System::observation_noise() const { return stack(sensor_noise, exploration_noise); }

std::vector<std::string> system_names() {
  std::vector<std::string> names;
  names.reserve(catalogue.size());
  for (const Entry& entry : catalogue) {
    names.emplace_back(entry.name);
  }
  return names;
}

std::vector<std::string> robot_names() {
  std::vector<std::string> names = system_names();
  names.resize(robot_count);
  return names;
}

System find_system(std::string_view name) {
  std::string choices;
  for (const Entry& entry : catalogue) {
    if (entry.name == name) {
      System system = entry.make();
      system.name = name;
      return system;
    }
    choices.append(choices.empty() ? "" : ", ").append(entry.name);
  }
  fail("there is no system named '", name, "'; the systems are ", choices);
}

Trajectory simulate(const System& system, Index steps, Random& random) {
  require(steps > 0, "a trajectory needs at least one step, not ", steps);
  const Vector observation_noise = system.observation_noise();
  const Matrix start_root = system.start_covariance.llt().matrixL();
  Vector state = system.balance + start_root.lazyProduct(random.normal(system.balance.size(), 1));

  Trajectory trajectory{Matrix(observation_noise.size(), steps), Matrix(state.size(), steps)};
  for (Index t = 0; t < steps; ++t) {
    const Vector observation = system.observe(state) + draw_noise(observation_noise, false, random);
    trajectory.states.col(t) = state;
    trajectory.observations.col(t) = observation;
    state = system.step(state, observation.tail(system.exploration_noise.size()),
                        draw_noise(system.disturbance_noise, system.uniform_disturbance, random));
  }
  trajectory.labels = system.labels(trajectory.states);
  return trajectory;
}

double mean_distance(Input estimates, Input truth) {
  require(truth.cols() > 0 && estimates.rows() == truth.rows() && estimates.cols() == truth.cols(),
          "cannot compare ", estimates.rows(), " by ", estimates.cols(), " estimates with ", truth.rows(),
          " by ", truth.cols(), " true values");
  return (estimates - truth).colwise().norm().mean();
}

}  // namespace predstate::robots
