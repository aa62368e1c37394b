#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "predstate/filters/gated/gated_filter.hpp"
#include "predstate/run/smoother.hpp"

namespace predstate::detail {

/// What gated filters read at each step: an optional layer of GELU units, then optionally the inputs
/// themselves. Large inputs are first pulled in, since networks have nothing to say about them.
struct GatedFront {
  static constexpr std::string_view saved_name = "gated front";

  /// May have no units.
  Layer encoder;
  bool keeps_inputs = true;
  double knee = 4;

  [[nodiscard]] Index input_size() const { return encoder.input_size(); }
  [[nodiscard]] Index output_size() const {
    return encoder.output_size() + (keeps_inputs ? input_size() : 0);
  }

  /// The identity up to the knee, and from there towards three times as far.
  void tame(Input inputs, OutputOf<float> tamed) const {
    for (Index column = 0; column < inputs.cols(); ++column) {
      for (Index row = 0; row < inputs.rows(); ++row) {
        const double value = inputs(row, column);
        const double size = std::abs(value);
        tamed(row, column) = static_cast<float>(
            size <= knee ? value : std::copysign(knee * (3 - 4 * knee / (size + knee)), value));
      }
    }
  }

  void apply(Input inputs, OutputOf<float> outputs, Scratch& scratch) const {
    constexpr Index block = 64;
    const Index units = encoder.output_size();
    if (units == 0) {
      tame(inputs, outputs);
      return;
    }
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      Temporary<float> tamed(scratch, inputs.rows(), count);
      tame(inputs.middleCols(first, count), tamed);
      encoder.apply(tamed, outputs.block(0, first, units, count));
      for (Index column = first; column < first + count; ++column) {
        activate(&outputs(0, column), units);
      }
      copy_columns(tamed.topRows(output_size() - units),
                   outputs.block(units, first, output_size() - units, count));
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
