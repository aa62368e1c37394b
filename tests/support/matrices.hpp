#pragma once

#include <cmath>

#include "predstate/core/matrix.hpp"

namespace ps = predstate;
using ps::Index;
using ps::Matrix;
using ps::missing;
using ps::Vector;

inline double rms(const Matrix& errors) {
  return std::sqrt(errors.squaredNorm() / static_cast<double>(errors.size()));
}

inline double largest_difference(const Matrix& a, const Matrix& b) {
  ps::require(a.rows() == b.rows() && a.cols() == b.cols(), "the shapes differ");
  return a.size() == 0 ? 0 : Matrix(a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}
