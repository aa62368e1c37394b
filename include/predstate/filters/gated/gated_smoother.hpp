#pragma once

#include <algorithm>
#include <string_view>

#include "predstate/filters/gated/gated_filter.hpp"
#include "predstate/learners/perceptron.hpp"
#include "predstate/run/smoother.hpp"

namespace predstate::detail {

namespace kernels {

/// The identity up to the knee, and from there towards three times as far.
PREDSTATE_KERNEL(tame_inputs, (const real* inputs, integer count, real knee, narrow* tamed))
({
  for (integer i = 0; i < count; ++i) {
    const real size = fabs(inputs[i]);
    tamed[i] =
        (narrow)(size <= knee ? inputs[i] : copysign(knee * (3 - 4 * knee / (size + knee)), inputs[i]));
  }
});

}  // namespace kernels

/// What gated filters read at each step: an optional layer of GELU units, then optionally the inputs
/// themselves. Large inputs are first pulled in, since networks have nothing to say about them.
struct GatedFront {
  static constexpr std::string_view saved_name = "gated front";

  /// May have no units.
  Dense encoder;
  bool keeps_inputs = true;
  double knee = 4;

  [[nodiscard]] Index input_size() const { return encoder.input_size(); }
  [[nodiscard]] Index output_size() const {
    return encoder.output_size() + (keeps_inputs ? input_size() : 0);
  }

  template <class = void>
  void tame(Input inputs, OutputOf<float> tamed, const Scratch& scratch) const {
    for (Index column = 0; column < inputs.cols(); ++column) {
      call(kernels::tame_inputs, scratch, column_of(inputs, column), inputs.rows(), knee,
           column_of(tamed, column));
    }
  }

  /// From tamed inputs: see layers.hpp.
  template <class Context>
  void forward(InputOf<float> tamed, OutputOf<float> outputs, Context& context) const {
    const Index units = encoder.output_size();
    if (units > 0) {
      dense(encoder, tamed, outputs.topRows(units), context);
      gelu(outputs.topRows(units), context);
    }
    if (keeps_inputs) {
      copy_columns(tamed, outputs.bottomRows(input_size()), context.scratch());
    }
  }

  template <class = void>
  void apply(Input inputs, OutputOf<float> outputs, Scratch& scratch) const {
    if (encoder.output_size() == 0) {
      tame(inputs, outputs, scratch);
      return;
    }
    // The tamed inputs of this many columns stay in the cache.
    constexpr Index block = 64;
    Inference context(scratch);
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      Temporary<float> tamed(scratch, inputs.rows(), count);
      tame(inputs.middleCols(first, count), tamed, scratch);
      forward(tamed, outputs.middleCols(first, count), context);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.encoder, self.keeps_inputs, self.knee); }

  void validate() const {
    require(
        encoder.output_size() % unit_block == 0 && (keeps_inputs || encoder.output_size() > 0) && knee > 0,
        "a network's encoder has the wrong shape");
  }
};

using GatedSmoother = Smoother<GatedFilter, GatedFilter, Perceptron, GatedFront>;

}  // namespace predstate::detail
