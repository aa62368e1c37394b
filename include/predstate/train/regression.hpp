#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <limits>
#include <span>

#include "predstate/detail/deferred.hpp"
#include "predstate/run/affine.hpp"

namespace predstate {

namespace detail {

/// The weighted sum of z [z; targets]^T, where z is the inputs followed by 1. Of the symmetric part only
/// the upper triangle is filled, and its lower left corner holds the sum of the targets' squares. Sums over
/// separate examples add up.
template <PREDSTATE_DEFERRED>
Matrix regression_statistics(Input inputs, Input targets, const Eigen::Ref<const Eigen::VectorXd>& weights) {
  constexpr Index block = 128;
  constexpr Index band = 4 * row_padding<double>;
  const Index size = inputs.rows() + 1;
  const Index padded = round_up(size, row_padding<double>);
  const Index width = size + targets.rows();
  Matrix sums = Matrix::Zero(padded, width);
  Matrix weighted = Matrix::Zero(padded, block);
  Matrix plain(width, block);
  for (Index first = 0; first < inputs.cols(); first += block) {
    const Index count = std::min(block, inputs.cols() - first);
    plain.topLeftCorner(size - 1, count) = inputs.middleCols(first, count);
    plain.row(size - 1).setOnes();
    plain.bottomLeftCorner(targets.rows(), count) = targets.middleCols(first, count);
    weighted.topLeftCorner(size, count) =
        plain.topLeftCorner(size, count) * weights.segment(first, count).asDiagonal();
    for (Index row = 0; row < size; row += band) {
      const Index rows = std::min(band, padded - row);
      multiply(weighted.block(row, 0, rows, count), plain.block(row, 0, width - row, count).transpose(),
               sums.block(row, row, rows, width - row), Write::add);
    }
  }
  if (size > 1) {
    const Eigen::Ref<const Matrix>& all = targets;
    sums(size - 1, 0) = all.colwise().squaredNorm().dot(weights);
  }
  return sums.topRows(size);
}
PREDSTATE_PRECOMPILED(regression_statistics);

/// The total weight of the examples behind `regression_statistics`.
inline double total_weight(const Matrix& statistics) {
  return statistics.size() == 0 ? 0 : statistics(statistics.rows() - 1, statistics.rows() - 1);
}

/// Second moments about given means.
template <PREDSTATE_DEFERRED>
struct CentredMoments {
  Matrix inputs;
  Matrix cross;
  /// The mean squared distance of the targets from their given mean.
  double targets;

  CentredMoments(const Matrix& statistics, const Vector& input_mean, const Vector& target_mean) {
    const Index size = input_mean.size();
    const double weight = total_weight(statistics);
    const Vector own_mean = statistics.col(size).head(size) / weight;
    const Vector own_targets = statistics.row(size).tail(target_mean.size()).transpose() / weight;
    const Vector shift = own_mean - input_mean;
    targets =
        statistics(size, 0) / weight - own_targets.squaredNorm() + (own_targets - target_mean).squaredNorm();
    inputs = statistics.topLeftCorner(size, size).template selfadjointView<Eigen::Upper>();
    cross = statistics.topRightCorner(size, target_mean.size());
    for (Index j = 0; j < size; ++j) {
      inputs.col(j) = inputs.col(j) / weight - own_mean * own_mean(j) + shift * shift(j);
    }
    for (Index j = 0; j < cross.cols(); ++j) {
      cross.col(j) =
          cross.col(j) / weight - own_mean * own_targets(j) + shift * (own_targets(j) - target_mean(j));
    }
  }
};

/// Ridge regression with an unpenalised intercept. Penalties are relative to the inputs' mean variance and
/// in falling order; the one with the least squared error on `validation` wins, or without validation
/// examples the first that is at most 1 / (10 n). A `norm` replaces the mean variance as the matrix that a
/// penalty multiplies.
template <PREDSTATE_DEFERRED>
Affine solve_regression(const Matrix& training, const Matrix& validation, std::span<const double> penalties,
                        const Matrix& norm = {}) {
  // A smaller penalty amplifies rounding, so it must lower the squared error by this share.
  constexpr double least_gain = 1e-4;
  const double weight = total_weight(training);
  require(weight > 0, "there are no labelled steps to learn from");
  const Index size = training.rows() - 1;
  const Index outputs = training.cols() - size - 1;
  const Vector input_mean = training.col(size).head(size) / weight;
  const Vector target_mean = training.row(size).tail(outputs).transpose() / weight;
  const CentredMoments fitted(training, input_mean, target_mean);
  const bool validated = penalties.size() > 1 && total_weight(validation) > 0;
  const CentredMoments checked = validated ? CentredMoments(validation, input_mean, target_mean) : fitted;

  // The floor keeps the rounding noise of constant inputs from being fitted.
  const double variance = (fitted.inputs.trace() + 1e-4 * input_mean.squaredNorm() + 1e-30) /
                          std::max<double>(1, static_cast<double>(size));
  Matrix best = Matrix::Zero(size, outputs);
  double least = std::numeric_limits<double>::infinity();
  int rises = 0;
  for (const double& penalty : penalties) {
    if (!validated && penalty > 0.1 / weight && &penalty != &penalties.back()) {
      continue;
    }
    Matrix system = fitted.inputs;
    if (norm.size() > 0) {
      system += penalty * norm;
    } else {
      system.diagonal().array() += penalty * variance;
    }
    const Eigen::LLT<Matrix> factor(system);
    if (factor.info() != Eigen::Success) {
      break;
    }
    Matrix solution = factor.solve(fitted.cross);
    const Matrix spread = checked.inputs * solution;
    const double loss = checked.targets + solution.cwiseProduct(spread - 2 * checked.cross).sum();
    if (loss + least_gain * std::abs(loss) < least) {
      least = loss;
      best.swap(solution);
    }
    // Past its least the loss only rises.
    rises = loss > least + 100 * least_gain * std::abs(least) ? rises + 1 : 0;
    if (!validated || rises == 2) {
      break;
    }
  }
  Affine predictor(best.transpose(), target_mean);
  for (Index j = 0; j < outputs; ++j) {
    predictor.bias()(j) -= best.col(j).dot(input_mean);
  }
  return predictor;
}
PREDSTATE_PRECOMPILED(solve_regression);

}  // namespace detail

/// Ridge regression with one given penalty.
template <class = void>
Affine regress(Input inputs, Input targets, const Eigen::Ref<const Vector>& weights, double penalty) {
  return detail::solve_regression(detail::regression_statistics(inputs, targets, weights), {}, {&penalty, 1});
}

}  // namespace predstate
