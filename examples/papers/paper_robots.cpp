// Table 1 and Figure 3 of the SMACH paper, on this project's simulators of its four robots.
//
//     paper_robots [--plot FILE] [--full] [--no-fit] [--no-smach]

#include <iostream>

#include "papers/scope.hpp"
#include "predstate/automatic/fit.hpp"
#include "predstate/core/dataset.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/smach/smach.hpp"
#include "robots/kalman.hpp"

namespace ps = predstate;
namespace robots = predstate::robots;
using ps::Index;
using ps::missing;
using ps::papers::Results;
using ps::papers::Scope;

namespace {

/// One robot's logs, labelled with its full state or only with the part that is not latent.
class Task {
 public:
  Task(const std::string& name, bool latent, const Scope& scope)
      : system_(robots::find_system(name)), latent_(latent), scope_(scope) {
    std::cerr << name << (latent ? ", with latent states\n" : "\n");
    constexpr Index steps = 200;
    ps::Random random(1);
    for (Index i = 0; i < (scope.full ? 1100 : 300); ++i) {
      const robots::Trajectory run = robots::simulate(system_, steps, random);
      (i < 100 ? test_ : training_).add(run.observations, labels(run.states));
    }
  }

  [[nodiscard]] double baseline_error(decltype(&robots::kalman_filter) estimator) const {
    return error([&](const ps::Matrix& seen) { return labels(estimator(system_, seen).mean); });
  }

  [[nodiscard]] double smach_error(Index horizon, ps::Form form) const {
    if (scope_.skips_smach) {
      return missing;
    }
    const ps::KernelRidge learner({.centres = scope_.full ? 1000 : 256});
    const ps::Psim psim{learner, ps::Identity(), {.horizon = horizon, .rounds = 10, .form = form}};
    return model_error(ps::Smach{psim, learner, {.form = form, .causal = false}}.fit(training_));
  }

  [[nodiscard]] double fit_error() const {
    return scope_.skips_fit ? missing : model_error(ps::fit(training_));
  }

 private:
  [[nodiscard]] ps::Matrix labels(const ps::Matrix& states) const {
    return latent_ ? system_.labels(states) : states;
  }

  [[nodiscard]] double error(const std::function<ps::Matrix(const ps::Matrix&)>& estimate) const {
    double sum = 0;
    for (Index i = 0; i < test_.size(); ++i) {
      sum += robots::mean_distance(estimate(test_[i].observations), test_[i].labels);
    }
    return sum / static_cast<double>(test_.size());
  }

  template <ps::Estimator Core>
  [[nodiscard]] double model_error(const ps::BasicModel<Core>& model) const {
    return error([&](const ps::Matrix& seen) { return model.estimate(seen).values; });
  }

  robots::System system_;
  bool latent_;
  Scope scope_;
  ps::Dataset<ps::Values> training_;
  ps::Dataset<ps::Values> test_;
};

void print_table(const Scope& scope) {
  Results table{"Table 1: mean distance from the full state",
                "robot",
                {"KF", "EKF", "KS", "iEKS", "SMACH-0", "improved", "fit"}};
  for (const std::string& name : robots::robot_names()) {
    const Task task(name, false, scope);
    table.methods.push_back(
        {name,
         {task.baseline_error(robots::kalman_filter), task.baseline_error(robots::extended_kalman_filter),
          task.baseline_error(robots::kalman_smoother), task.baseline_error(robots::iterated_kalman_smoother),
          task.smach_error(0, ps::Form::paper), task.smach_error(0, ps::Form::improved), task.fit_error()}});
  }
  ps::papers::print(table);
  ps::papers::print({"The paper's Table 1, with other sensors and noise",
                     "robot",
                     {"KF", "EKF", "KS", "iEKS", "SMACH-0"},
                     {{"cartpole", {12.80, 2.14, 4.13, 2.02, 0.29}},
                      {"bicycle", {0.093, 0.068, 0.091, 0.067, 0.065}},
                      {"helicopter", {missing, 2.49, missing, 2.19, 2.17}},
                      {"swimmer", {missing, 1.90, missing, 1.72, 0.69}}}});
}

Results against_horizon(const std::string& name, const Scope& scope) {
  const Task task(name, true, scope);
  Results panel{"Figure 3, " + name + ": mean distance", "k", {}, {{"SMACH-k"}, {"improved"}}};
  for (Index k = 0; k <= (scope.full ? 6 : 3); ++k) {
    panel.columns.push_back(std::to_string(k));
    panel.methods[0].values.push_back(task.smach_error(k, ps::Form::paper));
    panel.methods[1].values.push_back(task.smach_error(k, ps::Form::improved));
  }
  const auto add_level = [&](const char* method, double error) {
    panel.methods.push_back({method, std::vector(panel.columns.size(), error)});
  };
  add_level("EKF", task.baseline_error(robots::extended_kalman_filter));
  add_level("iEKS", task.baseline_error(robots::iterated_kalman_smoother));
  return panel;
}

}  // namespace

int main(int count, char** words) {
  Scope scope;
  const auto experiment = [&](const std::string& folder) {
    ps::require(folder.empty(), "the robots are simulated, so there is no folder to read");
    print_table(scope);
    std::vector<Results> panels;
    for (const std::string& name : scope.skips_smach ? std::vector<std::string>() : robots::robot_names()) {
      panels.push_back(against_horizon(name, scope));
    }
    return panels;
  };
  return ps::papers::run(count, words, "paper_robots", experiment, scope.switches());
}
