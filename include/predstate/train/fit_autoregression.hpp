#pragma once

#include <array>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/run/autoregression.hpp"
#include "predstate/train/regression.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// Gives errors with this covariance unit variance and little correlation.
template <PREDSTATE_DEFERRED>
Affine whitener_for(const Matrix& error_covariance) {
  const Vector gains = (error_covariance.diagonal().array() + 1e-12).rsqrt();
  const auto correlation = spectrum(Matrix(error_covariance.cwiseProduct(gains * gains.transpose())));
  const Vector roots = (correlation.values.array().max(0) + 0.02).rsqrt();
  const Matrix scaled = correlation.vectors * roots.asDiagonal();
  const Matrix inverse_root = scaled * correlation.vectors.transpose();
  return {inverse_root * gains.asDiagonal(), Vector::Zero(gains.size())};
}

/// The group that holds each channel's last value.
template <class = void>
ChannelGroup holding_group(Index size) {
  const History history(size, 2, {1.0 / 4, 1.0 / 16, 1.0 / 64});
  return {history, Affine(Matrix::Identity(size, history.state_size()), Vector::Zero(size)),
          Affine(Matrix::Identity(size, size), Vector::Zero(size))};
}

/// Fills the sequences' gaps with `group`, and fits a better group to the result.
template <PREDSTATE_DEFERRED>
ChannelGroup improve(const ChannelGroup& group, const std::vector<Matrix>& sequences, Index steps) {
  const Autoregression current({group});
  Matrix pasts(group.history.state_size(), steps);
  Matrix values(group.size(), steps);
  Vector weights(steps);
  Scratch scratch;
  Index column = 0;
  for (const Matrix& sequence : sequences) {
    Vector memory = Vector::Zero(current.memory_size());
    for (Index t = 0; t < sequence.cols(); ++t, ++column) {
      pasts.col(column) = memory.head(pasts.rows());
      values.col(column) = sequence.col(t);
      weights(column) = t > 0 && !sequence.col(t).array().isNaN().all() ? 1 : 0;
      current.run(values.col(column), memory.data(), values.topRows(0), scratch);
    }
  }
  if (weights.sum() < 2) {
    return group;
  }
  const Index cut = steps * 3 / 4;
  const auto statistics = [&](Index first, Index count) {
    return regression_statistics(pasts.middleCols(first, count), values.middleCols(first, count),
                                 weights.segment(first, count));
  };
  // The last quarter chooses the penalty.
  const Matrix early = statistics(0, cut);
  const Matrix late = statistics(cut, steps - cut);
  static constexpr std::array penalties{1.0, 1e-2, 1e-4, 1e-6, 1e-9};
  const Affine predictor =
      total_weight(early) > 0 ? solve_regression(early, late, penalties) : group.predictor;
  Matrix errors(group.size(), steps);
  predictor.apply(pasts, errors);
  errors = (values - errors) * weights.asDiagonal();
  return {group.history, predictor, whitener_for(covariance(errors))};
}

/// `sequences` are standardised channels with NaN in their gaps.
template <PREDSTATE_DEFERRED>
Autoregression fit_autoregression(const std::vector<Matrix>& sequences, const Executor& executor) {
  constexpr Index largest_group = 24;
  const Index channels = sequences.front().rows();
  std::vector<ChannelGroup> groups(divide_up(channels, largest_group));
  executor.for_each(std::ssize(groups), [&](Index i) {
    const Index first = channels * i / std::ssize(groups);
    const Index size = channels * (i + 1) / std::ssize(groups) - first;
    std::vector<Matrix> parts;
    Index steps = 0;
    bool has_gaps = false;
    for (const Matrix& sequence : sequences) {
      parts.emplace_back(sequence.middleRows(first, size));
      steps += sequence.cols();
      has_gaps = has_gaps || parts.back().hasNaN();
    }
    groups[i] = holding_group(size);
    for (int round = 0; round < (has_gaps ? 3 : 1); ++round) {
      groups[i] = improve(groups[i], parts, steps);
    }
  });
  return Autoregression(std::move(groups));
}

}  // namespace predstate::detail
