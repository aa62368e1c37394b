#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/run/guard.hpp"
#include "predstate/train/series.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// The largest change that is normal for a series. It starts well above the usual change, and follows the
/// tail of larger ones for as long as that has no gap, so that a sensor that is bursty by nature keeps its
/// bursts.
template <class = void>
double largest_normal_change(const Series& series, double period) {
  // Junk on one step in eight leaves this quantile of the changes alone.
  constexpr double usual_share = 0.75;
  // Nine deviations, for Gaussian changes.
  constexpr double above_usual = 8;
  const auto sizes = [&](const std::vector<double>& differences, double origin) {
    std::vector<double> found;
    for (const double difference : differences) {
      if (const double size = distance_between(difference, origin, period); size > 0) {
        found.push_back(size);
      }
    }
    return found;
  };
  const std::vector<double> spreads = sizes(series.values, quantile(series.values, 0.5));
  if (spreads.empty()) {
    return std::numeric_limits<double>::infinity();
  }
  std::vector<double> changes = sizes(series.changes, 0);
  // A row that seldom changes may owe most of its changes to junk.
  const double spread = quantile(spreads, usual_share);
  double limit =
      above_usual * (changes.empty() ? spread : std::min(quantile(changes, usual_share), 2 * spread));
  std::erase_if(changes, [&](double change) { return change * change_margin <= limit; });
  std::sort(changes.begin(), changes.end());
  for (const double change : changes) {
    limit = change <= limit ? change * change_margin : limit;
  }
  return limit;
}

/// Learns what is normal for each row of some stretches: first the observations, then the labels.
template <class = void>
class GuardFitter {
 public:
  /// `periods` are those of angles, 0 for other rows, and NaN for rows that are not to be guarded.
  GuardFitter(const Stretches& stretches, const std::vector<double>& periods, Index observation_rows,
              const Executor& executor)
      : raw_(stretches),
        periods_(periods),
        observation_rows_(observation_rows),
        guards_(periods.size()),
        telling_(periods.size()) {
    const auto for_each_row = [&](void (GuardFitter::*work)(Index)) {
      executor.for_each(rows(), [&](Index row) {
        if (!std::isnan(periods[row])) {
          (this->*work)(row);
        }
      });
    };
    for_each_row(&GuardFitter::guess);
    screen_all();
    for_each_row(&GuardFitter::admit_what_is_real);
    screen_all();
    for_each_row(&GuardFitter::find_witness);
  }

  [[nodiscard]] const std::vector<Guard>& guards() const { return guards_; }
  /// The stretches with NaN for junk.
  [[nodiscard]] const Stretches& screened() const { return screened_; }
  /// Whether a row's junk is one code that comes at telling moments, like the reading of a sensor at its
  /// limit.
  [[nodiscard]] bool has_telling_junk(Index row) const { return telling_[row] != 0; }

 private:
  struct Place {
    Index stretch;
    Index step;
  };

  [[nodiscard]] Index rows() const { return std::ssize(periods_); }

  void screen_all() {
    screened_.clear();
    for (const Matrix& stretch : raw_) {
      screened_.push_back(screened_whole(guards_, stretch));
    }
  }

  /// The range is at first the values that are linked to the median by normal changes.
  void guess(Index row) {
    Series series(raw_, row);
    Guard& guard = guards_[row];
    guard.period = periods_[row];
    if (series.values.empty()) {
      return;
    }
    guard.jump = largest_normal_change(series, guard.period);
    constexpr double often = 0.1;
    guard.repeats = static_cast<double>(std::count(series.changes.begin(), series.changes.end(), 0.0)) >=
                        often * static_cast<double>(series.changes.size()) &&
                    !is_one_code(series, guard);
    std::vector<double>& values = series.values;
    std::sort(values.begin(), values.end());
    std::size_t first = values.size() / 2;
    std::size_t last = first;
    while (first > 0 && distance_between(values[first], values[first - 1], guard.period) <= guard.jump) {
      --first;
    }
    while (last + 1 < values.size() &&
           distance_between(values[last + 1], values[last], guard.period) <= guard.jump) {
      ++last;
    }
    guard.low = values[first];
    guard.high = values[last];
  }

  /// Whether nearly all repeats are of one value far from the others: long runs of a logger's code for "no
  /// reading".
  static bool is_one_code(const Series& series, const Guard& guard) {
    const double median = quantile(series.values, 0.5);
    Index near = 0;
    Index far = 0;
    for (std::size_t i = 1; i < series.values.size(); ++i) {
      if (series.values[i] == series.values[i - 1]) {
        ++(std::abs(series.values[i] - median) > guard.jump ? far : near);
      }
    }
    return far > 100 * near && 2 * far < std::ssize(series.values);
  }

