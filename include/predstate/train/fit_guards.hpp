#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/run/guard.hpp"
#include "predstate/train/coincidence.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// The values' distances from `origin`, without those that are 0.
inline std::vector<double> nonzero_distances(const std::vector<double>& values, double origin,
                                             double period) {
  std::vector<double> found;
  for (const double value : values) {
    if (const double size = distance_between(value, origin, period); size > 0) {
      found.push_back(size);
    }
  }
  return found;
}

/// The usual one among some sizes. Junk on one step in eight leaves it alone, though each makes two changes.
template <class = void>
double usual_size(const std::vector<double>& sizes) {
  constexpr double upper_quartile = 0.75;
  return quantile(sizes, upper_quartile);
}

/// The largest change that is normal for a series. It starts well above the usual change, and follows the
/// tail of larger ones for as long as that has no gap, so that a sensor that is bursty by nature keeps its
/// bursts.
template <class = void>
double largest_normal_change(const Series& series, double period) {
  // Nine deviations, for Gaussian changes.
  constexpr double above_usual = 8;
  const std::vector<double> spreads = nonzero_distances(series.values, quantile(series.values, 0.5), period);
  if (spreads.empty()) {
    return std::numeric_limits<double>::infinity();
  }
  std::vector<double> changes = nonzero_distances(series.changes, 0, period);
  // A row that seldom changes may owe most of its changes to junk.
  const double spread = usual_size(spreads);
  double limit = above_usual * (changes.empty() ? spread : std::min(usual_size(changes), 2 * spread));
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
    for (const Guard& guard : guards_) {
      first_jumps_.push_back(guard.jump);
    }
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
  /// In training a label's excursion is doubted for longer than a reading's: no estimate waits for it.
  static constexpr double patience_with_labels = 16;

  [[nodiscard]] Index rows() const { return std::ssize(periods_); }

  void screen_all() {
    screened_.clear();
    for (const Matrix& stretch : raw_) {
      screened_.push_back(screened_whole(guards_, stretch));
    }
  }

  /// Whether a series often reads the same twice.
  static bool repeats(const Series& series) {
    constexpr double often = 0.1;
    return static_cast<double>(std::count(series.changes.begin(), series.changes.end(), 0.0)) >=
           often * static_cast<double>(series.changes.size());
  }

  /// The one value that a row which is otherwise alive reads again and again, and reaches by abnormal jumps.
  /// NaN if there is none, as for a sensor that comes smoothly to rest or to its limit. With it comes the
  /// row's series without that value.
  [[nodiscard]] std::pair<double, Series> without_suspected_code(Index row) const {
    Series all(raw_, row);
    std::vector<double> repeated;
    for (std::size_t i = 1; i < all.values.size(); ++i) {
      if (all.values[i] == all.values[i - 1]) {
        repeated.push_back(all.values[i]);
      }
    }
    if (repeated.empty()) {
      return {missing, std::move(all)};
    }
    const double code = quantile(repeated, 0.5);
    Series others(raw_, row, code);
    if (2 * others.values.size() < all.values.size() || repeats(others)) {
      return {missing, std::move(all)};
    }
    std::vector<double> entries;
    for (std::size_t i = 1; i < all.values.size(); ++i) {
      if ((all.values[i] == code) != (all.values[i - 1] == code)) {
        entries.push_back(distance_between(all.values[i], all.values[i - 1], periods_[row]));
      }
    }
    // A smooth approach ends with a change of the usual size at most.
    constexpr double abnormal = 4;
    const std::vector<double> changes = nonzero_distances(others.changes, 0, periods_[row]);
    if (changes.empty() || quantile(entries, 0.5) > abnormal * usual_size(changes)) {
      return {code, std::move(others)};
    }
    return {missing, std::move(all)};
  }

  /// The range is at first the values that are linked to the median by normal changes.
  void guess(Index row) {
    Guard& guard = guards_[row];
    guard.period = periods_[row];
    guard.patience = row < observation_rows_ ? guard.patience : patience_with_labels;
    auto [code, series] = without_suspected_code(row);
    guard.code = code;
    if (series.values.empty()) {
      return;
    }
    guard.jump = largest_normal_change(series, guard.period);
    guard.repeats = repeats(series);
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

  /// Widens a guard to the levels that lasted, and to spikes that come when the other side of the log, the
  /// labels for an observation or the reverse, also shows something unusual.
  void admit_what_is_real(Index row) {
    Guard& guard = guards_[row];
    const Series accepted(screened_, row);
    for (const double value : accepted.values) {
      guard.cover(value);
    }
    for (const double change : accepted.changes) {
      const double size = distance_between(change, 0, guard.period);
      guard.jump = std::max(guard.jump, size > first_jumps_[row] ? change_margin * size : 0);
    }
    const auto [places, values] = doubted(row);
    if (places.empty()) {
      return;
    }
    const double usual = quantile(values, 0.5);
    const bool is_constant =
        !guard.repeats && 2 * std::count(values.begin(), values.end(), usual) > std::ssize(values);
    if (!is_telling(row, places, is_constant)) {
      return;
    }
    // A constant is a real level if it is 0, as when something is switched off, or lies within reach.
    if (is_constant && usual != 0 && !guard.is_near(usual)) {
      telling_[row] = 1;
      return;
    }
    for (const double value : values) {
      guard.cover(value);
    }
    guard.code = is_constant ? missing : guard.code;
    guard.jump = std::max(guard.jump, change_margin * (guard.high - guard.low));
  }

  /// Where screening has set a row's values aside, with one place for every 16 of a run; and those values.
  [[nodiscard]] std::pair<std::vector<Place>, std::vector<double>> doubted(Index row) const {
    constexpr Index spacing = 16;
    constexpr std::size_t most_places = 200;
    // No sensor has a thousand times more range than it otherwise shows.
    const double wildest = 1000 * guards_[row].jump;
    std::vector<Place> places;
    std::vector<double> values;
    for (Index i = 0; i < std::ssize(raw_); ++i) {
      for (Index t = 0, run = 0; t < raw_[i].cols(); ++t) {
        const double value = raw_[i](row, t);
        run = std::isnan(screened_[i](row, t)) && (value == 0 || std::abs(value - guards_[row].low) < wildest)
                  ? run + 1
                  : 0;
        if (run > 0) {
          values.push_back(value);
        }
        if (run % spacing == 1 && places.size() < most_places) {
          places.push_back({i, t});
        }
      }
    }
    return {places, values};
  }

  [[nodiscard]] bool is_telling(Index row, const std::vector<Place>& places, bool is_constant) const {
    constexpr Index most_rows = 64;
    const bool is_label = row >= observation_rows_;
    const Index first = is_label ? 0 : observation_rows_;
    const Index end = std::min(is_label ? observation_rows_ : rows(), first + most_rows);
    for (Index other = first; !is_constant && other < end; ++other) {
      if (jump_in_proportion(raw_, places, row, other, first_jumps_[other])) {
        return true;
      }
    }
    return are_unusual_moments(screened_, places, first, end);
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
  /// The guards' jumps before any was widened.
  std::vector<double> first_jumps_;
  std::vector<char> telling_;
  Stretches screened_;
};

}  // namespace predstate::detail
