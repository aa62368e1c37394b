#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/core/matrix.hpp"
#include "predstate/detail/deferred.hpp"

namespace predstate::detail {

template <PREDSTATE_DEFERRED>
Matrix covariance(const Matrix& columns) {
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  return centred * centred.transpose() / std::max<double>(1, static_cast<double>(columns.cols()));
}
PREDSTATE_PRECOMPILED(covariance);

/// Eigenvalues of a symmetric matrix, largest first, with the eigenvectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

template <PREDSTATE_DEFERRED>
Spectrum spectrum(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}
PREDSTATE_PRECOMPILED(spectrum);

/// The value that this share of the values do not exceed. There must be some.
template <class = void>
double quantile(std::vector<double> values, double share) {
  const auto at =
      values.begin() +
      std::min(static_cast<Index>(share * static_cast<double>(values.size() + 1)), std::ssize(values) - 1);
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

/// Pearson's correlation of pairs, and the least-squares line through them. Pairs with a NaN are left out.
class Correlation {
 public:
  void add(double x, double y) {
    if (std::isnan(x + y)) {
      return;
    }
    const double from_x = x - mean_x_;
    const double from_y = y - mean_y_;
    const double share = 1 / ++count_;
    mean_x_ += share * from_x;
    mean_y_ += share * from_y;
    xx_ += from_x * (x - mean_x_);
    xy_ += from_x * (y - mean_y_);
    yy_ += from_y * (y - mean_y_);
  }

  /// The share of either's variance that the other explains; 0 for too few pairs to tell.
  [[nodiscard]] double explained() const {
    constexpr double fewest_pairs = 16;
    return count_ >= fewest_pairs && xx_ > 0 && yy_ > 0 ? xy_ / xx_ * (xy_ / yy_) : 0;
  }
  [[nodiscard]] double slope() const { return xy_ / xx_; }
  [[nodiscard]] double offset() const { return mean_y_ - slope() * mean_x_; }

 private:
  double count_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
};

}  // namespace predstate::detail
