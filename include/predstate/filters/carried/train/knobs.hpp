#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/filters/carried/train/tuner.hpp"

// The parameters that are tuned, and by how much each may be off.

namespace predstate::detail {

/// A variance or a rate is first guessed to within a factor of about 12.
inline double noise_factor(double amount) { return std::exp(2.5 * amount); }

/// Sets a reference's own direction, and the two across it that are nearest to the old ones.
inline void point(Reference& reference, Vector3 direction) {
  double* axes = reference.axes;
  kernels::to_unit_norm(direction.data(), 3);
  std::copy_n(direction.data(), 3, axes + 6);
  kernels::cross_product(axes + 6, axes, axes + 3);
  kernels::to_unit_norm(axes + 3, 3);
  kernels::cross_product(axes + 3, axes + 6, axes);
}

/// Each gain and offset may be off by `share` of the triad's largest gain.
inline void add_triad_knobs(const CarriedFilter& filter, Index triad, double share, double offset_share,
                            std::vector<Knob>& knobs) {
  const Triad& own = filter.triads[triad];
  double largest = 0;
  for (Index row = 0; row < 3; ++row) {
    const double size = std::sqrt(kernels::scalar_product(own.gain + 3 * row, own.gain + 3 * row));
    largest = std::max(largest, size);
    for (Index i = 3 * row; size > 0 && i < 3 * row + 3; ++i) {
      knobs.emplace_back([=](CarriedSmoother& m, double amount) {
        m.forward.triads[triad].gain[i] += share * size * amount;
      });
    }
  }
  for (const Index i : {0, 1, 2}) {
    knobs.emplace_back([=](CarriedSmoother& m, double amount) {
      m.forward.triads[triad].offset[i] += offset_share * largest * amount;
    });
  }
}

inline void add_turn_knobs(const CarriedFilter& filter, double share, std::vector<Knob>& knobs) {
  // A bias adds up, where an error of the scale mostly cancels.
  constexpr double bias_share = 0.1;
  // The first is 1/12 for readings that are means over their steps, and the second 1/2 for samples.
  constexpr double coning = 0.1;
  constexpr double trapezoid = 0.5;
  add_triad_knobs(filter, 0, share, bias_share * share, knobs);
  knobs.emplace_back(
      [](CarriedSmoother& m, double amount) { m.forward.gyroscope.coning += coning * amount; });
  if (filter.gyroscope.clock >= 0) {
    knobs.emplace_back(
        [](CarriedSmoother& m, double amount) { m.forward.gyroscope.trapezoid += trapezoid * amount; });
  }
}

inline bool has_flags(const Triad& triad) { return std::ranges::max(triad.flags) >= 0; }

inline bool clips(const Gyroscope& gyroscope) {
  const auto is_limit = [](double value) { return std::isfinite(value); };
  return std::ranges::any_of(gyroscope.low, is_limit) || std::ranges::any_of(gyroscope.high, is_limit);
}

inline std::vector<Knob> noise_knobs(const CarriedFilter& filter) {
  std::vector<Knob> knobs;
  const auto of_gyroscope = [&](double Gyroscope::* noise) {
    knobs.emplace_back(
        [=](CarriedSmoother& m, double amount) { m.forward.gyroscope.*noise *= noise_factor(amount); });
  };
  const auto of_reference = [&](Index i, double Reference::* noise) {
    knobs.emplace_back(
        [=](CarriedSmoother& m, double amount) { m.forward.references[i].*noise *= noise_factor(amount); });
  };
  if (filter.references.empty()) {
    return knobs;
  }
  for (const auto noise :
       {&Gyroscope::noise, &Gyroscope::speed_noise, &Gyroscope::jerk_noise, &Gyroscope::bias_variance}) {
    of_gyroscope(noise);
  }
  if (has_flags(filter.triads[0])) {
    of_gyroscope(&Gyroscope::gap_noise);
  }
  if (clips(filter.gyroscope)) {
    constexpr double lost_share = 0.2;
    of_gyroscope(&Gyroscope::clip_noise);
    knobs.emplace_back(
        [](CarriedSmoother& m, double amount) { m.forward.gyroscope.clip_gain += lost_share * amount; });
  }
  if (filter.relies_on_start) {
    knobs.emplace_back(
        [](CarriedSmoother& m, double amount) { m.forward.start_variance *= noise_factor(amount); });
  }
  for (Index i = 0; i < filter.reference_count(); ++i) {
    for (const auto noise :
         {&Reference::offset_variance, &Reference::offset_rate, &Reference::white, &Reference::white_gain,
          &Reference::stretch_gain, &Reference::swing, &Reference::swing_gain, &Reference::first_swing}) {
      of_reference(i, noise);
    }
    if (has_flags(filter.triads[i + 1])) {
      of_reference(i, &Reference::filled_weight);
    }
    knobs.emplace_back([=](CarriedSmoother& m, double amount) { m.forward.references[i].delay += amount; });
  }
  return knobs;
}

inline void add_calibration_knobs(const CarriedFilter& filter, std::vector<Knob>& knobs) {
  // What the regressions leave: the gyroscope's has long spans, and a reference's is disturbed.
  constexpr double turn_share = 0.01;
  constexpr double reference_share = 0.05;
  add_turn_knobs(filter, turn_share, knobs);
  for (Index i = 0; i < filter.reference_count(); ++i) {
    add_triad_knobs(filter, i + 1, reference_share, reference_share, knobs);
    for (Index axis = 0; filter.has_heading() && axis < 2; ++axis) {
      knobs.emplace_back([=](CarriedSmoother& m, double amount) {
        Reference& reference = m.forward.references[i];
        const auto entry = [&](Index row) {
          return reference.axes[6 + row] + reference_share * amount * reference.axes[3 * axis + row];
        };
        point(reference, {entry(0), entry(1), entry(2)});
      });
    }
  }
}

}  // namespace predstate::detail