  /// Widens a guard to the levels that lasted, and to spikes that come when the other side of the log, the
  /// labels for an observation or the reverse, also shows something unusual.
  void admit_what_is_real(Index row) {
    Guard& guard = guards_[row];
    const Series accepted(screened_, row);
    for (const double value : accepted.values) {
      guard.cover(value);
    }
    for (const double change : accepted.changes) {
      guard.jump = std::max(guard.jump, distance_between(change, 0, guard.period));
    }
    // No sensor has a thousand times more range than it otherwise shows.
    const double wildest = 1000 * guard.jump;
    std::vector<Place> spikes;
    std::vector<double> values;
    for (Index i = 0; i < std::ssize(raw_); ++i) {
      for (Index t = 0, last = -2; t < raw_[i].cols(); ++t) {
        if (const double value = raw_[i](row, t);
            std::isnan(screened_[i](row, t)) && std::abs(value - guard.low) < wildest) {
          values.push_back(value);
          if (t > std::exchange(last, t) + 1) {
            spikes.push_back({i, t});
          }
        }
      }
    }
    if (spikes.empty() || !come_at_unusual_moments(spikes, row)) {
      return;
    }
    if (!guard.repeats &&
        2 * std::count(values.begin(), values.end(), quantile(values, 0.5)) > std::ssize(values)) {
      telling_[row] = 1;
      return;
    }
    for (const double value : values) {
      guard.cover(value);
    }
    guard.jump = std::max(guard.jump, change_margin * (guard.high - guard.low));
  }

  /// Fisher's method, on the ranks of the other side's values and of its changes around each place.
  [[nodiscard]] bool come_at_unusual_moments(std::vector<Place> places, Index row) const {
    constexpr Index most_rows = 64;
    constexpr std::size_t most_places = 200;
    constexpr double false_alarms = 1e-3;
    places.resize(std::min(places.size(), most_places));
    const bool is_label = row >= observation_rows_;
    const Index first = is_label ? 0 : observation_rows_;
    const Index end = std::min(is_label ? observation_rows_ : rows(), first + most_rows);
    double least = 1;
    for (Index other = first; other < end; ++other) {
      for (const Index reach : {0, 1, 8}) {
        least = std::min(
            least, chance_of(places, [&](Index i, Index t) {
              const Matrix& steps = raw_[i];
              return reach == 0
                         ? steps(other, t)
                         : std::max(std::abs(steps(other, std::min(t + reach, steps.cols() - 1)) -
                                             steps(other, std::max<Index>(t - 1, 0))),
                                    std::abs(steps(other, t) - steps(other, std::max<Index>(t - 1, 0))));
            }));
      }
    }
    return least * static_cast<double>(3 * (end - first)) < false_alarms;
  }

  /// How likely random places are to rank as extreme in a measure as these do.
  template <class Measure>
  [[nodiscard]] double chance_of(const std::vector<Place>& places, const Measure& measure) const {
    std::vector<double> usual;
    for_some_steps(raw_, 4096, [&](Index i, Index t) {
      if (const double value = measure(i, t); !std::isnan(value)) {
        usual.push_back(value);
      }
    });
    std::sort(usual.begin(), usual.end());
    double surprise = 0;
    Index count = 0;
    for (const auto& [stretch, step] : places) {
      if (const double value = measure(stretch, step); !std::isnan(value)) {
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

  /// An observation's witness is the nearby one that explains most of it, if that is at least half.
  void find_witness(Index row) {
    constexpr Index reach = 12;
    double best = 0.5;
    const auto is_plain = [&](Index other) { return other < observation_rows_ && periods_[other] == 0; };
    for (Index other = std::max<Index>(row - reach, 0);
         is_plain(row) && other < std::min(row + reach, rows()); ++other) {
      Correlation both;
      if (other != row && is_plain(other)) {
        for_some_steps(screened_, 1024,
                       [&](Index i, Index t) { both.add(screened_[i](other, t), screened_[i](row, t)); });
      }
      if (both.explained() > best) {
        best = both.explained();
        guards_[row].witness = other;
        guards_[row].slope = both.slope();
        guards_[row].offset = both.offset();
      }
    }
  }

  const Stretches& raw_;
  const std::vector<double>& periods_;
  Index observation_rows_;
  std::vector<Guard> guards_;
  std::vector<char> telling_;
  Stretches screened_;
};

}  // namespace predstate::detail
