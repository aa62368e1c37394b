#pragma once

#include "predstate/run/affine.hpp"

// Networks are built from layers, in single precision. A layer is one function: its forward pass, which takes
// a context. Under `Inference` that is all. Under `Backpropagation` the layer also hands over its backward
// pass. A layer that only calls other layers needs none.

namespace predstate::detail {

using Floats = Eigen::MatrixXf;

/// The only holder of a network's parameters.
using Dense = AffineOf<float>;

/// Hidden layers have a multiple of this many units.
inline constexpr Index unit_block = row_padding<float>;

/// The context of a forward pass that nothing is learned from.
class Inference {
 public:
  static constexpr bool trains = false;

  explicit Inference(Scratch& scratch) : scratch_(scratch) {}

  [[nodiscard]] Scratch& scratch() const { return scratch_; }
  /// For values that one layer writes and another reads.
  [[nodiscard]] Temporary<float> buffer(Index rows, Index columns) const { return {scratch_, rows, columns}; }

 private:
  Scratch& scratch_;
};

namespace kernels {

/// Eigen's own, which is faster than by way of tanh. Below the floor the result is under a float's rounding
/// error, and would lead to subnormal numbers, which are slow.
template <class Scalar>
Block<Scalar> logistic(Block<Scalar> x) {
  constexpr Scalar least_argument = -18;
  return Block<Scalar>::of(
      Eigen::internal::scalar_logistic_op<Scalar>().packetOp(larger(x, least_argument).lanes));
}

/// GELU in its logistic form (Hendrycks and Gimpel, 2016), in place. `derivatives` may be null.
PREDSTATE_KERNEL(activate, (narrow * values, integer count, narrow* derivatives))
({
  const narrow steepness = 1.702F;
  for (integer i = 0; i < count; i += block_size) {
    const block x = load(values + i);
    const block gate = logistic(steepness * x);
    store(values + i, x * gate);
    if (derivatives) {
      store(derivatives + i, gate + steepness * x * gate * (1 - gate));
    }
  }
});

}  // namespace kernels

template <class Context>
void dense(const Dense& layer, InputOf<float> inputs, OutputOf<float> outputs, Context& context) {
  layer.apply(inputs, outputs, context.scratch());
  if constexpr (Context::trains) {
    context.remember(outputs, [=, &layer, &context] {
      context.accumulate(layer, inputs, context.slopes(outputs));
      context.pass_back(layer, context.slopes(outputs), context.slopes(inputs));
    });
  }
}

/// In place, on whole blocks of units.
template <class Context>
void gelu(OutputOf<float> values, Context& context) {
  Eigen::Map<Floats> derivatives = [&] {
    if constexpr (Context::trains) {
      return context.storage(values.rows(), values.cols());
    } else {
      return Eigen::Map<Floats>(nullptr, 0, values.cols());
    }
  }();
  if (values.outerStride() == values.rows()) {
    call(kernels::activate, context.scratch(), values, values.size(), derivatives);
  } else {
    for (Index column = 0; column < values.cols(); ++column) {
      call(kernels::activate, context.scratch(), column_of(values, column), values.rows(),
           column_of(derivatives, column));
    }
  }
  if constexpr (Context::trains) {
    context.remember(values, [=, &context] {
      auto slopes = context.slopes(values);
      for (Index column = 0; column < slopes.cols(); ++column) {
        float* slope = column_of(slopes, column).data();
        const float* derivative = column_of(derivatives, column).data();
        for (Index i = 0; i < slopes.rows(); i += packet_size<float>) {
          store(slope + i, kernels::load(slope + i) * kernels::load(derivative + i));
        }
      }
    });
  }
}

}  // namespace predstate::detail
