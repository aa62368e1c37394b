#pragma once

#include <string_view>
#include <utility>

#include "predstate/run/affine.hpp"

namespace predstate::detail {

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

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    if (inputs.cols() == 0) {
      return;
    }
    if (keeps_inputs_) {
      outputs.topRows(input_size()) = inputs;
    }
    // Eigen vectorises the cosine for float only. Padding keeps every value on the vector path.
    const Index count = angles_.output_size();
    Temporary<float> narrow(scratch, inputs.rows(), inputs.cols());
    Temporary<float> waves(scratch, angles_.parameters().rows(), inputs.cols());
    narrow = inputs.cast<float>();
    waves.bottomRows(waves.rows() - count).setZero();
    angles_.apply(narrow, waves.topRows(count));
    for (Index i = 0; i < waves.size(); i += row_padding<float>) {
      auto chunk = Eigen::Array<float, row_padding<float>, 1>::Map(waves.data() + i);
      chunk = chunk.cos();
    }
    outputs.bottomRows(count) = waves.topRows(count).cast<double>() * amplitude_;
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
