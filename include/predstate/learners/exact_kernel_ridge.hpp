#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/learners/sampling.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

/// Kernel ridge regression on few examples, solved exactly for a coefficient on each.
template <PREDSTATE_DEFERRED>
class ExactKernelRidge {
 public:
  struct Solution {
    double bandwidth = 0;
    /// A row for each example.
    Matrix coefficients{};
    Vector intercept{};
    double validation_loss = std::numeric_limits<double>::infinity();
  };

  /// Every weight is positive.
  ExactKernelRidge(Examples training, Examples validation, const InputSpread& spread, double linear)
      : training_(std::move(training)), validation_(std::move(validation)), linear_(linear) {
    const Index size = training_.size();
    Matrix all(spread.mean.size(), size + validation_.size());
    all.leftCols(size) = training_.inputs.colwise() - spread.mean;
    if (validation_.size() > 0) {
      all.rightCols(validation_.size()) = validation_.inputs.colwise() - spread.mean;
    }
    all /= std::sqrt(spread.variance);
    norms_ = all.colwise().squaredNorm();
    products_ = applied(Affine(all.leftCols(size).transpose(), Vector::Zero(size)), all);
  }

  /// Penalties fall. Without validation examples there must be one bandwidth and one penalty.
  [[nodiscard]] Solution best(const std::vector<double>& bandwidths, const std::vector<double>& penalties,
                              const Executor& executor) const {
    std::vector<Solution> solutions(bandwidths.size());
    executor.for_each(std::ssize(bandwidths), [&](Index i) {
      for (const double penalty : penalties) {
        Solution solution = solve(bandwidths[i], penalty);
        if (solution.validation_loss > 1.1 * solutions[i].validation_loss) {
          break;
        }
        if (solution.validation_loss < solutions[i].validation_loss) {
          solutions[i] = std::move(solution);
        }
      }
    });
    const auto least = std::min_element(solutions.begin(), solutions.end(), [](const auto& a, const auto& b) {
      return a.validation_loss < b.validation_loss;
    });
    require(
        least->coefficients.size() > 0 || training_.targets.size() == 0,
        "kernel ridge regression found no solution; the penalty is too small or an example is not finite");
    return *least;
  }

 private:
  /// The kernel between example `column` and the training examples from `first` on.
  [[nodiscard]] auto kernel(Index column, Index first, double bandwidth) const {
    const Index count = training_.size() - first;
    const auto products = products_.col(column).tail(count).array();
    const auto distances = norms_.segment(first, count).array() + norms_(column) - 2 * products;
    return (distances * (-0.5 / (bandwidth * bandwidth))).max(-100.0).exp() + linear_ * products;
  }

  [[nodiscard]] Solution solve(double bandwidth, double penalty) const {
    const Index size = training_.size();
    const Index outputs = training_.targets.rows();
    Matrix system = Matrix::Zero(size, size);
    for (Index i = 0; i < size; ++i) {
      system.col(i).tail(size - i) = kernel(i, i, bandwidth);
    }
    system.diagonal() += penalty * training_.weights.sum() * training_.weights.cwiseInverse();
    const Eigen::LLT<Matrix> factor(system);
    if (factor.info() != Eigen::Success) {
      return {};
    }
    // The intercept is not penalised: it is what makes the coefficients sum to zero.
    Matrix solved = Matrix::Ones(size, outputs + 1);
    solved.leftCols(outputs) = training_.targets.transpose();
    factor.solveInPlace(solved);
    Solution solution{bandwidth, solved.leftCols(outputs), Vector(outputs), 0};
    for (Index k = 0; k < outputs; ++k) {
      solution.intercept(k) = solved.col(k).sum() / solved.col(outputs).sum();
      solution.coefficients.col(k) -= solution.intercept(k) * solved.col(outputs);
    }
    Vector similarities(size);
    Vector error(outputs);
    for (Index i = 0; i < validation_.size(); ++i) {
      similarities = kernel(size + i, 0, bandwidth);
      error = solution.intercept - validation_.targets.col(i);
      error.noalias() += solution.coefficients.transpose() * similarities;
      solution.validation_loss += validation_.weights(i) * error.squaredNorm();
    }
    return solution;
  }

  Examples training_;
  Examples validation_;
  double linear_;
  Vector norms_;
  /// Inner products of the training examples with themselves, then with the validation examples.
  Matrix products_;
};

}  // namespace predstate::detail
