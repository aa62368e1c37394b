#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <string_view>

#include "predstate/detail/vector_kernels.hpp"

namespace predstate {

using Point = const Eigen::Ref<const Eigen::VectorXf>&;

/// A non-negative function of two points, from which the mean of the centres has been subtracted. To be
/// saved with a model it also lists its `fields`.
template <class T>
concept Distance = std::semiregular<T> && requires(const T& distance, Point point) {
  { distance(point, point) } -> std::convertible_to<float>;
};

namespace detail::kernels {

/// Turns a point's inner products with the centres into distances. `squares` has the centres' squared norms.
/// Both are padded to whole blocks.
PREDSTATE_FUNCTION(void, euclidean_from_products, (dot_product),
                   (const narrow* point, integer size, const narrow* squares, integer count,
                    narrow* products))
({
  const narrow square = dot_product(point, point, size);
  for (integer i = 0; i < count; i += block_size) {
    store(products + i, larger(load(squares + i) + square - 2 * load(products + i), 0.0F));
  }
});

PREDSTATE_FUNCTION(block, cosine_distance, (), (block product, block squares))
({
  const narrow tiny = 1e-30F;
  return 1 - product / sqrt(squares + tiny);
});

PREDSTATE_FUNCTION(void, cosine_from_products, (dot_product, cosine_distance),
                   (const narrow* point, integer size, const narrow* squares, integer count,
                    narrow* products))
({
  const narrow square = dot_product(point, point, size);
  for (integer i = 0; i < count; i += block_size) {
    store(products + i, cosine_distance(load(products + i), load(squares + i) * square));
  }
});

/// The plain counterpart of `manhattan_distances`. `centres` has one row a centre.
PREDSTATE_KERNEL(manhattan,
                 (const narrow* centres, integer count, integer size, const narrow* point, narrow* distances))
({
  for (integer i = 0; i < count; ++i) {
    narrow sum = 0;
    for (integer k = 0; k < size; ++k) {
      sum += (narrow)fabs(centres[k * count + i] - point[k]);
    }
    distances[i] = sum;
  }
});

}  // namespace detail::kernels

/// The squared Euclidean distance, which makes exp(-D / tau) a Gaussian.
struct Euclidean {
  static constexpr std::string_view saved_name = "euclidean";
  static constexpr auto from_products = detail::kernels::euclidean_from_products;

  float operator()(const auto& a, const auto& b) const { return (a - b).squaredNorm(); }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

/// The sum of the absolute differences. Its features suit tags that depend on a few of many channels.
struct Manhattan {
  static constexpr std::string_view saved_name = "manhattan";

  float operator()(const auto& a, const auto& b) const { return (a - b).template lpNorm<1>(); }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

/// One less the cosine of the angle between the points; 1 if either is zero.
struct Cosine {
  static constexpr std::string_view saved_name = "cosine";
  static constexpr auto from_products = detail::kernels::cosine_from_products;

  float operator()(const auto& a, const auto& b) const {
    using Block = detail::kernels::Block<float>;
    return least_of_lanes(
        detail::kernels::cosine_distance(Block(a.dot(b)), Block(a.squaredNorm() * b.squaredNorm())));
  }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

namespace detail {

/// A distance that follows from inner products and squared norms, so that one matrix product gives many.
template <class T>
concept ProductDistance = Distance<T> && requires { sources_of(T::from_products); };

/// From each row of `centres`, which is padded, to each column of `inputs`. Several sums grow at once, so
/// that none waits for its last addition.
template <class Scalar>
void manhattan_distances(const MatrixOf<Scalar>& centres, InputOf<float> inputs, OutputOf<float> distances) {
  using Chunk = Eigen::Array<Scalar, row_padding<float>, 1>;
  const auto tile = [&]<int Columns>(Index row, Index first) {
    std::array<Chunk, Columns> sums;
    sums.fill(Chunk::Zero());
    for (Index k = 0; k < inputs.rows(); ++k) {
      const Chunk coordinates = Chunk::Map(centres.col(k).data() + row);
#pragma GCC unroll 4
      for (int j = 0; j < Columns; ++j) {
        sums[j] += (coordinates - inputs(k, first + j)).abs();
      }
    }
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
      Chunk::Map(&distances(row, first + j)) = sums[j];
    }
  };
  for (Index row = 0; row < distances.rows(); row += row_padding<float>) {
    Index first = 0;
    for (; first + 4 <= inputs.cols(); first += 4) {
      tile.template operator()<4>(row, first);
    }
    for (; first < inputs.cols(); ++first) {
      tile.template operator()<1>(row, first);
    }
  }
}

}  // namespace detail

}  // namespace predstate
