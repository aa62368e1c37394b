#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

inline Matrix covariance(const Matrix& columns) {
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  return centred * centred.transpose() / std::max<double>(1, static_cast<double>(columns.cols()));
}

/// Eigenvalues of a symmetric matrix, largest first, with the eigenvectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

inline Spectrum spectrum(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

}  // namespace predstate::detail
