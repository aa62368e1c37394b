#pragma once

#include "predstate/core/matrix.hpp"

namespace predstate {

/// Whether an estimate may use later observations.
enum class Pass { smoothed, causal };

/// What to estimate from whole sequences.
struct Query {
  Pass pass = Pass::smoothed;
  bool uncertainty = false;
  /// 0 for one on each core. Small jobs stay on the calling thread. The result does not depend on it.
  int threads = 0;
  /// For a model that was trained to use it: each sequence's first label, one column a sequence.
  Matrix starts{};
};

/// Estimates of consecutive steps, one column a step. Causal estimates of a model that forecasts have one
/// block of rows for each lead: the current step, the next, and so on.
struct Estimates {
  /// The labels; for tags, numbers into the model's `tag_names`.
  Matrix values{};
  /// On request, for values: the standard deviation and a 90% interval. An angle's interval is not wrapped.
  Matrix deviation{};
  Matrix low{};
  Matrix high{};
  /// On request, for tags: one row for each of `tag_names`.
  Matrix probabilities{};

  [[nodiscard]] Index steps() const { return values.cols(); }
  [[nodiscard]] Index tag(Index step = 0, Index lead = 0) const {
    return static_cast<Index>(values(lead, step));
  }
};

}  // namespace predstate
