#pragma once

#include <string_view>

#include "predstate/core/error.hpp"
#include "predstate/detail/kernel.hpp"
#include "predstate/detail/product.hpp"

namespace predstate {

namespace detail {

namespace kernels {

/// The plain counterpart of the tuned product. The bias is the last column of `weights`.
PREDSTATE_KERNEL(affine,
                 (const number* weights, integer rows, integer depth, const number* inputs, number* outputs))
({
  for (integer i = 0; i < rows; ++i) {
    number sum = weights[depth * rows + i];
    for (integer k = 0; k < depth; ++k) {
      sum += weights[k * rows + i] * inputs[k];
    }
    outputs[i] = sum;
  }
});

}  // namespace kernels

/// A matrix, map or block, as against an expression that must first be computed.
template <class T>
concept PlainColumns =
    (T::Flags & Eigen::DirectAccessBit) != 0 && T::InnerStrideAtCompileTime == 1 && !T::IsRowMajor;

/// outputs = weights * inputs + bias: the predictor of every linear learner, and the layer of every network.
template <class Number>
class AffineOf {
 public:
  using Scalar = Number;
  static constexpr std::string_view saved_name = "affine";

  AffineOf() : AffineOf(0, 0) {}
  /// All zero.
  AffineOf(Index outputs, Index inputs)
      : outputs_(outputs),
        parameters_(MatrixOf<Scalar>::Zero(round_up(outputs, row_padding<Scalar>), inputs + 1)) {}
  AffineOf(const Matrix& initial_weights, const Vector& initial_bias)
      : AffineOf(initial_weights.rows(), initial_weights.cols()) {
    weights() = initial_weights.cast<Scalar>();
    bias() = initial_bias.cast<Scalar>();
  }

  [[nodiscard]] Index input_size() const { return parameters_.cols() - 1; }
  [[nodiscard]] Index output_size() const { return outputs_; }

  [[nodiscard]] auto weights() const { return parameters_.topLeftCorner(outputs_, input_size()); }
  [[nodiscard]] auto bias() const { return parameters_.col(input_size()).head(outputs_); }
  auto weights() { return parameters_.topLeftCorner(outputs_, input_size()); }
  auto bias() { return parameters_.col(input_size()).head(outputs_); }

  /// The weights with the bias as a last column, and with padded rows.
  [[nodiscard]] const MatrixOf<Scalar>& parameters() const { return parameters_; }
  MatrixOf<Scalar>& parameters() { return parameters_; }

  [[nodiscard]] Unpadded<Scalar> unpadded() const {
    return {parameters_.data(), outputs_, parameters_.cols(), parameters_.rows()};
  }

  /// Both arguments are matrices, maps or blocks.
  template <class Inputs, class Outputs>
  void apply(const Inputs& inputs, Outputs&& outputs) const {
    eigen_assert(inputs.rows() == input_size() && outputs.rows() == outputs_ &&
                 inputs.cols() == outputs.cols());
    const Index stride = parameters_.rows();
    compute<Scalar>({parameters_.data(), stride, inputs.data(), inputs.rowStride(), inputs.colStride(),
                     parameters_.data() + input_size() * stride, 0, outputs.data(), outputs.colStride(),
                     outputs_, input_size(), inputs.cols()});
  }

  /// The same within a causal step, where it is recorded.
  template <PlainColumns Inputs, class Outputs>
  EIGEN_ALWAYS_INLINE void apply(const Inputs& inputs, Outputs&& outputs, Scratch& scratch) const {
    for (Index column = 0; scratch.recorder() != nullptr && column < inputs.cols(); ++column) [[unlikely]] {
      note(kernels::affine, scratch, unpadded(), outputs_, input_size(), column_of(inputs, column),
           column_of(outputs, column));
    }
    apply(inputs, outputs);
  }

  void apply(InputOf<Scalar> inputs, OutputOf<Scalar> outputs, Scratch& scratch) const {
    apply<>(inputs, outputs, scratch);
  }

  /// From the weights with the bias as a last column.
  static AffineOf from_parameters(const MatrixOf<Scalar>& values) {
    require(values.cols() >= 1, "an affine map has the wrong shape");
    AffineOf affine(values.rows(), values.cols() - 1);
    affine.parameters_.topRows(values.rows()) = values;
    return affine;
  }

  /// Files hold no padding.
  static void fields(const AffineOf& self, auto& archive) {
    archive(MatrixOf<Scalar>(self.parameters_.topRows(self.outputs_)));
  }
  static void fields(AffineOf& self, auto& archive) {
    MatrixOf<Scalar> values;
    archive(values);
    self = from_parameters(values);
  }

 private:
  Index outputs_;
  MatrixOf<Scalar> parameters_;
};

}  // namespace detail

using Affine = detail::AffineOf<double>;

}  // namespace predstate
