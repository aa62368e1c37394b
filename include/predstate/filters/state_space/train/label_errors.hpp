#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "predstate/filters/state_space/train/runs.hpp"

namespace predstate::detail {

/// No mean squared error of standardised labels counts as less than this.
inline constexpr double least_mean_square = 1e-14;

/// Each label's mean squared error.
struct MeanSquares {
  std::vector<double> fitted;
  /// The fitted one if it has no held-out step.
  std::vector<double> held;
};

/// The first steps of a run are left out, since no filter can know how it began. With a `span`, each error is
/// counted from that of a step up to so far back.
template <class = void>
MeanSquares mean_squares(const Runs& runs, const std::vector<Matrix>& states, Index span) {
  constexpr Index longest_start = 256;
  MeanSquares means;
  for (Index label = 0, labels = runs.front().labels.rows(); label < labels; ++label) {
    // Of the training steps, and of the held-out ones.
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const RunGroup& group = runs[i];
      double anchor = 0;
      Index anchor_step = 0;
      for_each_step(group.packing, [&](Index lane, Index t, Index column) {
        anchor = t == 0 ? 0 : anchor;
        anchor_step = t == 0 ? 0 : anchor_step;
        const bool is_held = !std::isnan(group.held(label, column));
        const double error = states[i](states[i].rows() - labels + label, column) -
                             (is_held ? group.held : group.labels)(label, column);
        if (!std::isnan(error) && t >= std::min(group.packing.length(lane) / 8, longest_start)) {
          sums[is_held] += (error - anchor) * (error - anchor);
          counts[is_held] += 1;
        }
        if (!std::isnan(error) && span > 0 && t - anchor_step >= span) {
          anchor = error;
          anchor_step = t;
        }
      });
    }
    means.fitted.push_back(std::max(sums[0] / std::max(counts[0], 1.0), least_mean_square));
    means.held.push_back(counts[1] > 0 ? std::max(sums[1] / counts[1], least_mean_square)
                                       : means.fitted.back());
  }
  return means;
}

/// The geometric mean, by which each label counts by its relative gain.
inline double typical(const std::vector<double>& mean_squares) {
  double sum = 0;
  for (const double mean_square : mean_squares) {
    sum += std::log(mean_square);
  }
  return std::exp(sum / static_cast<double>(mean_squares.size()));
}

/// An integrator sums the noise of its readings, so its error is a random walk, which a large filter can
/// learn by heart. Its changes over short spans are independent, and tell more. This gives the shortest span
/// over which the walk far outweighs the labels' own noise or shows half its size, or 0 if it is slight.
template <class = void>
Index span_of_drift(const Runs& runs, const std::vector<Matrix>& states) {
  constexpr double far = 16;
  constexpr Index longest = 4096;
  const double one_step = typical(mean_squares(runs, states, 1).fitted);
  const double whole = typical(mean_squares(runs, states, 0).fitted);
  for (Index span = 64; span <= longest && whole > 2 * one_step; span *= 2) {
    if (typical(mean_squares(runs, states, span).fitted) > std::min(far * one_step, whole / 2)) {
      return span;
    }
  }
  return 0;
}

}  // namespace predstate::detail
