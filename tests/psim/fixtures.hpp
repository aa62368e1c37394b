#pragma once

#include <cmath>
#include <string>

#include "predstate/core/dataset.hpp"
#include "predstate/smach/smach.hpp"
#include "robots/kalman.hpp"
#include "support/catch.hpp"
#include "support/simulated.hpp"

namespace predstate::psim_tests {

using namespace detail;

inline const robots::System& oscillator() {
  static const robots::System system = robots::find_system("oscillator");
  return system;
}

inline Dataset<Values> oscillator_logs(Index sequences, Index steps, std::uint64_t seed = 1) {
  return dataset_of(simulate_logs(oscillator(), sequences, steps, seed));
}

/// The mean squared distance from the exact posterior mean, as a share of that mean's own squared error.
template <class Model>
double excess_error(const Model& model, Pass pass, Index sequences = 20, Index steps = 100) {
  const Dataset<Values> test = oscillator_logs(sequences, steps, 99);
  const auto oracle = pass == Pass::causal ? robots::kalman_filter : robots::kalman_smoother;
  double gap = 0;
  double least = 0;
  for (Index i = 0; i < test.size(); ++i) {
    const Matrix exact = oscillator().labels(oracle(oscillator(), test[i].observations).mean);
    gap += (model.estimate(test[i].observations, {.pass = pass}).values - exact).squaredNorm();
    least += (test[i].labels - exact).squaredNorm();
  }
  return gap / least;
}

/// A baseline that knows the system: the exact posterior mean given only the readings within `reach` steps.
struct ShortSighted {
  Index reach;

  [[nodiscard]] Estimates estimate(const Matrix& observations, const Query& query) const {
    Matrix states(oscillator().balance.size(), observations.cols());
    for (Index t = 0; t < observations.cols(); ++t) {
      const Index first = std::max<Index>(0, t - reach);
      const Index last = query.pass == Pass::causal ? t : std::min(observations.cols() - 1, t + reach);
      const Matrix seen = observations.middleCols(first, last + 1 - first);
      states.col(t) = robots::kalman_smoother(oscillator(), seen).mean.col(t - first);
    }
    return {.values = oscillator().labels(states)};
  }
};

inline double excess_within(Index reach, Pass pass, Index sequences = 20, Index steps = 100) {
  return excess_error(ShortSighted{reach}, pass, sequences, steps);
}

using LinearPsim = Psim<Ridge>;
using LinearSmach = Smach<LinearPsim, LinearPsim, Ridge>;

inline LinearPsim linear_psim(const PsimOptions& options = {}) { return LinearPsim(Ridge(), {}, options); }

inline LinearSmach linear_smach(const PsimOptions& options = {}, bool separate_halves = false) {
  return {linear_psim(options), Ridge(), {.separate_halves = separate_halves}};
}

}  // namespace predstate::psim_tests
