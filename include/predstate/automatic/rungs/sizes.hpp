#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/core/matrix.hpp"
#include "predstate/train/corpus.hpp"

namespace predstate::detail {

/// More inputs than this, such as an image's, are mostly redundant: too many for trees, and a network needs
/// an encoder and dropout.
inline constexpr Index wide_inputs = 96;

/// A count times a factor, which is 0 only if the count is.
inline Index scaled(Index count, double factor) {
  return std::max<Index>(std::min<Index>(count, 1), std::lround(static_cast<double>(count) * factor));
}

/// Whether the sequences are recordings, each with traits of its own, and not short samples.
inline bool has_long_sequences(const Corpus& corpus) {
  constexpr Index long_sequence = 512;
  return corpus.steps() / std::ssize(corpus.segments()) > long_sequence;
}

}  // namespace predstate::detail
