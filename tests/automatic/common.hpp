#pragma once

#include <functional>
#include <map>

#include "robots/kalman.hpp"
#include "support/catch.hpp"
#include "support/fitting.hpp"
#include "support/simulated.hpp"

using ps::Method;
using ValueModel = ps::Model<ps::Values>;
using TagModel = ps::Model<ps::Tags>;

/// These run the rest of the test case once for each method that suits any values, or any tags.
#define FOR_EACH_METHOD(method)                                                                           \
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::kernel, Method::gated, \
              Method::trees)

/// Also for those that suit only some systems, where a test does not depend on that.
#define FOR_EVERY_METHOD(method)                                                                          \
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::kernel, Method::gated, \
              Method::trees, Method::state_space, Method::kalman)

#define FOR_EACH_TAG_METHOD(method)                                                                       \
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::kernel, Method::gated, \
              Method::trees, Method::bands, Method::cfst)

#define FOR_METHODS(method, ...)               \
  const Method method = GENERATE(__VA_ARGS__); \
  INFO("method " << name_of(method))

inline std::string name_of(Method method) {
  const auto is_it = [&](const auto& entry) { return entry.second == method; };
  return std::string(std::find_if(ps::method_names.begin(), ps::method_names.end(), is_it)->first);
}

/// How many times the optimal error a quick fit to a few thousand steps of a linear system may have.
inline double allowance(Method method) {
  // Trees are piecewise constant. A step's own readings alone would give 2.
  return method == Method::automatic || method == Method::linear ? 1.08
         : method == Method::trees                               ? 1.4
                                                                 : 1.25;
}

inline constexpr Index forecast_steps = 3;

/// A model of `oscillator()` that also forecasts, fitted once in a process.
inline const ValueModel& oscillator_model(Method method) {
  static std::map<Method, ValueModel> models;
  if (!models.contains(method)) {
    models[method] = fit_quickly(dataset_of(simulate_logs(oscillator(), 100, 50, 1)), method,
                                 {.forecast = forecast_steps});
  }
  return models[method];
}

/// Quick to fit, for tests that do not depend on accuracy.
inline Logs few_logs(std::uint64_t seed = 1) { return simulate_logs(oscillator(), 3, 100, seed); }

/// New runs of `oscillator()`.
inline Logs test_logs(Index count = 20, Index steps = 100) {
  return simulate_logs(oscillator(), count, steps, 2);
}

using Estimating = std::function<Matrix(const Matrix& observations)>;

inline Estimating smoothing(const ps::AnyModel& model) {
  return [model](const Matrix& observations) { return model.estimate(observations).values; };
}

inline Estimating filtering(const ValueModel& model) {
  return [model](const Matrix& observations) { return model.filter(observations); };
}

inline Matrix optimal_smoothing(const Matrix& observations) {
  static const robots::System system = oscillator();
  return system.labels(robots::kalman_smoother(system, observations).mean);
}

/// The errors of `count` steps from `first` on, or of all, in every log.
inline Matrix errors_of(const Estimating& estimate, const Logs& logs, Index first = 0, Index count = -1) {
  std::vector<Matrix> errors;
  for (const ps::Steps& log : logs) {
    const Matrix all = estimate(log.observations) - log.labels;
    errors.emplace_back(all.middleCols(first, count < 0 ? all.cols() - first : count));
  }
  return ps::detail::side_by_side(errors);
}

inline double error_of(const Estimating& estimate, const Logs& logs, Index first = 0, Index count = -1) {
  return rms(errors_of(estimate, logs, first, count));
}

inline Logs changed(Logs logs, const std::function<void(ps::Steps&)>& change) {
  std::for_each(logs.begin(), logs.end(), change);
  return logs;
}

/// Every part of the estimates, one above the other.
inline Matrix all_of(const ps::Estimates& estimates) {
  Matrix all = estimates.values;
  for (const Matrix* part :
       {&estimates.deviation, &estimates.low, &estimates.high, &estimates.probabilities}) {
    if (part->rows() > 0) {
      all = ps::detail::stacked(all, *part);
    }
  }
  return all;
}

/// One log with a gap in all sensors and scattered gaps in single ones.
inline Matrix gappy_observations(Index steps) {
  Matrix observations = test_logs(1, steps).front().observations;
  observations.middleCols(steps / 2, 6).setConstant(missing);
  for (Index i = 1; i < observations.size(); i += 23) {
    observations(i) = missing;
  }
  return observations;
}
