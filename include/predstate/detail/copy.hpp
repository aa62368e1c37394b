#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "predstate/detail/kernel.hpp"

// Columns here are often a handful of values long, where the set-up of a general copy costs more than
// the copy itself.

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(copy, (const other* from, integer count, number* to))
({
  for (integer i = 0; i < count; ++i) {
    to[i] = (number)from[i];
  }
});

PREDSTATE_KERNEL(fill, (real value, integer count, number* to))
({
  for (integer i = 0; i < count; ++i) {
    to[i] = (number)value;
  }
});

}  // namespace kernels

/// Columns in memory.
template <class Scalar>
struct Strided {
  Scalar* data;
  Index stride;

  [[nodiscard]] Strided from(Index column) const { return {data + column * stride, stride}; }
  [[nodiscard]] auto view(Index rows, Index columns) const {
    return MatrixOf<std::remove_const_t<Scalar>>::Map(data, rows, columns, Eigen::OuterStride<>(stride));
  }
};

/// For at least `Piece` rows. The last piece of a column overlaps the one before it.
template <Index Piece, class Scalar>
EIGEN_ALWAYS_INLINE void copy_pieces(Strided<const Scalar> from, Index rows, Index columns,
                                     Strided<Scalar> to) {
  for (; columns > 0; --columns, from.data += from.stride, to.data += to.stride) {
    for (Index i = 0; i + Piece < rows; i += Piece) {
      std::memcpy(to.data + i, from.data + i, Piece * sizeof(Scalar));
    }
    std::memcpy(to.data + rows - Piece, from.data + rows - Piece, Piece * sizeof(Scalar));
  }
}

template <class Scalar>
EIGEN_ALWAYS_INLINE void copy_strided(Strided<const Scalar> from, Index rows, Index columns,
                                      Strided<Scalar> to) {
  if (rows >= 8) {
    copy_pieces<8>(from, rows, columns, to);
  } else if (rows >= 2) {
    copy_pieces<2>(from, rows, columns, to);
  } else if (rows == 1) {
    copy_pieces<1>(from, rows, columns, to);
  }
}

template <class Scalar>
EIGEN_ALWAYS_INLINE void copy_values(const Scalar* from, Index count, Scalar* to) {
  copy_strided<Scalar>({from, 0}, count, 1, {to, 0});
}

/// Both arguments are matrices, maps or blocks of one shape.
template <class From, class To>
EIGEN_ALWAYS_INLINE void copy_columns(const From& from, To&& to) {
  eigen_assert(from.rows() == to.rows() && from.cols() == to.cols());
  copy_strided<typename From::Scalar>({from.data(), from.colStride()}, from.rows(), from.cols(),
                                      {to.data(), to.colStride()});
}

/// Within a causal step, a copy takes the scratch and is recorded. It may also convert between number types.
template <class From, class To>
EIGEN_ALWAYS_INLINE void copy_values(const From* from, Index count, To* to, const Scratch& scratch) {
  note(kernels::copy, scratch, std::span(from, count), count, std::span(to, count));
  if constexpr (std::is_same_v<From, To>) {
    copy_values(from, count, to);
  } else {
    kernels::copy(from, count, to);
  }
}

template <class From, class To>
EIGEN_ALWAYS_INLINE void copy_columns(const From& from, To&& to, const Scratch& scratch) {
  if constexpr (std::is_same_v<typename From::Scalar, typename std::decay_t<To>::Scalar>) {
    if (scratch.recorder() == nullptr) [[likely]] {
      copy_columns(from, to);
      return;
    }
  }
  for (Index column = 0; from.rows() > 0 && column < from.cols(); ++column) {
    call(kernels::copy, scratch, column_of(from, column), from.rows(), column_of(to, column));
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

}  // namespace predstate::detail
