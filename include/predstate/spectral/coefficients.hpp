#pragma once

#include <algorithm>
#include <string_view>

#include "predstate/core/concepts.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

/// No observation rules a tag out by itself.
PREDSTATE_KERNEL(floor_scales, (const real* estimates, integer count, number* scales))
({
  const real least_scale = 0.01;
  for (integer i = 0; i < count; ++i) {
    scales[i] = (number)larger(estimates[i], least_scale);
  }
});

}  // namespace kernels

/// From a step's inputs to the coefficients of its operators; see `Terms`.
template <Transform Features, class Scalar>
struct OperatorCoefficients {
  static constexpr std::string_view saved_name = "operator coefficients";

  Features features;
  /// From the features to an estimate of each tag's probability. It has no outputs if there are no scales.
  Affine scales;
  bool keeps_features = true;

  [[nodiscard]] Index input_size() const { return features.input_size(); }
  [[nodiscard]] Index output_size() const { return scales.output_size() + kept(); }

  void apply(Input inputs, OutputOf<Scalar> outputs, Scratch& scratch) const {
    constexpr Index block = 64;
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      Temporary mapped(scratch, features.output_size(), count);
      Temporary estimates(scratch, scales.output_size(), count);
      features.apply(inputs.middleCols(first, count), mapped, scratch);
      scales.apply(mapped, estimates, scratch);
      for (Index i = 0; i < count; ++i) {
        call(kernels::floor_scales, scratch, column_of(estimates, i), estimates.rows(),
             column_of(outputs, first + i).first(estimates.rows()));
      }
      copy_columns(mapped.topRows(kept()), outputs.block(estimates.rows(), first, kept(), count), scratch);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.features, self.scales, self.keeps_features); }

  void validate() const {
    require(scales.input_size() == features.output_size(), "a spectral tagger does not fit its features");
  }

 private:
  [[nodiscard]] Index kept() const { return keeps_features ? features.output_size() : 0; }
};

}  // namespace predstate::detail
