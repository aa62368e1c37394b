#pragma once

#include <optional>
#include <vector>

#include "predstate/train/problem.hpp"
#include "predstate/train/regression.hpp"

namespace predstate {

struct RidgeOptions {
  /// Relative to the inputs' mean variance. By default it is chosen on the validation examples.
  std::optional<double> penalty{};
};

/// Linear least squares with a penalty on the weights, from mergeable statistics.
class Ridge {
 public:
  class Solver {
   public:
    explicit Solver(std::vector<double> penalties) : penalties_(std::move(penalties)) {}

    template <class = void>
    [[nodiscard]] static Matrix statistics(const Examples& examples) {
      return detail::regression_statistics(examples.inputs, examples.targets, examples.weights);
    }
    template <class = void>
    [[nodiscard]] Affine solve(const Matrix& training, const Matrix& validation) const {
      return detail::solve_regression(training, validation, penalties_);
    }

   private:
    std::vector<double> penalties_;
  };

  Ridge() = default;
  explicit Ridge(RidgeOptions options) : options_(options) {
    require(options.penalty.value_or(1) > 0, "the ridge penalty must be positive");
  }

  [[nodiscard]] Solver solver(const Problem& /*sample*/) const {
    if (options_.penalty) {
      return Solver({*options_.penalty});
    }
    // The smallest are for values that are almost free of noise.
    return Solver({10.0, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-12});
  }

  template <class = void>
  [[nodiscard]] Affine fit(const Problem& problem) const;

 private:
  RidgeOptions options_;
};

namespace detail {

/// Fits a statistics learner to a problem's rows, summing fixed shards on the problem's threads.
template <class Solver>
auto solve_from_rows(const Solver& solver, const Problem& problem)
    -> decltype(solver.solve(Matrix(), Matrix())) {
  problem.validate();
  const auto statistics = [&](const Examples& examples) {
    constexpr Index shard = 4096;
    return problem.executor.sum(divide_up(examples.size(), shard), [&](Index i) {
      const Index first = i * shard;
      const Index count = std::min(shard, examples.size() - first);
      return solver.statistics({examples.inputs.middleCols(first, count),
                                examples.targets.middleCols(first, count),
                                examples.weights.segment(first, count)});
    });
  };
  return solver.solve(statistics(problem.training), statistics(problem.validation));
}

template <class = void>
Affine fit_ridge(const Ridge& ridge, const Problem& problem) {
  return solve_from_rows(ridge.solver(problem), problem);
}
PREDSTATE_PRECOMPILED(fit_ridge);

}  // namespace detail

template <class>
Affine Ridge::fit(const Problem& problem) const {
  return detail::fit_ridge(*this, problem);
}

}  // namespace predstate
