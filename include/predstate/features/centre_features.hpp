#pragma once

#include <string_view>
#include <utility>

#include "predstate/features/distances.hpp"
#include "predstate/learners/probabilities.hpp"

namespace predstate {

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
    centres_.measure(inputs, scratch, [&](Index column, auto values) {
      if (shape_ == CentreShape::hard) {
        outputs.col(column).setZero();
        outputs(detail::nearest(values.data(), count), column) = 1;
        return;
      }
      const bool normalised = shape_ == CentreShape::normalised;
      const float least = normalised ? values.head(count).minCoeff() : 0;
      values = ((least - values.array()) * decay).min(0.0F);
      detail::exponentiate(values.data(), values.size());
      const double gain = normalised ? 1.0 / values.head(count).sum() : 1;
      outputs.col(column) = values.head(count).template cast<double>() * gain;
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
