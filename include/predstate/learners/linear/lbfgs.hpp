#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/detail/deferred.hpp"

namespace predstate::detail {

/// Limited-memory BFGS with a backtracking line search, for smooth convex losses that are not negative.
template <PREDSTATE_DEFERRED>
class Lbfgs {
 public:
  /// Returns the loss at a point and writes its gradient.
  using Loss = std::function<double(const Matrix& point, Matrix& gradient)>;
  /// Multiplies by a guess at the inverse Hessian.
  using Preconditioner = std::function<Matrix(const Matrix&)>;

  Lbfgs(Loss loss, Preconditioner preconditioner)
      : loss_(std::move(loss)), preconditioner_(std::move(preconditioner)) {}

  /// Stops when the next step promises less than the share `tolerance` of the loss.
  Matrix minimise(Matrix point, double tolerance, Index most_steps) {
    Matrix gradient;
    double loss = loss_(point, gradient);
    for (Index steps = 0; steps < most_steps; ++steps) {
      Matrix step = -newton_step(gradient);
      if (!(-dot(step, gradient) > tolerance * loss)) {
        break;
      }
      Matrix next_gradient;
      double next_loss = loss_(point + step, next_gradient);
      for (int cuts = 0; !(next_loss <= loss + 1e-4 * dot(step, gradient)); ++cuts) {
        if (cuts == most_cuts) {
          return point;
        }
        step *= 0.3;
        next_loss = loss_(point + step, next_gradient);
      }
      point += step;
      remember(std::move(step), next_gradient - gradient);
      loss = next_loss;
      gradient.swap(next_gradient);
    }
    return point;
  }

 private:
  static constexpr std::size_t memory = 12;
  static constexpr int most_cuts = 10;

  struct Pair {
    Matrix step;
    Matrix change;
    double curvature;
  };

  static double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

  void remember(Matrix step, Matrix change) {
    const double curvature = dot(step, change);
    if (curvature > 0) {
      scale_ = curvature / dot(change, preconditioner_(change));
      pairs_.push_back({std::move(step), std::move(change), curvature});
    }
    if (pairs_.size() > memory) {
      pairs_.pop_front();
    }
  }

  [[nodiscard]] Matrix newton_step(Matrix direction) const {
    std::vector<double> shares(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      shares[i] = dot(pairs_[i].step, direction) / pairs_[i].curvature;
      direction -= shares[i] * pairs_[i].change;
    }
    direction = scale_ * preconditioner_(direction);
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      direction += (shares[i] - dot(pairs_[i].change, direction) / pairs_[i].curvature) * pairs_[i].step;
    }
    return direction;
  }

  Loss loss_;
  Preconditioner preconditioner_;
  std::deque<Pair> pairs_;
  double scale_ = 1;
};

}  // namespace predstate::detail
