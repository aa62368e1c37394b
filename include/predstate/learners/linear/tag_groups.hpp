#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "predstate/learners/chain.hpp"
#include "predstate/learners/probabilities.hpp"
#include "predstate/learners/ridge.hpp"
#include "predstate/learners/sampling.hpp"

// What the linear classifiers share. Each tag group is fitted by itself, as a matrix with a column for each
// class and a row for each scaled input.

namespace predstate::detail {

/// Examples in single precision. Inputs have mean 0 and total variance 1, and a last row of `constant`;
/// weights have mean 1.
struct ScaledExamples {
  static constexpr float constant = 0.25;
  static constexpr Index shard = 2048;

  Eigen::MatrixXf inputs;
  Eigen::MatrixXf tags;
  Eigen::VectorXf weights;

  template <PREDSTATE_DEFERRED>
  ScaledExamples(const Examples& examples, const InputSpread& spread, const Problem& problem) {
    const std::vector<Row> rows = weighted_rows(examples);
    const Index size = spread.mean.size();
    inputs.resize(size + 1, std::ssize(rows));
    tags.resize(problem.layout.tag_rows(), inputs.cols());
    weights.resize(inputs.cols());
    const double scale = 1 / std::sqrt(spread.variance);
    const double unit = rows.empty() ? 1 : unit_weight(examples);
    problem.executor.for_each(shards(), [&](Index part) {
      for (Index i = part * shard; i < std::min(inputs.cols(), (part + 1) * shard); ++i) {
        inputs.col(i).head(size) =
            ((examples.inputs.col(rows[i]) - spread.mean) * scale).template cast<float>();
        inputs(size, i) = constant;
        tags.col(i) = examples.targets.col(rows[i]).head(tags.rows()).template cast<float>();
        weights(i) = static_cast<float>(examples.weights(rows[i]) / unit);
      }
    });
  }

  [[nodiscard]] Index size() const { return inputs.cols(); }
  [[nodiscard]] Index shards() const { return divide_up(size(), shard); }
};

/// One tag group of a problem.
struct TagGroup {
  const ScaledExamples& training;
  const ScaledExamples& validation;
  Index first_row;
  Index classes;
  Executor executor;
  std::uint64_t seed;

  [[nodiscard]] auto tags(const ScaledExamples& examples) const {
    return examples.tags.middleRows(first_row, classes);
  }

  /// A left factor for `multiply` that gives the scores, with padded rows.
  template <PREDSTATE_DEFERRED>
  [[nodiscard]] MatrixXf scorer(const Matrix& model) const {
    MatrixXf padded = MatrixXf::Zero(round_up(classes, row_padding<float>), model.rows());
    padded.topRows(classes) = model.transpose().template cast<float>();
    return padded;
  }

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] MatrixXf scores(const Matrix& model, const ScaledExamples& examples) const {
    const MatrixXf left = scorer(model);
    MatrixXf result(classes, examples.size());
    executor.for_each(examples.shards(), [&](Index part) {
      const Index first = part * ScaledExamples::shard;
      const Index count = std::min(ScaledExamples::shard, examples.size() - first);
      predstate::detail::multiply(left, examples.inputs.middleCols(first, count),
                                  result.middleCols(first, count));
    });
    return result;
  }
};

/// Returns the weighted sum of cross-entropies, and replaces the scores by its gradient.
template <PREDSTATE_DEFERRED>
double cross_entropy(OutputOf<float> scores, InputOf<float> tags,
                     const Eigen::Ref<const Eigen::VectorXf>& weights, Scratch& scratch) {
  softmax_groups(scores, scores.rows(), 1, scratch);
  double loss = 0;
  for (Index i = 0; i < scores.cols(); ++i) {
    float* score = &scores(0, i);
    const float* tag = tags.col(i).data();
    const float weight = weights(i);
    float mass = 0;
    for (Index k = 0; k < scores.rows(); ++k) {
      if (tag[k] != 0) {
        loss -= weight * tag[k] * std::log(score[k]);
        mass += tag[k];
      }
    }
    auto column = VectorXf::Map(score, scores.rows());
    column = weight * (mass * column - VectorXf::Map(tag, scores.rows()));
  }
  return loss;
}

/// Calls `solve` with the given cost, or else with rising costs for as long as the cross-entropy on the
/// validation examples falls, and returns the best model.
template <PREDSTATE_DEFERRED>
Matrix solve_at_best_cost(const TagGroup& group, std::optional<double> given, double lowest, double usual,
                          const std::function<predstate::Matrix(double cost)>& solve) {
  if (given || group.validation.size() == 0) {
    return solve(given.value_or(usual));
  }
  constexpr int most_costs = 9;
  constexpr double noticeable = 0.003;
  Matrix best;
  double least = std::numeric_limits<double>::infinity();
  Scratch scratch;
  for (int i = 0, idle = 0; i < most_costs && idle < 2; ++i) {
    Matrix model = solve(lowest * std::pow(5, i));
    MatrixXf scores = group.scores(model, group.validation);
    const double loss =
        cross_entropy(scores, group.tags(group.validation), group.validation.weights, scratch);
    idle = loss < (1 - noticeable) * least ? 0 : idle + (loss > (1 + noticeable) * least ? 2 : 1);
    if (i == 0 || loss < least) {
      least = loss;
      best.swap(model);
    }
  }
  return best;
}

/// Ridge regression on the target rows after the tags.
struct ValueRowsSolver {
  Ridge::Solver ridge;
  Index rows;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] Matrix statistics(const Examples& examples) const {
    return regression_statistics(examples.inputs, examples.targets.bottomRows(rows), examples.weights);
  }
  template <class = void>
  [[nodiscard]] Affine solve(const Matrix& training, const Matrix& validation) const {
    return ridge.solve(training, validation);
  }
};

/// Fits each tag group by `fit_group`, whose scores are log probabilities, and the value rows by ridge.
template <PREDSTATE_DEFERRED>
Chain<Affine, Probabilities> fit_tag_groups(
    const Problem& problem, const std::function<predstate::Matrix(const TagGroup&)>& fit_group) {
  const Layout& layout = problem.layout;
  const Index size = problem.input_size();
  Affine scores(problem.target_size(), size);
  if (const Index values = problem.target_size() - layout.tag_rows(); values > 0) {
    const Affine ridge = solve_from_rows(ValueRowsSolver{Ridge().solver(problem), values}, problem);
    scores.weights().bottomRows(values) = ridge.weights();
    scores.bias().tail(values) = ridge.bias();
  }
  if (layout.tag_rows() > 0) {
    const InputSpread spread(problem.training);
    const ScaledExamples training(problem.training, spread, problem);
    const ScaledExamples validation(problem.validation, spread, problem);
    problem.executor.for_each(layout.tag_groups, [&](Index group) {
      const Index first = group * layout.classes;
      const Matrix model =
          fit_group({training, validation, first, layout.classes, problem.executor.local(), problem.seed});
      for (Index k = 0; k < layout.classes; ++k) {
        const Vector weights = model.col(k).head(size) / std::sqrt(spread.variance);
        scores.weights().row(first + k) = weights.transpose();
        scores.bias()(first + k) = ScaledExamples::constant * model(size, k) - weights.dot(spread.mean);
      }
    });
  }
  return {std::move(scores), Probabilities(problem.target_size(), layout.classes, layout.tag_groups)};
}

}  // namespace predstate::detail
