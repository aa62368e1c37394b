#pragma once

#include <optional>

#include "predstate/core/matrix.hpp"

namespace predstate {

/// By default the filter's size and shape are chosen on held-out steps.
struct StateSpaceOptions {
  /// The number of hidden states.
  std::optional<Index> order{};
  /// The most nonlinear units. With 0 the filter is linear.
  Index most_units = 14;
  /// Multiplies the steps that are sampled, and the work that the search may take.
  double effort = 1;
};

}  // namespace predstate
