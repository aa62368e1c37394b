#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

/// Chooses and weighs estimates of the same held-out targets. Each rung costs time at inference, so a later
/// one must clearly pay for itself.
///
/// Errors come in runs, and a few runs may decide between two rungs. So the choice is made on every half of
/// six stretches of the steps, and averaged: where the evidence is thin, both rungs stay.
class Blender {
 public:
  /// `errors` are the candidates' outputs less the targets, cheapest candidate first. Values are weighed row
  /// by row; the rows of tags share their weights.
  Blender(const std::vector<Matrix>& errors, bool by_row)
      : count_(std::ssize(errors)),
        rows_(errors.front().rows()),
        steps_(errors.front().cols()),
        products_(Matrix::Zero(count_ * count_ * (by_row ? rows_ : 1), stretches)) {
    for (Index pair = 0; pair < count_ * count_; ++pair) {
      for (Index t = 0; t < steps_; ++t) {
        for (Index row = 0; row < rows_; ++row) {
          const double product = errors[pair / count_](row, t) * errors[pair % count_](row, t);
          products_((by_row ? row : 0) * count_ * count_ + pair, t * stretches / steps_) +=
              std::isfinite(product) ? product : 1e30;
        }
      }
    }
  }

  /// One column of row weights for each candidate. Each row sums to 1. The share `hedge` goes in equal parts
  /// to all candidates that come near the best.
  [[nodiscard]] Matrix weights(double hedge) const {
    Matrix shares = Matrix::Zero(products_.rows() / (count_ * count_), count_);
    for (unsigned chosen = 0; chosen < 1U << stretches; ++chosen) {
      Vector moments = Vector::Zero(products_.rows());
      for (Index stretch = 0; stretch < stretches; ++stretch) {
        moments += (chosen >> stretch & 1U) * products_.col(stretch);
      }
      if (std::popcount(chosen) == stretches / 2) {
        shares += greedy_shares(moments);
      }
    }
    shares = (1 - hedge) / shares.row(0).sum() * shares + hedge * equal_shares(products_.rowwise().sum());
    const double least = std::min(least_share, shares.rowwise().maxCoeff().minCoeff());
    for (Index i = 0; i < count_; ++i) {
      shares.col(i) *= shares.col(i).maxCoeff() < least ? 0 : 1;
    }
    shares.array().colwise() /= shares.rowwise().sum().array().eval();
    return shares.replicate(rows_ / shares.rows(), 1);
  }

 private:
  static constexpr Index stretches = 6;
  /// In the logarithm of the squared error.
  static constexpr double margin = 0.015;
  static constexpr double least_share = 0.15;

  /// The sum over steps of the product of two blends' errors in one row.
  [[nodiscard]] double product(const Vector& moments, Index row, const Matrix& a, const Matrix& b) const {
    double sum = 0;
    for (Index pair = 0; pair < count_ * count_; ++pair) {
      sum += moments(row * count_ * count_ + pair) * a(row, pair / count_) * b(row, pair % count_);
    }
    return sum;
  }

  [[nodiscard]] double loss(const Vector& moments, const Matrix& shares) const {
    double sum = 0;
    for (Index row = 0; row < shares.rows(); ++row) {
      sum += std::log(std::max(product(moments, row, shares, shares), 0.0) + 1e-24);
    }
    return sum / static_cast<double>(shares.rows());
  }

  [[nodiscard]] Matrix alone(Index candidate) const {
    Matrix shares = Matrix::Zero(products_.rows() / (count_ * count_), count_);
    shares.col(candidate).setOnes();
    return shares;
  }

  /// A blend with as much of one more candidate as is best.
  [[nodiscard]] Matrix mixed(const Vector& moments, Matrix shares, Index candidate) const {
    const Matrix change = shares - alone(candidate);
    for (Index row = 0; row < shares.rows(); ++row) {
      const double spread = std::max(product(moments, row, change, change), 1e-30);
      shares.row(row) -=
          std::clamp(product(moments, row, shares, change) / spread, 0.0, 1.0) * change.row(row);
    }
    return shares;
  }

  [[nodiscard]] Matrix equal_shares(const Vector& moments) const {
    Eigen::ArrayXd losses(count_);
    for (Index i = 0; i < count_; ++i) {
      losses(i) = loss(moments, alone(i));
    }
    // A few short blocks flatter a rung that has learned their neighbours by heart.
    const double reach = std::log(1.4) + 80 / std::max(static_cast<double>(steps_), 100.0);
    const Vector near = (losses < losses.minCoeff() + reach).cast<double>();
    return (near.transpose() / near.sum()).replicate(alone(0).rows(), 1);
  }

  [[nodiscard]] Matrix greedy_shares(const Vector& moments) const {
    Matrix shares = alone(0);
    for (Index i = 1; i < count_; ++i) {
      shares = loss(moments, alone(i)) < loss(moments, shares) - margin ? alone(i) : shares;
    }
    for (Index round = 1; round < count_; ++round) {
      const Matrix before = shares;
      double least = loss(moments, before) - margin;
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
  Index rows_;
  Index steps_;
  /// For each row and each two candidates, the sums of their errors' products; a column for each stretch.
  Matrix products_;
};

}  // namespace predstate::detail
