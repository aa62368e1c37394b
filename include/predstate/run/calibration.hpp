#pragma once

#include <algorithm>

#include "predstate/detail/kernel.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

/// How much was missing in the steps read so far in one direction, and how few steps those are.
struct GapMemory {
  // Moving averages of the share of missing channels; the steps since any sensor was read; and all steps.
  PREDSTATE_MEMBERS(real fast = 0; real medium = 0; real slow = 0; real blind_steps = 0; real steps = 0;);

  /// The features that describe it.
  static constexpr Index size = 7;
};

// The floor keeps a long stream clear of subnormal numbers.
PREDSTATE_KERNEL(remember_gap, (const real* gap, GapMemory* memory))
({
  const real least = (real)1e-30;
  memory->fast = larger(memory->fast + (*gap - memory->fast) / 2, least);
  memory->medium = larger(memory->medium + (*gap - memory->medium) / 6, least);
  memory->slow = larger(memory->slow + (*gap - memory->slow) / 20, least);
  memory->blind_steps = *gap > (real)0.999 ? memory->blind_steps + 1 : 0;
  memory->steps += 1;
});

PREDSTATE_KERNEL(describe_gaps, (const GapMemory* memory, real* features))
({
  features[0] = memory->fast;
  features[1] = memory->medium;
  features[2] = memory->slow;
  features[3] = log1p(smaller(memory->blind_steps, (real)200));
  features[4] = memory->blind_steps / (memory->blind_steps + 3);
  features[5] = 1 / (memory->steps * memory->steps);
  features[6] = 8 / (memory->steps + 8);
});

// What a causal estimate knows of the steps ahead, `count` zeros, and then the step's own gap.
PREDSTATE_KERNEL(describe_present, (const real* gap, integer count, real* features))
({
  for (integer i = 0; i < count; ++i) {
    features[i] = 0;
  }
  features[count] = *gap;
});

PREDSTATE_KERNEL(describe_outputs, (const real* outputs, integer count, real* features))
({
  for (integer i = 0; i < count; ++i) {
    features[2 * i] = smaller(larger(outputs[i], (real)-3), (real)3);
    features[2 * i + 1] = fabs(features[2 * i]);
  }
});

}  // namespace kernels

using kernels::GapMemory;

/// How sure one estimate (the smoothed one, the causal one or a forecast) is.
struct Confidence {
  /// For tags: scores to this power are proportional to probabilities.
  double power = 1;
  /// For values: from the spread features to the logarithms of each label's deviation, then of the half
  /// width of its 90% interval, relative to the label's scale.
  Affine spread{};

  static void fields(auto& self, auto& archive) { archive(self.power, self.spread); }
};

// The size of a step's error is predicted from its spread features: the gaps behind it and ahead of it, its
// depth within a gap, its own gap, and the estimate itself unless that has many rows.
inline constexpr Index gap_feature_count = 2 * GapMemory::size + 2;

inline Index spread_feature_count(Index outputs) {
  return gap_feature_count + (outputs <= 8 ? 2 * outputs : 0);
}

/// Writes the leading spread features. `gaps` may go on past their last column, and the backward memory is
/// moved over all of it. Without one the features are causal.
inline void write_gap_features(Input gaps, GapMemory& forward, GapMemory* backward, Output features,
                               const Scratch& scratch) {
  constexpr Index size = GapMemory::size;
  for (Index t = 0; t < features.cols(); ++t) {
    call(kernels::remember_gap, scratch, column_of(gaps, t), one(forward));
    call(kernels::describe_gaps, scratch, one(forward), column_of(features, t).first(size));
    call(kernels::describe_present, scratch, column_of(gaps, t), size + 1,
         column_of(features, t).subspan(size, size + 2));
    if (backward != nullptr) {
      features(2 * size, t) = forward.blind_steps;
    }
  }
  for (Index t = gaps.cols() - 1; backward != nullptr && t >= 0; --t) {
    kernels::remember_gap(column_of(gaps, t).data(), backward);
    if (t < features.cols()) {
      kernels::describe_gaps(backward, &features(size, t));
      // Inside a gap, the nearer edge decides.
      double& depth = features(2 * size, t);
      depth =
          std::log1p(std::min(depth * backward->blind_steps / (depth + backward->blind_steps + 1e-9), 100.0));
    }
  }
}

/// Writes the other spread features.
inline void write_output_features(Input outputs, Output features, const Scratch& scratch) {
  for (Index t = 0; features.rows() > gap_feature_count && t < outputs.cols(); ++t) {
    call(kernels::describe_outputs, scratch, column_of(outputs, t), outputs.rows(),
         column_of(features, t).subspan(gap_feature_count));
  }
}

}  // namespace predstate::detail
