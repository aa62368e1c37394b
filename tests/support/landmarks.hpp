#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "predstate/core/random.hpp"
#include "predstate/core/source.hpp"
#include "support/matrices.hpp"

/// A wheeled robot among landmarks. The labels are x, y and the heading. The observations are its speed and
/// turn rate, and then the range and the bearing of each landmark in view.
struct LandmarkWorld {
  static constexpr std::array<std::array<double, 2>, 4> landmarks{{{-6, -4}, {5, -3}, {6, 4}, {-3, 5}}};
  static constexpr double interval = 0.2;
  static constexpr double range_noise = 0.1;
  /// The share of the sightings that are of another landmark.
  double mistaken = 0;

  static double wrapped(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

  /// What an observation row of a landmark reads without noise.
  static double sighting(Index row, double x, double y, double heading) {
    const auto [east, north] = landmarks[row / 2 - 1];
    return row % 2 == 0 ? std::hypot(east - x, north - y)
                        : wrapped(std::atan2(north - y, east - x) - heading);
  }

  /// It drives from one random goal to the next.
  [[nodiscard]] ps::Steps drive(Index steps, std::uint64_t seed) const {
    ps::Random random(seed);
    ps::Steps log{Matrix::Constant(2 + 2 * std::ssize(landmarks), steps, missing), Matrix(3, steps)};
    std::array<double, 2> goal{random.uniform(-5, 5), random.uniform(-4, 4)};
    auto [x, y] = goal;
    double heading = random.uniform(-3, 3);
    for (Index t = 0; t < steps; ++t) {
      if (std::hypot(goal[0] - x, goal[1] - y) < 1.5) {
        goal = {random.uniform(-5, 5), random.uniform(-4, 4)};
      }
      const double speed = 0.8 + 0.3 * std::sin(static_cast<double>(t) / 17);
      const double turn = std::clamp(wrapped(std::atan2(goal[1] - y, goal[0] - x) - heading), -1.0, 1.0);
      log.labels(0, t) = x += interval * speed * std::cos(heading);
      log.labels(1, t) = y += interval * speed * std::sin(heading);
      log.labels(2, t) = heading = wrapped(heading + interval * turn);
      log.observations(0, t) = speed + 0.05 * random.normal();
      log.observations(1, t) = turn + 0.03 * random.normal();
      for (Index row = 2; row < log.observations.rows(); row += 2) {
        if (std::abs(sighting(row + 1, x, y, heading)) < 1.2 && random.uniform() < 0.5) {
          const Index seen = random.uniform() < mistaken ? 2 + row % 8 : row;
          log.observations(row, t) = sighting(seen, x, y, heading) + range_noise * random.normal();
          log.observations(row + 1, t) = sighting(seen + 1, x, y, heading) + 0.02 * random.normal();
        }
      }
    }
    return log;
  }
};
