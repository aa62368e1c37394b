#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

/// Chooses and weighs estimates of the same held-out targets. Each rung costs time at inference, so a later
/// one must clearly pay for itself.
class Blender {
 public:
  /// `errors` are the candidates' outputs less the targets, cheapest candidate first. Values are weighed row
  /// by row; the rows of tags share their weights.
  Blender(const std::vector<Matrix>& errors, bool by_row) : errors_(errors), by_row_(by_row) {}

  /// One column of row weights for each candidate. Each row sums to 1.
  [[nodiscard]] Matrix weights() const {
    const Index count = std::ssize(errors_);
    Index best = 0;
    for (Index i = 1; i < count; ++i) {
      best = loss(errors_[i]) < loss(errors_[best]) - margin ? i : best;
    }
    Matrix shares = Matrix::Zero(errors_.front().rows(), count);
    shares.col(best).setOnes();
    Matrix blended = errors_[best];
    for (Index round = 1; round < count; ++round) {
      Index chosen = -1;
      double least = loss(blended) - margin;
      for (Index i = 0; i < count; ++i) {
        if (const double candidate = loss(mixed(blended, i));
            shares.col(i).isZero(0) && candidate < least && best_share(blended, i).maxCoeff() > least_share) {
          chosen = i;
          least = candidate;
        }
      }
      if (chosen < 0) {
        break;
      }
      const Vector share = best_share(blended, chosen);
      shares = (1 - share.array()).matrix().asDiagonal() * shares;
      shares.col(chosen) = share;
      blended = mixed(blended, chosen);
    }
    return shares;
  }

 private:
  /// In the logarithm of the squared error.
  static constexpr double margin = 0.015;
  static constexpr double least_share = 0.15;

  [[nodiscard]] Eigen::ArrayXd pooled(const Vector& rows) const {
    return by_row_ ? Eigen::ArrayXd(rows) : Eigen::ArrayXd::Constant(rows.size(), rows.sum());
  }

  [[nodiscard]] double loss(const Matrix& errors) const {
    const double mean = (pooled(errors.rowwise().squaredNorm()) + 1e-24).log().mean();
    return std::isnan(mean) ? std::numeric_limits<double>::infinity() : mean;
  }

  [[nodiscard]] Vector best_share(const Matrix& blended, Index candidate) const {
    const Matrix change = blended - errors_[candidate];
    const Eigen::ArrayXd share = pooled(blended.cwiseProduct(change).rowwise().sum()) /
                                 (pooled(change.rowwise().squaredNorm()) + 1e-30);
    return share.max(0).min(1);
  }

  [[nodiscard]] Matrix mixed(const Matrix& blended, Index candidate) const {
    return blended + best_share(blended, candidate).asDiagonal() * (errors_[candidate] - blended);
  }

  const std::vector<Matrix>& errors_;
  bool by_row_;
};

}  // namespace predstate::detail
