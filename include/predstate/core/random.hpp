#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate {

/// SplitMix64 with its own distributions: the standard ones differ between standard libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  /// An independent generator that depends only on this one's state and on `key`.
  [[nodiscard]] Random fork(Index key) const {
    return Random(state_ ^ Random(static_cast<std::uint64_t>(key)).bits());
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  Matrix normal(Index rows, Index columns) {
    Matrix values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) {
      values(i) = normal();
    }
    return values;
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) {
      std::swap(items[i], items[below(i + 1)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace predstate
