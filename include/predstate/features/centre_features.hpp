#pragma once

#include <string_view>
#include <utility>

#include "predstate/features/centres.hpp"

namespace predstate {

namespace detail::kernels {

PREDSTATE_FUNCTION(void, mark_nearest, (find_nearest),
                   (const narrow* distances, integer count, real* features))
({
  for (integer i = 0; i < count; ++i) {
    features[i] = 0;
  }
  features[find_nearest(distances, count)] = 1;
});

/// The distances are padded to whole blocks, and are used up.
PREDSTATE_FUNCTION(void, decay_with_distance, (least_of, exponentiate, sum_of, widen_scaled),
                   (narrow * distances, integer count, narrow decay, bool normalised, real* features))
({
  const narrow least = normalised ? least_of(distances, count) : 0;
  for (integer i = 0; i < count; i += block_size) {
    store(distances + i, smaller((least - load(distances + i)) * decay, 0.0F));
  }
  exponentiate(distances, count);
  widen_scaled(distances, count, normalised ? 1 / (real)sum_of(distances, count) : 1, features);
});

}  // namespace detail::kernels

enum class CentreShape {
  /// exp(-D / tau), divided by its sum over the centres.
  normalised,
  /// exp(-D / tau).
  plain,
  /// 1 for the nearest centre and 0 for the others.
  hard
};

/// One feature for each centre, falling with the input's distance from it.
template <Distance D = Manhattan>
class CentreFeatures {
 public:
  static constexpr std::string_view saved_name = "centres";

  CentreFeatures() = default;
  /// tau is `width * unit`.
  CentreFeatures(detail::Centres<D> centres, CentreShape shape, double width, double unit = 1)
      : centres_(std::move(centres)), shape_(shape), width_(width), unit_(unit) {}

  [[nodiscard]] Index input_size() const { return centres_.input_size(); }
  [[nodiscard]] Index output_size() const { return centres_.count(); }
  [[nodiscard]] const detail::Centres<D>& centres() const { return centres_; }
  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] double tau() const { return width_ * unit_; }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    const Index count = output_size();
    const auto decay = static_cast<float>(1 / tau());
    centres_.measure(inputs, scratch, [&](Index column, auto distances) {
      const auto features = detail::column_of(outputs, column);
      if (shape_ == CentreShape::hard) {
        call(detail::kernels::mark_nearest, scratch, distances, count, features);
      } else {
        call(detail::kernels::decay_with_distance, scratch, distances, count, decay,
             shape_ == CentreShape::normalised, features);
      }
    });
  }

  static void fields(auto& self, auto& archive) {
    archive(self.centres_, self.shape_, self.width_, self.unit_);
  }

  void validate() const { require(tau() > 1e-30, "the width of a set of centres is not positive"); }

 private:
  detail::Centres<D> centres_;
  CentreShape shape_ = CentreShape::normalised;
  double width_ = 1;
  double unit_ = 1;
};

}  // namespace predstate
