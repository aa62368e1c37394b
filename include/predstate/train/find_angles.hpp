#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "predstate/train/series.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

inline constexpr double turn_in_radians = 2 * std::numbers::pi;
inline constexpr double turn_in_degrees = 360;

/// The range of an angle: a full turn, and where it begins. The period is 0 for what is no angle.
struct Circle {
  double period = 0;
  double low = 0;
};

/// What the user has said of a row.
enum class AngleClaim { none, angle, degrees, no_angle };

/// An angle comes near the ends of its range step by step. A sensor with heavy tails only leaps there, and
/// may happen to leap by about a turn.
inline bool walks_near_the_ends(const Series& series, Circle circle) {
  const auto is_near_an_end = [&](double value) {
    return std::abs(std::remainder(value - circle.low, circle.period)) < circle.period / 8;
  };
  Index steps = 0;
  Index leaps = 0;
  for (std::size_t i = 1; i < series.values.size(); ++i) {
    if (is_near_an_end(series.values[i - 1]) || is_near_an_end(series.values[i])) {
      const double size = std::abs(series.values[i] - series.values[i - 1]) / circle.period;
      ++(size <= 0.25 || std::abs(size - 1) < 0.25 ? steps : leaps);
    }
  }
  return 4 * leaps < steps;
}

/// Whether the values fill a circle: they reach both its ends, and pass from one to the other by steps of the
/// usual size, but hardly ever jump otherwise.
template <class = void>
bool wraps_around(const Series& series, Circle circle) {
  const double turn = circle.period;
  std::vector<double> wraps;
  double jumps = 0;
  double sum = 0;
  double squares = 0;
  for (const double change : series.changes) {
    const double size = std::abs(change);
    if (size > 0.75 * turn && size < 1.25 * turn) {
      wraps.push_back(std::abs(size - turn));
    } else if (size <= 0.25 * turn) {
      sum += size;
      squares += size * size;
    } else if (size <= 0.75 * turn) {
      ++jumps;
    }
  }
  // Large steps cross the end more often than small ones, so each counts by its size.
  const double usual_step = squares / sum;
  if (wraps.empty() ||
      jumps > 0.1 * static_cast<double>(wraps.size()) + 1e-3 * static_cast<double>(series.changes.size()) ||
      !(quantile(wraps, 0.5) <= 3 * usual_step) || !walks_near_the_ends(series, circle)) {
    return false;
  }
  // Values that lie far outside are junk. Noise that was added after wrapping leads a little outside.
  constexpr double most_junk = 0.05;
  std::vector<double> turns;
  for (const double value : series.values) {
    if (const double place = (value - circle.low) / turn; std::abs(place - 0.5) < 1) {
      turns.push_back(place);
    }
  }
  if (static_cast<double>(turns.size()) < (1 - most_junk) * static_cast<double>(series.values.size())) {
    return false;
  }
  std::sort(turns.begin(), turns.end());
  const auto count = static_cast<double>(turns.size());
  const auto share_within = [&](double from, double to) {
    return static_cast<double>(std::upper_bound(turns.begin(), turns.end(), to) -
                               std::lower_bound(turns.begin(), turns.end(), from)) /
           count;
  };
  constexpr double rounding = 2e-3;
  const bool passes_the_middle = share_within(0.25, 0.75) > 0;
  const double overshoot = passes_the_middle ? std::max(rounding, 3 * usual_step / turn) : rounding;
  const double end = std::clamp(3 * usual_step / turn, rounding, 1.0 / 32);
  // A switch between two levels that happen to be a turn apart is no angle.
  constexpr Index fewest_levels = 16;
  return share_within(-overshoot, 1 + overshoot) > 0.995 && share_within(-overshoot, end) > 0 &&
         share_within(1 - end, 1 + overshoot) > 0 &&
         std::unique(turns.begin(), turns.end()) - turns.begin() >= fewest_levels;
}

/// Finds the angles among the rows of some stretches, observations and labels alike, and their units.
template <class = void>
class AngleFinder {
 public:
  AngleFinder(const Stretches& stretches, const std::vector<AngleClaim>& claims)
      : stretches_(stretches), claims_(claims), circles_(claims.size()) {}

