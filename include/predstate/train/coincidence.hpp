#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/train/series.hpp"
#include "predstate/train/statistics.hpp"

// Junk comes at random, while a real event leaves a trace in other columns. These tests look for one.

namespace predstate::detail {

/// A step of one of some stretches.
struct Place {
  Index stretch;
  Index step;
};

/// How likely random places are to rank as extreme in a measure as these do, by Fisher's method.
template <class Measure>
double chance_of(const Stretches& stretches, const std::vector<Place>& places, const Measure& measure) {
  std::vector<double> usual;
  for_some_steps(stretches, 4096, [&](Index i, Index t) {
    if (const double value = measure(stretches[i], t); !std::isnan(value)) {
      usual.push_back(value);
    }
  });
  std::sort(usual.begin(), usual.end());
  double surprise = 0;
  Index count = 0;
  for (const auto& [stretch, step] : places) {
    if (const double value = measure(stretches[stretch], step); !std::isnan(value)) {
      const auto [below, above] = std::equal_range(usual.begin(), usual.end(), value);
      const auto tail = static_cast<double>(1 + std::min(above - usual.begin(), usual.end() - below));
      surprise -= std::log(std::min(2 * tail / static_cast<double>(usual.size() + 1), 1.0));
      ++count;
    }
  }
  // The tail of the gamma distribution.
  double chance = count == 0 ? 1 : 0;
  double term = std::exp(-surprise);
  for (Index k = 1; k <= count; ++k) {
    chance += term;
    term *= surprise / static_cast<double>(k);
  }
  return chance;
}

/// Whether one of the rows from `first` to before `end` has unusual values at these places, or changes
/// unusually over the next step or the next eight.
template <class = void>
bool are_unusual_moments(const Stretches& stretches, const std::vector<Place>& places, Index first,
                         Index end) {
  constexpr double false_alarms = 1e-3;
  double least = 1;
  for (Index row = first; row < end; ++row) {
    for (const Index reach : {0, 1, 8}) {
      least =
          std::min(least, chance_of(stretches, places, [&](const Matrix& steps, Index t) {
                     const auto change_until = [&](Index later) {
                       return std::abs(steps(row, std::min(later, steps.cols() - 1)) -
                                       steps(row, std::max<Index>(t - 1, 0)));
                     };
                     return reach == 0 ? steps(row, t) : std::max(change_until(t + reach), change_until(t));
                   }));
    }
  }
  return least * static_cast<double>(3 * (end - first)) < false_alarms;
}

/// Whether another row jumps in proportion to a row at nearly all of these places. A corrupt line has junk in
/// both too, but of unrelated sizes, or the very same.
template <class = void>
bool jump_in_proportion(const Stretches& stretches, const std::vector<Place>& places, Index row, Index other,
                        double least_jump) {
  constexpr double nearly_all = 0.8;
  constexpr double spread = 2;
  constexpr std::size_t fewest = 3;
  std::vector<double> ratios;
  for (const auto& [stretch, t] : places) {
    const Matrix& steps = stretches[stretch];
    const auto jump_of = [&, t = t](Index which) {
      return steps(which, t) - steps(which, std::max<Index>(t - 1, 0));
    };
    if (std::abs(jump_of(other)) > least_jump && std::abs(jump_of(row)) > 0 &&
        steps(row, t) != steps(other, t)) {
      ratios.push_back(jump_of(other) / jump_of(row));
    }
  }
  if (ratios.size() < fewest) {
    return false;
  }
  const double usual = quantile(ratios, 0.5);
  const auto alike = std::count_if(ratios.begin(), ratios.end(), [&](double ratio) {
    return ratio / usual > 1 / spread && ratio / usual < spread;
  });
  return static_cast<double>(alike) >= nearly_all * static_cast<double>(places.size());
}

}  // namespace predstate::detail
