#include "robots/kalman.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>

#include "support/catch.hpp"

namespace predstate::robots {
namespace {

/// A linear system whose control feeds back a state that no sensor reads.
System driven_oscillator() {
  System system = find_system("oscillator");
  system.step = [free = system.step](const Vector& state, const Vector& controls, const Vector& push) {
    return free(state, Vector(), push + Vector{{controls(0), 0.0}});
  };
  system.policy = [](const Vector& state) { return Vector{{-2 * state(2)}}; };
  system.exploration_noise = Vector{{3.0}};
  return system;
}

System linear_system(const std::string& name) {
  return name == "driven" ? driven_oscillator() : find_system(name);
}

Matrix observations_with_gaps(const System& system, Index steps) {
  Random random(1);
  Matrix observations = simulate(system, steps, random).observations;
  observations(0, 0) = missing;
  observations(observations.rows() - 1, 2) = missing;
  observations.col(4).setConstant(missing);
  return observations;
}

/// All states and all observations of a linear system, as linear maps of one standard normal vector.
class JointGaussian {
 public:
  JointGaussian(const System& system, Index steps) : size_(system.balance.size()) {
    const Index channels = system.observation_noise().size();
    const Index pushes = system.disturbance_noise.size();
    const Index sources = size_ + steps * (channels + pushes);
    const Matrix start_root = system.start_covariance.llt().matrixL();
    states_.resize(steps * size_, sources);
    observations_.resize(steps * channels, sources);
    for (Index source = 0; source < sources; ++source) {
      const Vector unit = Vector::Unit(sources, source);
      Vector state = start_root * unit.head(size_);
      for (Index t = 0; t < steps; ++t) {
        const Vector noise = unit.segment(size_ + t * (channels + pushes), channels + pushes);
        const Vector seen =
            system.observe(state) + system.observation_noise().cwiseProduct(noise.head(channels));
        states_.col(source).segment(t * size_, size_) = state;
        observations_.col(source).segment(t * channels, channels) = seen;
        state = system.step(state, seen.tail(system.exploration_noise.size()),
                            system.disturbance_noise.cwiseProduct(noise.tail(pushes)));
      }
    }
  }

  /// How far column `column` of `estimate` is from the posterior of the state at `step`.
  [[nodiscard]] double gap(const Estimate& estimate, Index column, Index step, const Matrix& given) const {
    std::vector<Index> known;
    for (Index i = 0; i < given.size(); ++i) {
      if (!std::isnan(given(i))) {
        known.push_back(i);
      }
    }
    const Matrix seen = observations_(known, Eigen::seqN(0, observations_.cols()));
    const Vector values = given.reshaped()(known);
    const Matrix state = states_.middleRows(step * size_, size_);
    const Matrix cross = seen * state.transpose();
    const Matrix weights = Matrix(seen * seen.transpose()).llt().solve(cross);
    const Vector mean = weights.transpose() * values;
    const Matrix covariance = state * state.transpose() - weights.transpose() * cross;
    return (estimate.mean.col(column) - mean).norm() + (estimate.covariances[column] - covariance).norm();
  }

 private:
  Index size_;
  Matrix states_;
  Matrix observations_;
};

TEST_CASE("the filter, forecast and smoother equal the dense posterior") {
  const std::string name = GENERATE("oscillator", "tracker", "driven");
  constexpr Index steps = 8;
  constexpr Index ahead = 3;
  const System system = linear_system(name);
  const Matrix observations = observations_with_gaps(system, steps);
  const JointGaussian joint(system, steps + ahead);

  const Estimate filtered = kalman_filter(system, observations);
  const Estimate forecast = kalman_forecast(system, observations, ahead);
  const Estimate smoothed = kalman_smoother(system, observations);
  for (Index t = 0; t < steps; ++t) {
    CAPTURE(name, t);
    CHECK(joint.gap(filtered, t, t, observations.leftCols(t + 1)) < 1e-8);
    CHECK(joint.gap(forecast, t, t + ahead, observations.leftCols(t + 1)) < 1e-8);
    CHECK(joint.gap(smoothed, t, t, observations) < 1e-8);
  }
}

TEST_CASE("on a linear system the extended estimators equal the linear ones") {
  const System system = linear_system(GENERATE("oscillator", "tracker", "driven"));
  const Matrix observations = observations_with_gaps(system, 200);
  CHECK(mean_distance(extended_kalman_filter(system, observations).mean,
                      kalman_filter(system, observations).mean) < 1e-10);
  CHECK(mean_distance(iterated_kalman_smoother(system, observations).mean,
                      kalman_smoother(system, observations).mean) < 1e-10);
}

/// The mean of squared errors over their predicted variances: 1 if the estimator's model is right.
double calibration(const Estimate& estimate, const Matrix& states) {
  double sum = 0;
  for (Index t = 0; t < states.cols(); ++t) {
    const Vector error = estimate.mean.col(t) - states.col(t);
    sum += error.cwiseAbs2().cwiseQuotient(estimate.covariances[t].diagonal()).mean();
  }
  return sum / static_cast<double>(states.cols());
}

TEST_CASE("the iterated smoother is calibrated and beats the other baselines on nonlinear systems") {
  const System system = find_system(GENERATE("cartpole", "bicycle", "helicopter", "swimmer", "pendulum"));
  CAPTURE(system.name);
  constexpr int sequences = 12;
  Random random(2);
  double extended_error = 0;
  double linear_error = 0;
  double iterated_error = 0;
  double calibration_sum = 0;
  for (int sequence = 0; sequence < sequences; ++sequence) {
    const Trajectory run = simulate(system, 200, random);
    const Estimate iterated = iterated_kalman_smoother(system, run.observations);
    extended_error += mean_distance(extended_kalman_filter(system, run.observations).mean, run.states);
    linear_error += mean_distance(kalman_smoother(system, run.observations).mean, run.states);
    iterated_error += mean_distance(iterated.mean, run.states);
    calibration_sum += calibration(iterated, run.states);
  }
  CHECK(iterated_error <= 0.8 * extended_error);
  CHECK(iterated_error < linear_error);
  CHECK(calibration_sum / sequences == Approx(1).margin(0.2));
}

TEST_CASE("the estimators refuse observations that they cannot use") {
  const System system = find_system("oscillator");
  CHECK_THROWS_WITH(kalman_filter(system, Matrix::Zero(3, 5)), mentions("has 2 rows, not 3"));
  CHECK_THROWS_WITH(kalman_smoother(system, Matrix(2, 0)), mentions("no observations"));
  CHECK_THROWS_WITH(kalman_forecast(system, Matrix::Zero(2, 5), -1), mentions("-1 steps"));
  const Matrix infinite = Matrix::Constant(2, 5, std::numeric_limits<double>::infinity());
  CHECK_THROWS_WITH(iterated_kalman_smoother(system, infinite), mentions("infinite"));
}

}  // namespace
}  // namespace predstate::robots
