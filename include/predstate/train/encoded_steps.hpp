#pragma once

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

/// A segment's steps in a model's units.
struct EncodedSteps {
  Matrix inputs;
  Matrix targets;
  /// One row: each step's share of missing channels.
  Matrix gaps;
};

}  // namespace predstate::detail
