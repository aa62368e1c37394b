#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "predstate/core/matrix.hpp"
#include "predstate/detail/deferred.hpp"

namespace predstate::detail {

/// Chooses and weighs estimates of the same held-out targets, by greedy forward selection. Each rung costs
/// time at inference, so a later one must clearly pay for itself.
///
/// Errors come in runs, and a few runs may decide between two rungs. So the choice is made on every half of
/// six stretches of the steps, and averaged: where the evidence is thin, both rungs stay.
template <PREDSTATE_DEFERRED>
class Blender {
 public:
  /// `errors` are the candidates' outputs less the targets, cheapest candidate first. Values are weighed row
  /// by row; the rows of tags share their weights.
  Blender(const std::vector<Matrix>& errors, bool by_row)
      : count_(std::ssize(errors)),
        target_rows_(errors.front().rows()),
        rows_(by_row ? target_rows_ : 1),
        steps_(errors.front().cols()),
        products_(Matrix::Zero(rows_ * count_ * count_, stretches)) {
    // A candidate that has failed counts as this bad.
    constexpr double failed = 1e30;
    for (Index a = 0; a < count_; ++a) {
      for (Index b = 0; b <= a; ++b) {
        for (Index t = 0; t < steps_; ++t) {
          for (Index row = 0; row < target_rows_; ++row) {
            const double product = errors[a](row, t) * errors[b](row, t);
            products_(place(row % rows_, a, b), t * stretches / steps_) +=
                std::isfinite(product) ? product : failed;
          }
        }
      }
    }
  }

  /// One column of row weights for each candidate. Each row sums to 1. The share `hedge` goes in equal parts
  /// to all candidates that come near the best.
  [[nodiscard]] Matrix weights(double hedge) const {
    Matrix shares = Matrix::Zero(rows_, count_);
    for (unsigned chosen = 0; chosen < 1U << stretches; ++chosen) {
      if (std::popcount(chosen) == stretches / 2) {
        shares += greedy_shares(moments_of(chosen));
      }
    }
    shares = (1 - hedge) / shares.row(0).sum() * shares + hedge * equal_shares(moments_of(~0U));
    const double least = std::min(least_share, shares.rowwise().maxCoeff().minCoeff());
    for (Index i = 0; i < count_; ++i) {
      shares.col(i) *= shares.col(i).maxCoeff() < least ? 0 : 1;
    }
    shares.array().colwise() /= shares.rowwise().sum().array().eval();
    return shares.replicate(target_rows_ / rows_, 1);
  }

  /// A rung with less weight than this is not worth its time at inference.
  static constexpr double least_share = 0.15;

 private:
  static constexpr Index stretches = 6;
  /// What a further rung must gain, in the logarithm of the squared error: about the noise between two seeds.
  static constexpr double least_gain = 0.015;

  /// Only the products with b <= a are kept.
  [[nodiscard]] Index place(Index row, Index a, Index b) const {
    return (row * count_ + std::max(a, b)) * count_ + std::min(a, b);
  }

  /// The sums over the stretches whose bits are set.
  [[nodiscard]] Vector moments_of(unsigned chosen) const {
    Vector moments = Vector::Zero(products_.rows());
    for (Index stretch = 0; stretch < stretches; ++stretch) {
      moments += (chosen >> stretch & 1U) * products_.col(stretch);
    }
    return moments;
  }

  /// The sum over steps of the product of two blends' errors in one row.
  [[nodiscard]] double product(const Vector& moments, Index row, const Matrix& first,
                               const Matrix& second) const {
    double sum = 0;
    for (Index a = 0; a < count_; ++a) {
      for (Index b = 0; b < count_; ++b) {
        sum += moments(place(row, a, b)) * first(row, a) * second(row, b);
      }
    }
    return sum;
  }

  /// The mean logarithm of the rows' squared errors, so that each label counts by its relative gain.
  [[nodiscard]] double loss(const Vector& moments, const Matrix& shares) const {
    double sum = 0;
    for (Index row = 0; row < rows_; ++row) {
      sum += std::log(std::max(product(moments, row, shares, shares), 0.0) + 1e-24);
    }
    return sum / static_cast<double>(rows_);
  }

