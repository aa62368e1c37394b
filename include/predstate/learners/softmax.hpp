#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>

#include "predstate/learners/linear/lbfgs.hpp"
#include "predstate/learners/linear/tag_groups.hpp"

namespace predstate {

struct SoftmaxOptions {
  /// The weight C of the summed cross-entropy against half the squared norm, for inputs scaled to a total
  /// variance of 1. By default each tag group chooses it on the validation examples.
  std::optional<double> cost{};
  /// Stops when a step promises less than this share of the loss.
  double tolerance = 1e-3;
  /// For each cost.
  Index max_steps = 200;
};

namespace detail {

/// The mean of x x^T over a sample of the scaled inputs; only the upper triangle is filled.
template <PREDSTATE_DEFERRED>
Matrix sampled_second_moments(const Problem& problem) {
  const Index size = problem.input_size() + 1;
  const Examples sample = sample_examples(problem.training, std::max<Index>(4096, 2 * size), problem.seed);
  const InputSpread spread(sample);
  Matrix moments = regression_statistics((sample.inputs.colwise() - spread.mean) / std::sqrt(spread.variance),
                                         Matrix(0, sample.size()), sample.weights / sample.weights.sum());
  moments.col(size - 1) *= ScaledExamples::constant;
  moments.row(size - 1) *= ScaledExamples::constant;
  return moments;
}

/// Minimises one group's loss, each time from where the last cost left it.
template <PREDSTATE_DEFERRED>
class SoftmaxSolver {
 public:
  SoftmaxSolver(const TagGroup& group, const Matrix& second_moments, const SoftmaxOptions& options)
      : group_(group),
        second_moments_(second_moments),
        options_(options),
        model_(Matrix::Zero(second_moments.rows(), group.classes)) {
    Vector counts = Vector::Constant(group.classes, 0.1);
    for (Index i = 0; i < group.training.size(); ++i) {
      counts += group.training.weights(i) * group.tags(group.training).col(i).template cast<double>();
    }
    model_.bottomRows(1) = counts.array().log().transpose() / ScaledExamples::constant;
  }

  Matrix solve(double cost) {
    const double penalty = 1 / (cost * static_cast<double>(group_.training.size()));
    // The Hessian is about the inputs' moments times a class's p (1 - p), which falls with the loss.
    const double curvature = std::clamp(last_loss_ / 2, 1e-3, 0.7) / static_cast<double>(group_.classes);
    Matrix hessian = curvature * second_moments_.transpose();
    hessian.diagonal().head(hessian.rows() - 1).array() += penalty;
    hessian.diagonal().array() += 1e-10;
    const Eigen::LLT<Matrix> factor(hessian);
    Lbfgs<> lbfgs([&](const Matrix& model, Matrix& gradient) { return loss(model, penalty, gradient); },
                  [&](const Matrix& gradient) -> Matrix { return factor.solve(gradient); });
    model_ = lbfgs.minimise(model_, options_.tolerance, options_.max_steps);
    return model_;
  }

 private:
  double loss(const Matrix& model, double penalty, Matrix& gradient) {
    const MatrixXf scorer = group_.scorer(model);
    const Index size = model.rows();
    const Matrix sums = group_.executor.sum(group_.training.shards(), [&](Index i) {
      return shard_sums(scorer, i);
    }) / static_cast<double>(group_.training.size());
    last_loss_ = sums(0, size);
    gradient = sums.leftCols(size).transpose();
    gradient.topRows(size - 1) += penalty * model.topRows(size - 1);
    return last_loss_ + penalty / 2 * model.topRows(size - 1).squaredNorm();
  }

  /// A shard's gradient with a row for each class, and its loss at the top of one more column.
  [[nodiscard]] Matrix shard_sums(const MatrixXf& scorer, Index shard) const {
    // A block stays in the cache from the scores to the gradient.
    const Index block = scorer.cols() > 1024 ? 32 : 128;
    const ScaledExamples& examples = group_.training;
    MatrixXf gradient = MatrixXf::Zero(scorer.rows(), scorer.cols());
    MatrixXf scores(scorer.rows(), block);
    Matrix sums = Matrix::Zero(group_.classes, scorer.cols() + 1);
    Scratch scratch;
    const Index end = std::min(examples.size(), (shard + 1) * ScaledExamples::shard);
    for (Index first = shard * ScaledExamples::shard; first < end; first += block) {
      const Index count = std::min(block, end - first);
      const auto inputs = examples.inputs.middleCols(first, count);
      multiply(scorer, inputs, scores.leftCols(count));
      sums(0, scorer.cols()) += cross_entropy(scores.topLeftCorner(group_.classes, count),
                                              group_.tags(examples).middleCols(first, count),
                                              examples.weights.segment(first, count), scratch);
      multiply(scores.leftCols(count), inputs.transpose(), gradient, Write::add);
    }
    sums.leftCols(scorer.cols()) = gradient.topRows(group_.classes).template cast<double>();
    return sums;
  }

  const TagGroup& group_;
  const Matrix& second_moments_;
  const SoftmaxOptions& options_;
  Matrix model_;
  double last_loss_ = 2;
};

template <class = void>
Chain<Affine, Probabilities> fit_softmax(const Problem& problem, const SoftmaxOptions& options) {
  problem.validate();
  const Matrix moments = problem.layout.tag_rows() > 0 ? sampled_second_moments(problem) : Matrix();
  return fit_tag_groups(problem, [&](const TagGroup& group) {
    SoftmaxSolver<> solver(group, moments, options);
    return solve_at_best_cost(group, options.cost, /*lowest=*/0.4, /*usual=*/10,
                              [&](double cost) { return solver.solve(cost); });
  });
}
PREDSTATE_PRECOMPILED(fit_softmax);

}  // namespace detail

/// Multinomial logistic regression for each tag group, and ridge regression for the value rows.
class Softmax {
 public:
  using Predictor = Chain<Affine, Probabilities>;

  Softmax() = default;
  explicit Softmax(SoftmaxOptions options) : options_(options) {
    require(options.cost.value_or(1) > 0 && options.tolerance > 0 && options.max_steps > 0,
            "softmax regression needs a positive cost, tolerance and max_steps");
  }

  template <class = void>
  [[nodiscard]] Predictor fit(const Problem& problem) const {
    return detail::fit_softmax(problem, options_);
  }

 private:
  SoftmaxOptions options_;
};

}  // namespace predstate
