#pragma once

#include <algorithm>

#include "predstate/run/affine.hpp"

namespace predstate::detail {

/// output(o) = sum over i and j of weight(o, i, j) * left(i) * right(j): all that a spectral tagger computes.
template <class Scalar>
class BilinearMap {
 public:
  BilinearMap() = default;
  /// All zero.
  BilinearMap(Index outputs, Index left, Index right)
      : outputs_(outputs), right_(right), slices_(outputs * right, left) {}

  [[nodiscard]] Index output_size() const { return outputs_; }
  [[nodiscard]] Index left_size() const { return slices_.input_size(); }
  [[nodiscard]] Index right_size() const { return right_; }

  /// The weights for one j: outputs x left.
  [[nodiscard]] auto slice(Index j) const { return slices_.weights().middleRows(j * outputs_, outputs_); }
  void set_slice(Index j, const Matrix& weights) {
    slices_.weights().middleRows(j * outputs_, outputs_) = weights.cast<Scalar>();
  }

  /// Calls `visit(column, outputs)` for each pair of columns. The outputs may be overwritten.
  template <class Visit>
  void for_each(InputOf<Scalar> left, InputOf<Scalar> right, Scratch& scratch, const Visit& visit) const {
    const Index rows = slices_.output_size();
    const Index block = std::min<Index>(left.cols(), 16);
    // The second product reads whole packets, so up to one beyond the last slice.
    Temporary<Scalar> partial(scratch, rows + row_padding<Scalar>, block);
    Temporary<Scalar> outputs(scratch, outputs_, 1);
    for (Index column = 0; column < block; ++column) {
      std::fill_n(&partial(rows, column), row_padding<Scalar>, Scalar{0});
    }
    for (Index first = 0; first < left.cols(); first += block) {
      const Index count = std::min(block, left.cols() - first);
      slices_.apply(left.middleCols(first, count), partial.topLeftCorner(rows, count));
      for (Index i = 0; i < count; ++i) {
        multiply(MatrixOf<Scalar>::Map(&partial(0, i), outputs_, right_), right.col(first + i), outputs);
        visit(first + i, outputs.col(0));
      }
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.outputs_, self.right_, self.slices_); }

  void validate() const {
    require(std::min({outputs_, right_, left_size()}) > 0 && slices_.output_size() % outputs_ == 0 &&
                slices_.output_size() / outputs_ == right_,
            "a set of operators has the wrong shape");
  }

 private:
  Index outputs_ = 0;
  Index right_ = 0;
  AffineOf<Scalar> slices_;
};

}  // namespace predstate::detail
