// Prints each baseline's error on each simulated system.
#include <algorithm>
#include <cstdio>
#include <limits>

#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/mapped.hpp"
#include "robots/kalman.hpp"

namespace ps = predstate;
namespace robots = predstate::robots;

namespace {

constexpr ps::Index steps = 200;

/// Observations and full states of several sequences, end to end.
ps::Examples record(const robots::System& system, ps::Index sequences, ps::Random& random) {
  const ps::Index columns = sequences * steps;
  ps::Examples log{ps::Matrix(system.observation_noise().size(), columns),
                   ps::Matrix(system.balance.size(), columns), ps::Vector::Ones(columns)};
  for (ps::Index first = 0; first < columns; first += steps) {
    const robots::Trajectory run = robots::simulate(system, steps, random);
    log.inputs.middleCols(first, steps) = run.observations;
    log.targets.middleCols(first, steps) = run.states;
  }
  return log;
}

/// Random-feature ridge regression from one observation to the state, at its best bandwidth.
double single_step_error(ps::Problem problem, ps::Examples test) {
  const ps::Matrix& inputs = problem.training.inputs;
  const ps::Vector scales = (inputs.colwise() - inputs.rowwise().mean()).rowwise().norm().cwiseInverse();
  for (ps::Examples* part : {&problem.training, &problem.validation, &test}) {
    part->inputs = scales.asDiagonal() * part->inputs;
  }
  double best = std::numeric_limits<double>::infinity();
  for (const double bandwidth : {0.5, 1.0, 2.0}) {
    const auto predictor = ps::Mapped{ps::RandomFourier{.bandwidth = bandwidth}, ps::Ridge{}}.fit(problem);
    best = std::min(best, robots::mean_distance(ps::applied(predictor, test.inputs), test.targets));
  }
  return best;
}

/// The error on each sequence of `test`.
ps::Vector kalman_errors(decltype(&robots::kalman_filter) estimator, const robots::System& system,
                         const ps::Examples& test) {
  ps::Vector errors(test.size() / steps);
  for (ps::Index i = 0; i < errors.size(); ++i) {
    const robots::Estimate estimate = estimator(system, test.inputs.middleCols(i * steps, steps));
    errors(i) = robots::mean_distance(estimate.mean, test.targets.middleCols(i * steps, steps));
  }
  return errors;
}

}  // namespace

int main() {
  std::puts("Mean Euclidean error of the full state; in brackets, that of the worst sequence.");
  std::printf("%-11s %9s %9s %14s %14s %14s %14s\n", "system", "mean norm", "one step", "KF", "KS", "EKF",
              "iEKS");
  for (const std::string& name : robots::system_names()) {
    const robots::System system = robots::find_system(name);
    ps::Random random(1);
    const ps::Examples test = record(system, 100, random);
    const ps::Problem problem{.training = record(system, 200, random),
                              .validation = record(system, 50, random)};
    std::printf("%-11s %9.3f %9.3f", name.c_str(), test.targets.colwise().norm().mean(),
                single_step_error(problem, test));
    for (const auto estimator : {robots::kalman_filter, robots::kalman_smoother,
                                 robots::extended_kalman_filter, robots::iterated_kalman_smoother}) {
      const ps::Vector errors = kalman_errors(estimator, system, test);
      std::printf(" %7.3f (%.2f)", errors.mean(), errors.maxCoeff());
    }
    std::puts("");
  }
}
