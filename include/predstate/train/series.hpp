#pragma once

#include <cmath>
#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate::detail {

/// Stretches of consecutive steps, which share their rows. NaN marks a missing value.
using Stretches = std::vector<Matrix>;

/// What one row of some stretches holds.
struct Series {
  std::vector<double> values;
  /// From each value to the next in the same stretch.
  std::vector<double> changes;

  /// Values that equal `skipped` count as missing.
  Series(const Stretches& stretches, Index row, double skipped = missing) {
    for (const Matrix& stretch : stretches) {
      const std::size_t first = values.size();
      for (Index t = 0; t < stretch.cols(); ++t) {
        if (const double value = stretch(row, t); !std::isnan(value) && value != skipped) {
          if (values.size() > first) {
            changes.push_back(value - values.back());
          }
          values.push_back(value);
        }
      }
    }
  }
};

/// Calls visit(stretch, step) for about `most` evenly spread steps.
template <class Visit>
void for_some_steps(const Stretches& stretches, Index most, const Visit& visit) {
  Index steps = 0;
  for (const Matrix& stretch : stretches) {
    steps += stretch.cols();
  }
  // An odd stride does not keep step with a sensor that is read on every second row.
  const Index stride = steps / most | 1;
  for (Index i = 0, t = 0; i < std::ssize(stretches); t -= stretches[i++].cols()) {
    for (; t < stretches[i].cols(); t += stride) {
      visit(i, t);
    }
  }
}

}  // namespace predstate::detail
