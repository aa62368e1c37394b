#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "predstate/run/affine.hpp"
#include "predstate/run/input_encoder.hpp"

namespace predstate::detail {

/// How much was missing in the steps read so far in one direction, and how few steps those are.
class GapMemory {
 public:
  static constexpr Index size = 7;

  void push(double gap) {
    static constexpr std::array rates{1.0 / 2, 1.0 / 6, 1.0 / 20};
    for (std::size_t i = 0; i < rates.size(); ++i) {
      // The floor keeps a long stream clear of subnormal numbers.
      averages_[i] = std::max(averages_[i] + rates[i] * (gap - averages_[i]), 1e-30);
    }
    blind_steps_ = gap > 0.999 ? blind_steps_ + 1 : 0;
    ++steps_;
  }

  /// Steps since any sensor was last read.
  [[nodiscard]] double blind_steps() const { return blind_steps_; }

  void describe(double* features) const {
    std::copy(averages_.begin(), averages_.end(), features);
    features[3] = std::log1p(std::min(blind_steps_, 200.0));
    features[4] = blind_steps_ / (blind_steps_ + 3);
    features[5] = 1 / (steps_ * steps_);
    features[6] = 8 / (steps_ + 8);
  }

 private:
  std::array<double, 3> averages_{};
  double blind_steps_ = 0;
  double steps_ = 0;
};

/// How sure one estimate (the smoothed one, the causal one or a forecast) is.
struct Confidence {
  /// For tags: scores to this power are proportional to probabilities.
  double power = 1;
  /// For values: from `spread_features` to the logarithms of each label's deviation, then of the half
  /// width of its 90% interval, relative to the label's scale.
  Affine spread{};

  static void fields(auto& self, auto& archive) { archive(self.power, self.spread); }
};

/// Errors may depend on the estimate itself; with many outputs that is not modelled.
inline Index spread_feature_count(Index outputs) {
  return 2 * GapMemory::size + 2 + (outputs <= 8 ? 2 * outputs : 0);
}

/// What the size of each step's error is predicted from. `gaps` may go on past the last column of
/// `outputs`. The memories are moved over all of `gaps`; without a backward one the features are causal.
inline void spread_features(Input gaps, Input outputs, GapMemory& forward, GapMemory* backward,
                            Output features) {
  constexpr Index shared = 2 * GapMemory::size;
  features.setZero();
  for (Index t = gaps.cols() - 1; backward != nullptr && t >= 0; --t) {
    backward->push(gaps(0, t));
    if (t < outputs.cols()) {
      backward->describe(&features(GapMemory::size, t));
      features(shared, t) = backward->blind_steps();
    }
  }
  for (Index t = 0; t < outputs.cols(); ++t) {
    forward.push(gaps(0, t));
    forward.describe(&features(0, t));
    // Inside a gap, the nearer edge decides.
    const double ahead = features(shared, t);
    features(shared, t) =
        std::log1p(std::min(ahead * forward.blind_steps() / (ahead + forward.blind_steps() + 1e-9), 100.0));
    features(shared + 1, t) = gaps(0, t);
    for (Index row = shared + 2, output = 0; row < features.rows(); row += 2, ++output) {
      features(row, t) = std::clamp(outputs(output, t), -3.0, 3.0);
      features(row + 1, t) = std::abs(features(row, t));
    }
  }
}

}  // namespace predstate::detail