  [[nodiscard]] Matrix alone(Index candidate) const {
    Matrix shares = Matrix::Zero(rows_, count_);
    shares.col(candidate).setOnes();
    return shares;
  }

  /// A blend with as much of one more candidate as is best.
  [[nodiscard]] Matrix mixed(const Vector& moments, Matrix shares, Index candidate) const {
    const Matrix change = shares - alone(candidate);
    for (Index row = 0; row < rows_; ++row) {
      const double spread = std::max(product(moments, row, change, change), 1e-30);
      shares.row(row) -=
          std::clamp(product(moments, row, shares, change) / spread, 0.0, 1.0) * change.row(row);
    }
    return shares;
  }

  [[nodiscard]] Matrix equal_shares(const Vector& moments) const {
    // Rungs within this factor of the least squared error may well be the best on another recording.
    constexpr double near_factor = 1.4;
    // Blocks flatter a rung that has learned their neighbours by heart, by about this many steps' worth.
    constexpr double flattered_steps = 80;
    const double reach =
        near_factor * std::exp(flattered_steps / std::max(static_cast<double>(steps_), 100.0));
    Matrix shares(rows_, count_);
    ArrayXd squares(count_);
    for (Index row = 0; row < rows_; ++row) {
      for (Index i = 0; i < count_; ++i) {
        squares(i) = moments(place(row, i, i));
      }
      const Vector near = (squares <= reach * squares.minCoeff()).template cast<double>();
      shares.row(row) = near.transpose() / near.sum();
    }
    return shares;
  }

  [[nodiscard]] Matrix greedy_shares(const Vector& moments) const {
    Matrix shares = alone(0);
    for (Index i = 1; i < count_; ++i) {
      shares = loss(moments, alone(i)) < loss(moments, shares) - least_gain ? alone(i) : shares;
    }
    for (Index round = 1; round < count_; ++round) {
      const Matrix before = shares;
      double least = loss(moments, before) - least_gain;
      for (Index i = 0; i < count_; ++i) {
        const Matrix trial = mixed(moments, before, i);
        if (const double own = loss(moments, trial);
            before.col(i).isZero(0) && own < least && trial.col(i).maxCoeff() > least_share) {
          shares = trial;
          least = own;
        }
      }
      if (shares == before) {
        break;
      }
    }
    return shares;
  }

  Index count_;
  Index target_rows_;
  /// Rows that have weights of their own.
  Index rows_;
  Index steps_;
  /// For each of those and each two candidates, the sums of their errors' products; a column for each
  /// stretch.
  Matrix products_;
};

/// In long recordings a wrong tag comes in runs. A few runs cannot rank the two best candidates, and the run
/// that will matter on a new recording is seldom among them. Each overrules the other's long mistakes only if
/// both count the same. So this gives their weights, a column for each candidate, or nothing if the errors do
/// rank them.
template <PREDSTATE_DEFERRED>
std::optional<Matrix> even_pair(const std::vector<Matrix>& errors) {
  // So many runs give a squared error to about a fifth. Far fewer still show a factor of three.
  constexpr Index enough_runs = 100;
  constexpr double clearly_worse = 3;
  // No tag is wrong with a smaller squared error of the probabilities.
  constexpr double wrong = 0.5;
  const auto loss = [&](Index i) {
    const double sum = errors[i].squaredNorm();
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
  };
  std::vector<Index> order(errors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, loss);
  const Matrix& best = errors[order.front()];
  Index runs = 0;
  for (Index t = 1; t < best.cols(); ++t) {
    runs += best.col(t).squaredNorm() > wrong && best.col(t - 1).squaredNorm() <= wrong ? 1 : 0;
  }
  if (order.size() < 2 || runs >= enough_runs || !(loss(order[1]) < clearly_worse * loss(order[0]))) {
    return std::nullopt;
  }
  Matrix weights = Matrix::Zero(best.rows(), std::ssize(errors));
  weights.col(order[0]).setConstant(0.5);
  weights.col(order[1]).setConstant(0.5);
  return weights;
}

}  // namespace predstate::detail
