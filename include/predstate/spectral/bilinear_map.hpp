#pragma once

#include <algorithm>
#include <span>

#include "predstate/detail/copy.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

/// The plain counterpart of `multiply`, for one column.
PREDSTATE_KERNEL(mix_slices,
                 (const number* slices, integer rows, integer count, const number* shares, number* mixed))
({
  for (integer i = 0; i < rows; ++i) {
    mixed[i] = 0;
    for (integer j = 0; j < count; ++j) {
      mixed[i] += slices[j * rows + i] * shares[j];
    }
  }
});

}  // namespace kernels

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
    // The second product is faster if it may read whole packets, up to one beyond the last slice.
    Temporary<Scalar> partial(scratch, rows + row_padding<Scalar>, block);
    Temporary<Scalar> outputs(scratch, outputs_, 1);
    for (Index column = 0; column < block; ++column) {
      std::fill_n(&partial(rows, column), row_padding<Scalar>, Scalar{0});
    }
    for (Index first = 0; first < left.cols(); first += block) {
      const Index count = std::min(block, left.cols() - first);
      slices_.apply(left.middleCols(first, count), partial.topLeftCorner(rows, count), scratch);
      for (Index i = 0; i < count; ++i) {
        const std::span<Scalar> slices = column_of(partial, i).first(rows);
        note(kernels::mix_slices, scratch, slices, outputs_, right_, column_of(right, first + i), outputs);
        multiply(
            Strided<Scalar>{slices.data(), outputs_}.view(round_up(outputs_, row_padding<Scalar>), right_),
            right.col(first + i), outputs);
        visit(first + i, column_of(outputs, 0));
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
