#include "robots/kalman.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>

#include "predstate/core/error.hpp"
#include "robots/linearise.hpp"

namespace predstate::robots {
namespace {

/// Where to linearise at a step, given the filter's current mean.
using Anchor = std::function<Vector(Index step, const Vector& mean)>;

Anchor at_balance(const System& system) {
  return [&system](Index, const Vector&) { return system.balance; };
}

struct ForwardPass {
  std::vector<Gaussian> filtered;
  /// Element t leads from step t to step t + 1.
  std::vector<LinearStep> steps;
};

/// Channels are independent, so they can be taken in one at a time.
Gaussian condition(Gaussian state, const System& system, const Vector& point, const Vector& observation) {
  const Vector expected = system.observe(point);
  const Vector noise = system.observation_noise();
  const Matrix slopes = jacobian([&](const Vector& moved) { return system.observe(moved); }, point);
  for (Index channel = 0; channel < observation.size(); ++channel) {
    if (std::isnan(observation(channel))) {
      continue;
    }
    const Vector slope = slopes.row(channel);
    const Vector cross = state.covariance * slope;
    const double variance = slope.dot(cross) + noise(channel) * noise(channel);
    const double surprise = observation(channel) - expected(channel) - slope.dot(state.mean - point);
    state.mean += cross * (surprise / variance);
    state.covariance -= cross.lazyProduct(cross.transpose()) / variance;
  }
  return state;
}

/// Each observation is taken in `attempts` times, each from the same prediction with a fresh anchor.
ForwardPass run_forward(const System& system, Input observations, const Anchor& anchor, int attempts = 1) {
  const Index channels = system.observation_noise().size();
  require(observations.rows() == channels, "an observation of ", system.name, " has ", channels,
          " rows, not ", observations.rows());
  require(observations.cols() > 0, "there are no observations");
  require(!observations.array().isInf().any(), "an observation is infinite");

  ForwardPass pass;
  Gaussian state{system.balance, system.start_covariance};
  for (Index t = 0; t < observations.cols(); ++t) {
    const Gaussian predicted = state;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      state = condition(predicted, system, anchor(t, state.mean), observations.col(t));
    }
    pass.filtered.push_back(state);
    const Vector controls = observations.col(t).tail(system.exploration_noise.size());
    pass.steps.push_back(linearise_step(system, anchor(t, state.mean), controls));
    state = pass.steps.back().advance(state);
  }
  return pass;
}

ForwardPass run_extended(const System& system, Input observations) {
  const Anchor at_mean = [](Index, const Vector& mean) { return mean; };
  return run_forward(system, observations, at_mean, 3);
}

Estimate gather(const std::vector<Gaussian>& states) {
  Estimate estimate{Matrix(states.front().mean.size(), std::ssize(states))};
  for (Index t = 0; t < std::ssize(states); ++t) {
    estimate.mean.col(t) = states[t].mean;
    estimate.covariances.push_back(states[t].covariance);
  }
  return estimate;
}

Estimate run_backward(ForwardPass pass) {
  std::vector<Gaussian>& states = pass.filtered;
  for (Index t = std::ssize(states) - 2; t >= 0; --t) {
    const Gaussian predicted = pass.steps[t].advance(states[t]);
    const Matrix cross = pass.steps[t].slope * states[t].covariance;
    const Matrix gain = Matrix(predicted.covariance.llt().solve(cross)).transpose();
    states[t].mean += gain * (states[t + 1].mean - predicted.mean);
    states[t].covariance += congruence(gain, states[t + 1].covariance - predicted.covariance);
  }
  return gather(states);
}

}  // namespace

Estimate kalman_filter(const System& system, Input observations) {
  return kalman_forecast(system, observations, 0);
}

Estimate kalman_forecast(const System& system, Input observations, Index ahead) {
  require(ahead >= 0, "a forecast cannot look ", ahead, " steps ahead");
  ForwardPass pass = run_forward(system, observations, at_balance(system));
  const LinearStep unobserved = linearise_closed_loop(system, system.balance);
  for (Index t = 0; t < observations.cols(); ++t) {
    for (Index step = 0; step < ahead; ++step) {
      pass.filtered[t] = (step == 0 ? pass.steps[t] : unobserved).advance(pass.filtered[t]);
    }
  }
  return gather(pass.filtered);
}

Estimate kalman_smoother(const System& system, Input observations) {
  return run_backward(run_forward(system, observations, at_balance(system)));
}

Estimate extended_kalman_filter(const System& system, Input observations) {
  return gather(run_extended(system, observations).filtered);
}

Estimate iterated_kalman_smoother(const System& system, Input observations) {
  constexpr int most_iterations = 50;
  constexpr double tolerance = 1e-5;

  Estimate estimate = run_backward(run_extended(system, observations));
  Matrix path = estimate.mean;
  const Anchor on_path = [&path](Index step, const Vector&) -> Vector { return path.col(step); };
  double stride = 1;
  double last_change = std::numeric_limits<double>::infinity();
  for (int iteration = 0; iteration < most_iterations && last_change > tolerance; ++iteration) {
    estimate = run_backward(run_forward(system, observations, on_path));
    const double change = mean_distance(estimate.mean, path);
    // Full Gauss-Newton steps can cycle.
    if (change >= last_change) {
      stride /= 2;
    }
    path += stride * (estimate.mean - path);
    last_change = change;
  }
  return estimate;
}

}  // namespace predstate::robots
