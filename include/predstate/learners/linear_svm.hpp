#pragma once

#include <algorithm>
#include <optional>

#include "predstate/learners/linear/hinge_solver.hpp"
#include "predstate/learners/linear/lbfgs.hpp"

namespace predstate {

struct LinearSvmOptions {
  /// The weight C of the summed hinge loss against half the squared norm, for inputs scaled to a total
  /// variance of 1. By default each tag group chooses it on the validation examples.
  std::optional<double> cost{};
  /// Stops when the duality gap is this share of the objective.
  double tolerance = 0.02;
  /// The most passes over the examples for each cost.
  Index max_passes = 100;
  /// Whether to fit a temperature and class offsets to the scores. If not, the softmax is of the raw scores.
  bool calibrate = true;
};

namespace detail {

/// Scales and shifts a model's scores so that their softmax approximates probabilities: Platt's method for
/// several classes. It uses the validation examples, if there are any.
template <PREDSTATE_DEFERRED>
Matrix calibrated(const TagGroup& group, Matrix model) {
  const ScaledExamples& examples = group.validation.size() > 0 ? group.validation : group.training;
  const Index classes = group.classes;
  const Index count = std::min<Index>(examples.size(), 4096);
  const MatrixXf all_scores = group.scores(model, examples);
  MatrixXf scores(classes, count);
  MatrixXf tags(classes, count);
  VectorXf weights(count);
  for (Index i = 0; i < count; ++i) {
    const Index row = i * examples.size() / count;
    scores.col(i) = all_scores.col(row);
    tags.col(i) = group.tags(examples).col(row);
    weights(i) = examples.weights(row);
  }
  const float unit = std::max(1e-6F, scores.norm() / std::sqrt(static_cast<float>(scores.size())));
  scores /= unit;

  // The point holds the offsets, then the factor. Gaussian priors keep them finite on separable examples.
  Vector prior = Vector::Ones(classes + 1);
  prior(classes) = 0.02;
  Scratch scratch;
  MatrixXf slopes;
  const auto loss = [&](const Matrix& point, Matrix& gradient) {
    const VectorXf narrow = point.template cast<float>();
    slopes = (narrow(classes) * scores).colwise() + narrow.head(classes);
    const double entropy = cross_entropy(slopes, tags, weights, scratch);
    gradient = prior.cwiseProduct(point);
    const double penalty = gradient.cwiseProduct(point).sum() / 2;
    gradient.topRows(classes) += slopes.rowwise().sum().template cast<double>();
    gradient(classes) += slopes.cwiseProduct(scores).sum();
    return entropy + penalty;
  };
  const auto guess = [&](const Matrix& gradient) -> Matrix {
    Matrix step = gradient / static_cast<double>(count);
    step.topRows(classes) *= static_cast<double>(classes);
    return step;
  };
  const Matrix point = Lbfgs<>(loss, guess).minimise(Vector::Unit(classes + 1, classes), 1e-5, 50);
  model *= point(classes) / unit;
  model.bottomRows(1) += point.topRows(classes).transpose() / ScaledExamples::constant;
  return model;
}

template <class = void>
Chain<Affine, Probabilities> fit_linear_svm(const Problem& problem, const LinearSvmOptions& options) {
  problem.validate();
  return fit_tag_groups(problem, [&](const TagGroup& group) {
    HingeSolver<> solver(group, options.tolerance, options.max_passes);
    return solve_at_best_cost(group, options.cost, /*lowest=*/0.04, /*usual=*/1, [&](double cost) {
      return options.calibrate ? calibrated(group, solver.solve(cost)) : solver.solve(cost);
    });
  });
}
PREDSTATE_PRECOMPILED(fit_linear_svm);

}  // namespace detail

/// A multi-class support vector machine with the hinge loss for each tag group, and ridge regression for
/// the value rows. For a Gaussian kernel, use `Mapped{RandomFourier{}, LinearSvm{}}`.
class LinearSvm {
 public:
  using Predictor = Chain<Affine, Probabilities>;

  LinearSvm() = default;
  explicit LinearSvm(LinearSvmOptions options) : options_(options) {
    require(options.cost.value_or(1) > 0 && options.tolerance > 0 && options.max_passes > 0,
            "a linear SVM needs a positive cost, tolerance and max_passes");
  }

  template <class = void>
  [[nodiscard]] Predictor fit(const Problem& problem) const {
    return detail::fit_linear_svm(problem, options_);
  }

 private:
  LinearSvmOptions options_;
};

}  // namespace predstate
