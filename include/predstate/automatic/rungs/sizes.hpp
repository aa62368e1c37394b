#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

/// More inputs than this, such as an image's, are mostly redundant: too many for trees, and a network needs
/// an encoder and dropout.
inline constexpr Index wide_inputs = 96;

/// A count times a factor, which is 0 only if the count is.
inline Index scaled(Index count, double factor) {
  return std::max<Index>(std::min<Index>(count, 1), std::lround(static_cast<double>(count) * factor));
}

}  // namespace predstate::detail
