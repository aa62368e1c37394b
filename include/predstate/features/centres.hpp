#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include "predstate/features/distances.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

struct Version1;

namespace kernels {

PREDSTATE_KERNEL(subtract_origin, (const real* point, const real* origin, integer size, narrow* centred))
({
  for (integer i = 0; i < size; ++i) {
    centred[i] = (narrow)(point[i] - origin[i]);
  }
});

/// The place of the first smallest value; 0 if they are NaN.
PREDSTATE_FUNCTION(integer, find_nearest, (least_of), (const narrow* distances, integer count))
({
  const narrow least = least_of(distances, count);
  for (integer i = 0; i < count; ++i) {
    if (distances[i] == least) {
      return i;
    }
  }
  return 0;
});

}  // namespace kernels

inline Index nearest(const float* distances, Index count) { return kernels::find_nearest(distances, count); }

/// Fixed points, and the distances of inputs from them.
template <class D = Euclidean>
class Centres {
  static_assert(Distance<D>);
  /// Named through `D`, so that Eigen's expressions are compiled only for a program that uses centres.
  using Scalar = std::conditional_t<true, float, D>;
  using Column = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

 public:
  Centres() = default;
  /// One column a centre.
  explicit Centres(const Matrix& points, D distance = {}) : distance_(std::move(distance)) { take(points); }

  [[nodiscard]] Index input_size() const { return origin_.size(); }
  [[nodiscard]] Index count() const { return points_.cols(); }
  [[nodiscard]] Index padded_count() const { return round_up(count(), row_padding<float>); }
  [[nodiscard]] Matrix points() const { return points_.template cast<double>().colwise() + origin_; }

  /// Calls `visit(column, distances)` for each input. The distances are padded to `padded_count` and may
  /// be overwritten.
  template <class Visit>
  void measure(Input inputs, Scratch& scratch, const Visit& visit) const {
    const Index block = std::min<Index>(inputs.cols(), 32);
    Temporary<Scalar> centred(scratch, input_size(), block);
    Temporary<Scalar> distances(scratch, padded_count(), block);
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index columns = std::min(block, inputs.cols() - first);
      for (Index i = 0; i < columns; ++i) {
        call(kernels::subtract_origin, scratch, column_of(inputs, first + i), origin_, input_size(),
             column_of(centred, i));
      }
      distances.bottomRows(padded_count() - count()).setZero();
      fill(centred.leftCols(columns), distances.leftCols(columns), scratch);
      for (Index i = 0; i < columns; ++i) {
        visit(first + i, distances.col(i));
      }
    }
  }

  /// Files hold no padding, and the points only once.
  static void fields(const Centres& self, auto& archive) {
    archive(self.distance_, self.origin_, self.points_, Column(self.squares_.head(self.count())));
  }
  static void fields(Centres& self, auto& archive) {
    Column squares;
    archive(self.distance_, self.origin_, self.points_, squares);
    self.lay_out(squares);
  }

 private:
  friend Version1;

  void take(const auto& points) {
    origin_ = points.rowwise().mean();
    const auto centred = (points.colwise() - origin_).eval();
    points_ = centred.template cast<float>();
    lay_out(centred.colwise().squaredNorm().transpose().template cast<float>());
  }

  void lay_out(const Column& squares) {
    require(count() > 0 && input_size() > 0 && points_.rows() == input_size() && squares.size() == count(),
            "a set of centres has the wrong shape");
    rows_ = AffineOf<Scalar>(count(), input_size());
    rows_.weights() = points_.transpose();
    squares_.setZero(padded_count());
    squares_.head(count()) = squares;
  }

  void fill(InputOf<Scalar> inputs, OutputOf<Scalar> distances, Scratch& scratch) const {
    if constexpr (ProductDistance<D>) {
      rows_.apply(inputs, distances.topRows(count()), scratch);
      for (Index i = 0; i < inputs.cols(); ++i) {
        call(D::from_products, scratch, column_of(inputs, i), input_size(), squares_, count(),
             column_of(distances, i));
      }
    } else if constexpr (std::same_as<D, Manhattan>) {
      for (Index i = 0; i < inputs.cols(); ++i) {
        note(kernels::manhattan, scratch, rows_.unpadded(), count(), input_size(), column_of(inputs, i),
             column_of(distances, i));
      }
      manhattan_distances(rows_.parameters(), inputs, distances);
    } else {
      require(scratch.recorder() == nullptr, "a distance of your own cannot be recorded");
      for (Index i = 0; i < inputs.cols(); ++i) {
        for (Index centre = 0; centre < count(); ++centre) {
          distances(centre, i) = distance_(points_.col(centre), inputs.col(i));
        }
      }
    }
  }

  D distance_{};
  Vector origin_;
  MatrixOf<Scalar> points_;
  /// The points again, as padded rows.
  AffineOf<Scalar> rows_;
  Column squares_;
};

}  // namespace predstate::detail
