#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/learners/chain.hpp"
#include "predstate/learners/exact_kernel_ridge.hpp"
#include "predstate/learners/gaussian_features.hpp"
#include "predstate/learners/ridge.hpp"
#include "predstate/learners/sampling.hpp"

namespace predstate {

struct KernelRidgeOptions {
  /// With no more examples than this the solution is exact. Beyond, this many are the Nyström centres.
  Index centres = 1000;
  /// The kernel's deviation, relative to the root of the inputs' total variance. By default it is chosen on
  /// the validation examples, as is the penalty.
  std::optional<double> bandwidth{};
  /// On the function's squared norm, beside the weighted mean squared error.
  std::optional<double> penalty{};
  /// The weight of a linear kernel beside the Gaussian one, for inputs of total variance 1. It lets the
  /// model extrapolate. May be 0.
  double linear = 1;
};

namespace detail {

using KernelPredictor = Chain<GaussianFeatures, Affine>;

/// The Nyström form: least squares on the kernel at fixed centres, penalised by the function's norm.
class NystromSolver {
 public:
  NystromSolver(GaussianFeatures features, Matrix norm, std::vector<double> penalties)
      : features_(std::move(features)), norm_(std::move(norm)), penalties_(std::move(penalties)) {}

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] Matrix statistics(const Examples& examples) const {
    return regression_statistics(applied(features_, examples.inputs), examples.targets, examples.weights);
  }

  template <class = void>
  [[nodiscard]] KernelPredictor solve(Matrix training, const Matrix& validation) const {
    // Centres that nearly coincide leave directions that only rounding errors would decide.
    training.diagonal().head(norm_.rows()) *= 1 + 1e-12;
    return {features_, solve_regression(training, validation, penalties_, norm_)};
  }

 private:
  GaussianFeatures features_;
  Matrix norm_;
  std::vector<double> penalties_;
};

/// Chooses the centres and what the options leave open.
template <PREDSTATE_DEFERRED>
class KernelRidgeTraining {
 public:
  explicit KernelRidgeTraining(const KernelRidgeOptions& options) : options_(options) {}

  [[nodiscard]] NystromSolver solver(const Problem& sample) const {
    sample.validate();
    const InputSpread spread(sample.training);
    const std::vector<double> candidates = bandwidths(sample);
    const double bandwidth =
        candidates.size() == 1
            ? candidates[0]
            : exact_solution(sample, spread, std::min(options_.centres, most_for_search)).bandwidth;
    const Matrix centres = sample_examples(sample.training, options_.centres, sample.seed).inputs;
    GaussianFeatures fitted = features(centres, spread, bandwidth);
    const Index count = centres.cols();
    Matrix norm = Matrix::Zero(fitted.output_size(), fitted.output_size());
    norm.bottomRightCorner(count, count) = applied(fitted, centres).bottomRows(count);
    if (options_.linear > 0) {
      norm.diagonal().head(centres.rows()).setConstant(spread.variance / options_.linear);
    }
    norm.diagonal().tail(count).array() += 1e-9;
    return {std::move(fitted), std::move(norm), penalties()};
  }

  [[nodiscard]] KernelPredictor fit(const Problem& problem) const {
    problem.validate();
    if ((problem.training.weights.array() > 0).count() > options_.centres) {
      return solve_from_rows(solver(problem), problem);
    }
    const InputSpread spread(problem.training);
    const auto solution = exact_solution(problem, spread, options_.centres);
    const Matrix centres = sample_examples(problem.training, options_.centres, problem.seed).inputs;
    GaussianFeatures fitted = features(centres, spread, solution.bandwidth);
    Matrix weights(fitted.output_size(), problem.target_size());
    weights.bottomRows(centres.cols()) = solution.coefficients;
    if (options_.linear > 0) {
      const Matrix scaled = (centres.colwise() - spread.mean) * (options_.linear / spread.variance);
      weights.topRows(centres.rows()) = scaled * solution.coefficients;
    }
    return {std::move(fitted), Affine(weights.transpose(), solution.intercept)};
  }

 private:
  static constexpr Index most_for_search = 1000;

  [[nodiscard]] std::vector<double> bandwidths(const Problem& problem) const {
    if (options_.bandwidth || problem.validation.weights.sum() <= 0) {
      return {options_.bandwidth.value_or(0.7)};
    }
    return {2.8, 1.4, 0.7, 0.35, 0.18, 0.09};
  }

  [[nodiscard]] std::vector<double> penalties() const {
    return options_.penalty ? std::vector{*options_.penalty}
                            : std::vector{1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10};
  }

  [[nodiscard]] GaussianFeatures features(const Matrix& centres, const InputSpread& spread,
                                          double bandwidth) const {
    return {spread.mean, Matrix(centres.colwise() - spread.mean), bandwidth * std::sqrt(spread.variance),
            options_.linear > 0};
  }

  /// On at most `most` training examples.
  [[nodiscard]] ExactKernelRidge<>::Solution exact_solution(const Problem& problem, const InputSpread& spread,
                                                            Index most) const {
    const bool searches = !options_.bandwidth || !options_.penalty;
    Examples training = sample_examples(problem.training, most, problem.seed);
    Examples validation =
        sample_examples(problem.validation, searches ? 2 * most_for_search : 0, problem.seed);
    const std::vector<double> tried =
        validation.size() > 0
            ? penalties()
            : std::vector{options_.penalty.value_or(0.1 / static_cast<double>(training.size()))};
    return ExactKernelRidge<>(std::move(training), std::move(validation), spread, options_.linear)
        .best(bandwidths(problem), tried, problem.executor);
  }

  KernelRidgeOptions options_;
};

template <class = void>
NystromSolver kernel_ridge_solver(const Problem& sample, const KernelRidgeOptions& options) {
  return KernelRidgeTraining<>(options).solver(sample);
}
PREDSTATE_PRECOMPILED(kernel_ridge_solver);

template <class = void>
KernelPredictor fit_kernel_ridge(const Problem& problem, const KernelRidgeOptions& options) {
  return KernelRidgeTraining<>(options).fit(problem);
}
PREDSTATE_PRECOMPILED(fit_kernel_ridge);

}  // namespace detail

/// Ridge regression with a Gaussian plus a linear kernel, and an intercept.
class KernelRidge {
 public:
  using Predictor = detail::KernelPredictor;
  using Solver = detail::NystromSolver;

  KernelRidge() = default;
  explicit KernelRidge(KernelRidgeOptions options) : options_(options) {
    require(options.centres > 0 && options.bandwidth.value_or(1) > 0 && options.penalty.value_or(1) > 0 &&
                options.linear >= 0,
            "kernel ridge needs positive centres, bandwidth and penalty, and a linear weight that is not "
            "negative");
  }

  /// The centres and the bandwidth come from `sample`; the penalty is chosen later, on the statistics.
  template <class = void>
  [[nodiscard]] Solver solver(const Problem& sample) const {
    return detail::kernel_ridge_solver(sample, options_);
  }

  template <class = void>
  [[nodiscard]] Predictor fit(const Problem& problem) const {
    return detail::fit_kernel_ridge(problem, options_);
  }

 private:
  KernelRidgeOptions options_;
};

}  // namespace predstate
