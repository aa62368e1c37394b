#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <string_view>
#include <utility>

#include "predstate/run/affine.hpp"

namespace predstate {

using Point = const Eigen::Ref<const Eigen::VectorXf>&;

// clang-format off
/// A non-negative function of two points, from which the mean of the centres has been subtracted. To be
/// saved with a model it also lists its `fields`.
template <class T>
concept Distance = std::semiregular<T> && requires(const T& distance, Point point) {
  { distance(point, point) } -> std::convertible_to<float>;
};

namespace detail {

/// A distance that follows from inner products and squared norms, so that one matrix product gives many.
template <class T>
concept ProductDistance = Distance<T> && requires(Eigen::ArrayXf& products) {
  T::from_products(products, products, 1.0F);
};
// clang-format on

}  // namespace detail

/// The squared Euclidean distance, which makes exp(-D / tau) a Gaussian.
struct Euclidean {
  static constexpr std::string_view saved_name = "euclidean";

  float operator()(Point a, Point b) const { return (a - b).squaredNorm(); }
  static void from_products(auto&& products, const auto& squares, float square) {
    products = (squares + square - 2 * products).max(0.0F);
  }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

/// The sum of the absolute differences. Its features suit tags that depend on a few of many channels.
struct Manhattan {
  static constexpr std::string_view saved_name = "manhattan";

  float operator()(Point a, Point b) const { return (a - b).lpNorm<1>(); }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

/// One less the cosine of the angle between the points; 1 if either is zero.
struct Cosine {
  static constexpr std::string_view saved_name = "cosine";
  static constexpr float tiny = 1e-30F;

  float operator()(Point a, Point b) const {
    return 1 - a.dot(b) / std::sqrt(a.squaredNorm() * b.squaredNorm() + tiny);
  }
  static void from_products(auto&& products, const auto& squares, float square) {
    products = 1 - products / (squares * square + tiny).sqrt();
  }
  static void fields(auto& /*self*/, auto& /*archive*/) {}
};

namespace detail {

/// From each row of `centres`, which is padded, to each column of `inputs`. Several sums grow at once, so
/// that none waits for its last addition.
inline void manhattan_distances(const MatrixOf<float>& centres, InputOf<float> inputs,
                                OutputOf<float> distances) {
  using Chunk = Eigen::Array<float, row_padding<float>, 1>;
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

/// Fixed points, and the distances of inputs from them.
template <Distance D = Euclidean>
class Centres {
 public:
  Centres() = default;
  /// One column a centre.
  explicit Centres(const Matrix& points, D distance = {})
      : distance_(std::move(distance)), origin_(points.rowwise().mean()) {
    const Matrix centred = points.colwise() - origin_;
    points_ = centred.cast<float>();
    rows_ = AffineOf<float>(centred.transpose(), Vector::Zero(count()));
    squares_.setZero(padded_count());
    squares_.head(count()) = centred.colwise().squaredNorm().transpose().cast<float>();
  }

  [[nodiscard]] Index input_size() const { return origin_.size(); }
  [[nodiscard]] Index count() const { return points_.cols(); }
  [[nodiscard]] Index padded_count() const { return round_up(count(), row_padding<float>); }
  [[nodiscard]] Matrix points() const { return points_.cast<double>().colwise() + origin_; }

  /// Calls `visit(column, distances)` for each input. The distances are padded to `padded_count` and may
  /// be overwritten.
  template <class Visit>
  void measure(Input inputs, Scratch& scratch, const Visit& visit) const {
    const Index block = std::min<Index>(inputs.cols(), 32);
    Temporary<float> centred(scratch, input_size(), block);
    Temporary<float> distances(scratch, padded_count(), block);
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index columns = std::min(block, inputs.cols() - first);
      centred.leftCols(columns) = (inputs.middleCols(first, columns).colwise() - origin_).cast<float>();
      distances.bottomRows(padded_count() - count()).setZero();
      fill(centred.leftCols(columns), distances.leftCols(columns));
      for (Index i = 0; i < columns; ++i) {
        visit(first + i, distances.col(i));
      }
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.distance_, self.origin_, self.points_, self.rows_, self.squares_);
  }

  void validate() const {
    require(count() > 0 && input_size() > 0 && points_.rows() == input_size() &&
                rows_.input_size() == input_size() && rows_.output_size() == count() &&
                squares_.size() == padded_count(),
            "a set of centres has the wrong shape");
  }

 private:
  void fill(InputOf<float> inputs, OutputOf<float> distances) const {
    if constexpr (ProductDistance<D>) {
      rows_.apply(inputs, distances.topRows(count()));
      for (Index i = 0; i < inputs.cols(); ++i) {
        D::from_products(distances.col(i).array(), squares_.array(), inputs.col(i).squaredNorm());
      }
    } else if constexpr (std::same_as<D, Manhattan>) {
      manhattan_distances(rows_.parameters(), inputs, distances);
    } else {
      for (Index i = 0; i < inputs.cols(); ++i) {
        for (Index centre = 0; centre < count(); ++centre) {
          distances(centre, i) = distance_(points_.col(centre), inputs.col(i));
        }
      }
    }
  }

  D distance_{};
  Vector origin_;
  MatrixOf<float> points_;
  /// The points again, as padded rows.
  AffineOf<float> rows_;
  Eigen::VectorXf squares_;
};

/// The place of the first smallest value; 0 if they are NaN.
inline Index nearest(const float* distances, Index count) {
  const float least = Eigen::ArrayXf::Map(distances, count).minCoeff();
  return (std::find(distances, distances + count, least) - distances) % count;
}

}  // namespace detail

}  // namespace predstate
