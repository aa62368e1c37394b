#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "predstate/detail/block.hpp"

// Products of small matrices on Eigen's packets. Unlike Eigen's own product this neither repacks nor
// allocates, and a column's result does not depend on which other columns are computed with it.

namespace predstate::detail {

/// result = initial + left * right, by pointers and strides. Whole packets of `left` and `initial` are read,
/// so `compute` is for those who padded both. `multiply` takes any matrices.
template <class Scalar>
struct Product {
  const Scalar* left;
  Index left_stride;
  const Scalar* right;
  Index right_row_stride;
  Index right_column_stride;
  /// Null for zero. A stride of 0 repeats one column.
  const Scalar* initial;
  Index initial_stride;
  Scalar* result;
  Index result_stride;
  Index rows;
  Index depth;
  Index columns;
};

/// The most packets of rows whose sums for four columns stay in registers.
inline constexpr int tile_height = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32 ? 5 : 3;

/// A ragged tile is the last rows of matrices that end within a packet.
template <bool Ragged, class Scalar>
EIGEN_ALWAYS_INLINE Packet<Scalar> load_rows(const Scalar* from, Index count) {
  if constexpr (Ragged) {
    return load_first(from, count);
  } else {
    return Eigen::internal::ploadu<Packet<Scalar>>(from);
  }
}

/// sums += one column of the left factor times one row of the right.
template <bool Ragged, class Scalar, int Packets, int Columns>
EIGEN_ALWAYS_INLINE void add_term(Packet<Scalar> (&sums)[Columns][Packets], const Scalar* left,
                                  const Scalar* right, Index right_stride, Index last_count) {
  namespace simd = Eigen::internal;
  Packet<Scalar> terms[Packets];
#pragma GCC unroll 8
  for (int i = 0; i < Packets; ++i) {
    auto term = load_rows<Ragged>(left + i * packet_size<Scalar>, last_count);
#if defined(__GNUC__) && defined(EIGEN_VECTORIZE_AVX)
    // Keeps it in a register. GCC would load it again for each column, and loads would set the pace.
    if constexpr (Columns > 1 || EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32) {
      asm("" : "+v"(term));
    }
#endif
    terms[i] = term;
  }
#pragma GCC unroll 8
  for (int j = 0; j < Columns; ++j) {
    const auto factor = simd::pset1<Packet<Scalar>>(right[j * right_stride]);
#pragma GCC unroll 8
    for (int i = 0; i < Packets; ++i) {
      sums[j][i] = simd::pmadd(terms[i], factor, sums[j][i]);
    }
  }
}

/// Columns [column, end) of `Packets` packets of rows, `Columns` at a time, with all sums in registers.
template <class Scalar, int Packets, int Columns, bool Ragged = false>
void multiply_tiles(const Product<Scalar>& product, Index row, Index column, Index end) {
  namespace simd = Eigen::internal;
  using Lanes = Packet<Scalar>;
  constexpr Index size = packet_size<Scalar>;
  // A low tile would wait for its few sums, so it adds up odd terms apart. Only a low product has such tiles,
  // so the order of a column's terms is the same at every width.
  constexpr bool is_low = Packets <= tile_height / 2;
  const Product<Scalar> p = product;
  const Index last_count = std::min(size, p.rows - row - (Packets - 1) * size);
  for (; column < end; column += Columns) {
    Lanes sums[Columns][Packets];
    Lanes odd_sums[Columns][Packets];
#pragma GCC unroll 8
    for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 8
      for (int i = 0; i < Packets; ++i) {
        odd_sums[j][i] = simd::pset1<Lanes>(0);
        sums[j][i] = p.initial ? load_rows<Ragged>(
                                     p.initial + (column + j) * p.initial_stride + row + i * size, last_count)
                               : odd_sums[j][i];
      }
    }
    const Scalar* left = p.left + row;
    const Scalar* right = p.right + column * p.right_column_stride;
    Index k = 0;
    for (; is_low && k + 1 < p.depth; k += 2, left += 2 * p.left_stride, right += 2 * p.right_row_stride) {
      add_term<Ragged>(sums, left, right, p.right_column_stride, last_count);
      add_term<Ragged>(odd_sums, left + p.left_stride, right + p.right_row_stride, p.right_column_stride,
                       last_count);
    }
    for (; k < p.depth; ++k, left += p.left_stride, right += p.right_row_stride) {
      add_term<Ragged>(sums, left, right, p.right_column_stride, last_count);
    }
#pragma GCC unroll 8
    for (int j = 0; j < Columns; ++j) {
      Scalar* result = p.result + (column + j) * p.result_stride + row;
#pragma GCC unroll 8
      for (int i = 0; i < Packets; ++i) {
        const Lanes sum = is_low ? simd::padd(sums[j][i], odd_sums[j][i]) : sums[j][i];
        if (i + 1 < Packets || last_count == size) {
          simd::pstoreu(result + i * size, sum);
        } else {
          store_first(result + i * size, sum, last_count);
        }
      }
    }
  }
}

