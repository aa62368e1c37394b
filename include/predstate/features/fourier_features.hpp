#pragma once

#include <string_view>
#include <utility>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/vector_kernels.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

/// The angles are padded to whole blocks, and are used up. Eigen vectorises the cosine for floats only.
PREDSTATE_FUNCTION(void, cosine_waves, (fill_last_block, widen_scaled),
                   (narrow * angles, integer count, real amplitude, real* waves))
({
  fill_last_block(angles, count);
  for (integer i = 0; i < count; i += block_size) {
    store(angles + i, cos(load(angles + i)));
  }
  widen_scaled(angles, count, amplitude, waves);
});

}  // namespace kernels

/// Optionally the inputs, then amplitude * cos(frequencies * inputs + phases).
class FourierFeatures {
 public:
  static constexpr std::string_view saved_name = "fourier";

  FourierFeatures() = default;
  FourierFeatures(AffineOf<float> angles, double amplitude, bool keeps_inputs)
      : angles_(std::move(angles)), amplitude_(amplitude), keeps_inputs_(keeps_inputs) {}

  [[nodiscard]] Index input_size() const { return angles_.input_size(); }
  [[nodiscard]] Index output_size() const {
    return angles_.output_size() + (keeps_inputs_ ? input_size() : 0);
  }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    const Index count = angles_.output_size();
    Temporary<float> narrow(scratch, inputs.rows(), inputs.cols());
    Temporary<float> angles(scratch, round_up(count, row_padding<float>), inputs.cols());
    copy_columns(inputs, narrow, scratch);
    angles_.apply(narrow, angles.topRows(count), scratch);
    if (keeps_inputs_) {
      copy_columns(inputs, outputs.topRows(input_size()), scratch);
    }
    for (Index column = 0; column < inputs.cols(); ++column) {
      call(kernels::cosine_waves, scratch, column_of(angles, column), count, amplitude_,
           column_of(outputs, column).last(count));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.angles_, self.amplitude_, self.keeps_inputs_);
  }

 private:
  AffineOf<float> angles_;
  double amplitude_ = 1;
  bool keeps_inputs_ = true;
};

}  // namespace predstate::detail