  std::vector<Circle> find() && {
    std::vector<Index> undecided;
    for (Index row = 0; row < std::ssize(claims_); ++row) {
      if (claims_[row] != AngleClaim::no_angle) {
        circles_[row] = by_itself(Series(stretches_, row), claims_[row]);
      }
      if (claims_[row] == AngleClaim::angle && circles_[row].period == 0) {
        undecided.push_back(row);
      }
    }
    std::vector<Circle> all = circles_;
    for (const Index row : undecided) {
      all[row] = by_other_rows(row);
    }
    return all;
  }

 private:
  /// A period of 0 for a declared angle leaves its unit open.
  static Circle by_itself(const Series& series, AngleClaim claim) {
    if (claim == AngleClaim::degrees) {
      return around(series, turn_in_degrees);
    }
    // Flight controllers log hundredths of a degree.
    for (const double period : {turn_in_radians, turn_in_degrees, 100 * turn_in_degrees}) {
      for (const double low : {-period / 2, 0.0}) {
        if (wraps_around(series, {period, low})) {
          return {period, low};
        }
      }
    }
    return claim == AngleClaim::angle && extent(series) <= 1.002 * turn_in_radians
               ? around(series, turn_in_radians)
               : Circle{};
  }

  static double extent(const Series& series) {
    double largest = 0;
    for (const double value : series.values) {
      largest = std::max(largest, std::abs(value));
    }
    return largest;
  }

  /// The turn that holds the values: one of the two usual ones if possible, and the centred one if none does.
  static Circle around(const Series& series, double period) {
    const double slack = 2e-3 * period;
    const double least = series.values.empty() ? 0 : quantile(series.values, 0.005);
    const double greatest = series.values.empty() ? 0 : quantile(series.values, 0.995);
    for (const double low : {-period / 2, 0.0, (least + greatest - period) / 2}) {
      if (least >= low - slack && greatest <= low + period + slack) {
        return {period, low};
      }
    }
    return {period, -period / 2};
  }

  /// A declared angle that exceeds ±2π and never wraps is in degrees, or in radians that count the turns.
  /// In the right unit, its cosine and sine follow some other row.
  [[nodiscard]] Circle by_other_rows(Index row) const {
    const Series series(stretches_, row);
    std::vector<double> steps{0};
    for (const double change : series.changes) {
      steps.push_back(std::abs(change));
    }
    // Nothing that turns by a radian at each step can be followed.
    const bool is_too_fast = quantile(steps, 0.5) > 1;
    constexpr double clear_lead = 0.05;
    const double lead = agreement(row, turn_in_radians) - agreement(row, turn_in_degrees);
    const bool is_radians =
        !is_too_fast && lead > (extent(series) > turn_in_degrees ? -clear_lead : clear_lead);
    return around(series, is_radians ? turn_in_radians : turn_in_degrees);
  }

  /// The most of another row's variance that this row's cosine and sine explain.
  [[nodiscard]] double agreement(Index row, double period) const {
    double most = 0;
    for (Index other = 0; other < std::ssize(claims_); ++other) {
      const double own = circles_[other].period == 0 && claims_[other] == AngleClaim::angle
                             ? period
                             : circles_[other].period;
      for (const double quarter : {0.0, 0.25}) {
        Correlation with_cosine;
        Correlation with_sine;
        for_some_steps(stretches_, 4096, [&](Index i, Index t) {
          const double angle = stretches_[i](row, t) * turn_in_radians / period;
          const double value = stretches_[i](other, t);
          const double feature = own > 0 ? std::cos((value / own + quarter) * turn_in_radians) : value;
          with_cosine.add(std::cos(angle), feature);
          with_sine.add(std::sin(angle), feature);
        });
        most =
            std::max(most, other == row ? 0 : std::min(with_cosine.explained() + with_sine.explained(), 1.0));
      }
    }
    return most;
  }

  const Stretches& stretches_;
  const std::vector<AngleClaim>& claims_;
  std::vector<Circle> circles_;
};

}  // namespace predstate::detail
