#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "predstate/core/matrix.hpp"

// Columns here are often a handful of values long, where the set-up of a general copy costs more than
// the copy itself.

namespace predstate {

template <class Scalar>
EIGEN_ALWAYS_INLINE void copy_values(const Scalar* from, Index count, Scalar* to) {
  // The last piece overlaps the one before it.
  const auto copy_pieces = [&]<Index Piece>() {
    for (Index i = 0; i + Piece < count; i += Piece) {
      std::memcpy(to + i, from + i, Piece * sizeof(Scalar));
    }
    std::memcpy(to + count - Piece, from + count - Piece, Piece * sizeof(Scalar));
  };
  if (count >= 8) {
    copy_pieces.template operator()<8>();
  } else if (count >= 2) {
    copy_pieces.template operator()<2>();
  } else if (count == 1) {
    *to = *from;
  }
}

/// Both arguments are matrices, maps or blocks of one shape.
template <class From, class To>
EIGEN_ALWAYS_INLINE void copy_columns(const From& from, To&& to) {
  eigen_assert(from.rows() == to.rows() && from.cols() == to.cols());
  for (Index column = 0; column < from.cols(); ++column) {
    copy_values(from.data() + column * from.colStride(), from.rows(), to.data() + column * to.colStride());
  }
}

/// The columns of all parts, which have the same number of rows.
inline Matrix side_by_side(const std::vector<Matrix>& parts) {
  Index columns = 0;
  for (const Matrix& part : parts) {
    columns += part.cols();
  }
  Matrix all(parts.empty() ? 0 : parts.front().rows(), columns);
  double* next = all.data();
  for (const Matrix& part : parts) {
    next = std::copy_n(part.data(), part.size(), next);
  }
  return all;
}

/// The rows of `top` above those of `bottom`.
inline Matrix stacked(Input top, Input bottom) {
  Matrix both(top.rows() + bottom.rows(), top.cols());
  copy_columns(top, both.topRows(top.rows()));
  copy_columns(bottom, both.bottomRows(bottom.rows()));
  return both;
}

}  // namespace predstate
