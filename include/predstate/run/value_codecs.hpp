#pragma once

#include <cmath>
#include <numbers>
#include <string_view>

#include "predstate/core/label_codec.hpp"
#include "predstate/detail/kernel.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(decode_values, (const real* outputs, integer output_stride, wide mean, wide scale,
                                 wide* labels, integer label_stride, integer steps))
({
  for (integer t = 0; t < steps; ++t) {
    labels[t * label_stride] = mean + scale * outputs[t * output_stride];
  }
});

PREDSTATE_KERNEL(decode_angle, (const real* outputs, real cosine, real sine, real scale, wide per_radian,
                                wide period, wide low, wide* angle))
({
  const wide centred = per_radian * atan2(sine + scale * outputs[1], cosine + scale * outputs[0]);
  const bool is_inside = centred >= low && centred <= low + period;
  *angle = is_inside ? centred : centred - period * floor((centred - low) / period);
});

}  // namespace kernels

/// A number, standardised.
class ValueCodec final : public LabelCodec {
 public:
  static constexpr std::string_view saved_name = "value";

  ValueCodec() = default;
  /// The scale of a constant is 0.
  ValueCodec(double mean, double scale) : mean_(mean), scale_(scale) {}

  [[nodiscard]] Index target_rows() const override { return 1; }
  [[nodiscard]] double scale() const override { return scale_; }

  void encode(Input labels, Output targets) const override {
    const double gain = scale_ > 0 ? 1 / scale_ : 0;
    for (Index t = 0; t < labels.cols(); ++t) {
      targets(0, t) = (labels(0, t) - mean_) * gain;
    }
  }

  void decode(Input outputs, double /*power*/, Output labels, Scratch& scratch) const override {
    call(kernels::decode_values, scratch, outputs, outputs.colStride(), mean_, scale_, labels,
         labels.colStride(), outputs.cols());
  }

  static void fields(auto& self, auto& archive) { archive(self.mean_, self.scale_); }

 private:
  double mean_ = 0;
  double scale_ = 1;
};

/// An angle, as its cosine and sine. Estimates lie in the turn that begins at `low`.
class AngleCodec final : public LabelCodec {
 public:
  static constexpr std::string_view saved_name = "angle";

  AngleCodec() = default;
  /// The last three are the means of the cosine and the sine, and the deviation of either.
  AngleCodec(double period, double low, double cosine, double sine, double deviation)
      : period_(period), low_(low), cosine_(cosine), sine_(sine), deviation_(deviation) {}

  [[nodiscard]] Index target_rows() const override { return 2; }
  [[nodiscard]] double scale() const override { return deviation_ * per_radian(); }
  [[nodiscard]] double period() const override { return period_; }

  void encode(Input labels, Output targets) const override {
    const double gain = deviation_ > 0 ? 1 / deviation_ : 0;
    for (Index t = 0; t < labels.cols(); ++t) {
      const double radians = labels(0, t) / per_radian();
      targets(0, t) = (std::cos(radians) - cosine_) * gain;
      targets(1, t) = (std::sin(radians) - sine_) * gain;
    }
  }

  void decode(Input outputs, double /*power*/, Output labels, Scratch& scratch) const override {
    for (Index t = 0; t < outputs.cols(); ++t) {
      call(kernels::decode_angle, scratch, column_of(outputs, t), cosine_, sine_, deviation_, per_radian(),
           period_, low_, column_of(labels, t));
    }
  }

  /// The short way round.
  [[nodiscard]] double distance(double estimate, double truth) const override {
    return std::remainder(estimate - truth, period_);
  }
  [[nodiscard]] double interpolate(double from, double to, double share) const override {
    const double middle = low_ + period_ / 2;
    return middle + distance(LabelCodec::interpolate(from, to, share), middle);
  }

  static void fields(auto& self, auto& archive) {
    archive(self.period_, self.low_, self.cosine_, self.sine_, self.deviation_);
  }
  void validate() const { require(period_ > 0, "an angle has no period"); }

 private:
  [[nodiscard]] double per_radian() const { return period_ / (2 * std::numbers::pi); }

  double period_ = 2 * std::numbers::pi;
  double low_ = -std::numbers::pi;
  double cosine_ = 0;
  double sine_ = 0;
  double deviation_ = 1;
};

}  // namespace predstate::detail