/// Covers all rows with tiles of nearly equal height, at most `sizeof...(Heights)` packets each.
template <class Scalar, int Columns, int... Heights>
EIGEN_ALWAYS_INLINE void multiply_columns(const Product<Scalar>& product, Index first, Index end,
                                          std::integer_sequence<int, Heights...> /*heights*/) {
  static constexpr std::array tiles{&multiply_tiles<Scalar, Heights + 1, Columns>...};
  constexpr Index tallest = sizeof...(Heights);
  Index remaining = divide_up(product.rows, packet_size<Scalar>);
  for (Index row = 0; remaining > 0;) {
    const Index packets = remaining <= tallest ? remaining : std::min(tallest, divide_up(remaining, 2));
    tiles[packets - 1](product, row, first, end);
    row += packets * packet_size<Scalar>;
    remaining -= packets;
  }
}

template <class Scalar>
EIGEN_DONT_INLINE void compute(const Product<Scalar>& product) {
  constexpr auto heights = std::make_integer_sequence<int, tile_height>();
  // Wide products go in strips, so that the right factor stays in the cache for all rows.
  constexpr Index strip = 64;
  const Index fours = product.columns / 4 * 4;
  const Index pairs = product.columns / 2 * 2;
  for (Index first = 0; first < fours; first += strip) {
    multiply_columns<Scalar, 4>(product, first, std::min(fours, first + strip), heights);
  }
  if (fours < pairs) {
    multiply_columns<Scalar, 2>(product, fours, pairs, heights);
  }
  if (pairs < product.columns) {
    multiply_columns<Scalar, 1>(product, pairs, product.columns, std::make_integer_sequence<int, 8>());
  }
}

/// As `compute`, but reads nothing beyond the rows of the product.
template <class Scalar>
EIGEN_DONT_INLINE void compute_unpadded(const Product<Scalar>& product) {
  Product<Scalar> whole_packets = product;
  whole_packets.rows -= product.rows % packet_size<Scalar>;
  compute(whole_packets);
  if (whole_packets.rows < product.rows) {
    const Index fours = product.columns / 4 * 4;
    multiply_tiles<Scalar, 1, 4, true>(product, whole_packets.rows, 0, fours);
    multiply_tiles<Scalar, 1, 1, true>(product, whole_packets.rows, fours, product.columns);
  }
}

enum class Write { replace, add };

/// result = left * right, or result += left * right, for as many rows as `result` has. Arguments are
/// matrices, maps or blocks, and `right` may be transposed. It is a little faster if `left` has whole packets
/// of rows.
template <class Left, class Right, class Result>
void multiply(const Left& left, const Right& right, Result&& result, Write write = Write::replace) {
  using Scalar = typename Left::Scalar;
  eigen_assert(left.cols() == right.rows() && result.cols() == right.cols() && result.rows() <= left.rows());
  // Deep products go in slices, so that the left factor stays in the cache for all columns.
  constexpr Index slice = 128;
  const Index rows_read = round_up(result.rows(), packet_size<Scalar>);
  Index done = 0;
  do {
    const Index depth = left.cols() - done < 2 * slice || result.rows() % row_padding<Scalar> != 0
                            ? left.cols() - done
                            : slice;
    const bool adds = write == Write::add || done > 0;
    const bool is_padded = rows_read <= (adds ? result.rows() : left.rows());
    (is_padded ? compute<Scalar>
               : compute_unpadded<Scalar>)({left.data() + done * left.outerStride(), left.outerStride(),
                                            right.data() + done * right.rowStride(), right.rowStride(),
                                            right.colStride(), adds ? result.data() : nullptr,
                                            result.outerStride(), result.data(), result.outerStride(),
                                            result.rows(), depth, result.cols()});
    done += depth;
  } while (done < left.cols());
}

}  // namespace predstate::detail
