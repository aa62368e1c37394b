#pragma once

// Recognises clocks and counters among the inputs. Their values never recur, so a model that leans on one
// fails on the next day's log. A sensor that accumulates, such as an odometer, differs in that its pace
// stays high or low for a while; a clock's pace only jitters.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/core/source.hpp"
#include "predstate/detail/build.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/detail/lists.hpp"

namespace predstate::detail {
namespace counters {

/// Stretches of consecutive steps from all over a source, side by side, the same on every rank.
struct Sample {
  Matrix observations;
  /// The first column of each stretch, and then the number of columns.
  std::vector<Index> bounds{0};
};

template <class = void>
Sample draw_sample(const SequenceSource& source, const Executor& executor) {
  constexpr Index most_numbers = 1 << 21;
  constexpr Index fewest_stretches = 8;
  const Index rows = source.observation_rows();
  const Index budget = std::clamp<Index>(most_numbers / std::max<Index>(rows, 1), 1 << 8, 1 << 15);
  const Index longest = budget / fewest_stretches;
  Index total = 0;
  for (Index sequence = 0; sequence < source.size(); ++sequence) {
    total += source.length(sequence);
  }
  Sample sample{Matrix::Zero(rows, std::min(total, budget + longest))};
  for (Index sequence = 0, passed = 0; sequence < source.size(); passed += source.length(sequence++)) {
    for (Index first = 0; first < source.length(sequence); first += longest) {
      const Index taken = sample.bounds.back();
      if (taken * total <= (passed + first) * budget) {
        const Index count = std::min(longest, source.length(sequence) - first);
        if (source.holds(sequence)) {
          sample.observations.middleCols(taken, count) = source.read(sequence, first, count).observations;
        }
        sample.bounds.push_back(taken + count);
      }
    }
  }
  executor.sum_ranks(sample.observations);
  return sample;
}

/// A change of a row's value, and the time since the change before it.
struct Move {
  double size;
  /// Missing for the first move of a stretch.
  double duration;
  double new_value = missing;

  [[nodiscard]] double pace() const { return std::abs(size / duration); }
};

/// How one row changes within the stretches.
struct Motion {
  std::vector<Move> moves;
  /// How many readings in a row had each value.
  std::vector<double> holds;
  /// The steps from each change to the next, as shares of the sample.
  std::vector<double> waits;
};

/// Durations are by the row `clock`, or in steps if that is -1.
template <class = void>
Motion trace(const Sample& sample, Index row, Index clock) {
  Motion motion;
  for (std::size_t stretch = 1; stretch < sample.bounds.size(); ++stretch) {
    double held = missing;
    double changed_at = missing;
    Index held_since = 0;
    for (Index step = sample.bounds[stretch - 1]; step < sample.bounds[stretch]; ++step) {
      const double value = sample.observations(row, step);
      if (!std::isfinite(value)) {
        continue;
      }
      if (value != held) {
        const double now = clock < 0 ? static_cast<double>(step) : sample.observations(clock, step);
        if (!std::isnan(held)) {
          motion.moves.push_back({value - held, now - changed_at, value});
          motion.waits.push_back(static_cast<double>(step - held_since) /
                                 static_cast<double>(sample.bounds.back()));
          changed_at = now;
        }
        held = value;
        held_since = step;
        motion.holds.push_back(0);
      }
      ++motion.holds.back();
    }
  }
  return motion;
}

template <class Item, class Measure>
double median_of(std::vector<Item> items, const Measure& measure) {
  const auto middle = items.begin() + std::ssize(items) / 2;
  std::ranges::nth_element(items, middle, {}, measure);
  return std::invoke(measure, *middle);
}

/// The mean length of the runs of moves that meet a condition; 0 if there are none.
template <class Condition>
double mean_run(const std::vector<Move>& moves, const Condition& condition) {
  double members = 0;
  double runs = 0;
  for (std::size_t i = 0; i < moves.size(); ++i) {
    members += condition(moves[i]) ? 1 : 0;
    runs += condition(moves[i]) && (i == 0 || !condition(moves[i - 1])) ? 1 : 0;
  }
  return members / std::max(runs, 1.0);
}

/// A coarse clock holds each value about equally long; an odometer stands still while the vehicle does.
template <PREDSTATE_DEFERRED>
bool pauses(const std::vector<double>& holds) {
  constexpr double most_paused_share = 0.05;
  const Eigen::Map<const ArrayXd> lengths(holds.data(), std::ssize(holds));
  const double longest_usual = 3 * median_of(holds, std::identity()) + 2;
  return (lengths > longest_usual).select(lengths, 0).sum() > most_paused_share * lengths.sum();
}

/// A counter runs all the time; the range to a landmark falls steadily too, but only while it is in view.
template <class = void>
bool is_mostly_silent(const std::vector<double>& waits) {
  constexpr double least_active_share = 0.25;
  return median_of(waits, std::identity()) * static_cast<double>(waits.size()) < least_active_share;
}

/// Fewer moves than this show nothing.
inline constexpr std::size_t fewest_moves = 12;

/// Whether the pace only jitters. Moves are merged in pairs, again and again, so that noise averages out
/// and a slow change of pace shows as a correlation between neighbours.
template <PREDSTATE_DEFERRED>
bool keeps_pace(std::vector<Move> moves) {
  // Timers drift by less than this share of their pace.
  constexpr double negligible_spread = 0.02;
  // Intervals that are uniform within half a period of their mean give 0.29; the arrivals of random events 1.
  constexpr double most_jitter = 0.45;
  // What a correlation must exceed, beyond two standard errors.
  constexpr double most_correlation = 0.25;
  double jitter = std::numeric_limits<double>::infinity();
  for (double merged = 1; moves.size() >= fewest_moves; merged *= 2) {
    const Index count = std::ssize(moves);
    Vector paces(count);
    std::ranges::transform(moves, paces.data(), &Move::pace);
    const Vector deviations = paces.array() / paces.mean() - 1;
    const double spread = deviations.norm() / std::sqrt(count);
    const double spread_at_most = spread * (1 + std::sqrt(2.0 / static_cast<double>(count)));
    jitter = std::min(jitter, spread_at_most * std::sqrt(merged));
    if (spread <= negligible_spread) {
      break;
    }
    const double correlation =
        deviations.head(count - 1).dot(deviations.tail(count - 1)) / deviations.squaredNorm();
    if (correlation > most_correlation + 2 / std::sqrt(count)) {
      return false;
    }
    for (Index i = 0; i < count / 2; ++i) {
      moves[i] = {moves[2 * i].size + moves[2 * i + 1].size,
                  moves[2 * i].duration + moves[2 * i + 1].duration};
    }
    moves.resize(count / 2);
  }
  return jitter <= most_jitter;
}

/// Lost rows make a counter skip, but now and then; a sensor that speeds up stays fast.
template <class = void>
bool keeps_pace_between_skips(std::vector<Move> moves) {
  // If every other row is lost, runs of skips have a mean length of 2.
  constexpr double longest_mean_run = 3;
  const auto skips = [fastest = 1.5 * median_of(moves, &Move::pace)](const Move& move) {
    return move.pace() > fastest;
  };
  if (mean_run(moves, skips) > longest_mean_run) {
    return false;
  }
  std::erase_if(moves, skips);
  return keeps_pace(std::move(moves));
}

/// The angle of a shaft and the hour of the day advance steadily too, but they recur and mean something.
inline bool is_full_turn(double period) {
  return std::ranges::any_of(std::array{2 * std::numbers::pi, 360.0, 24.0},
                             [&](double turn) { return std::abs(period / turn - 1) < 0.005; });
}

/// Seconds, or their thousandths down to nanoseconds, from 1970 to between 2001 and 2049.
inline bool is_unix_time(double value) {
  return std::ranges::any_of(std::array{1e9, 1e12, 1e15, 1e18},
                             [&](double least) { return value >= least && value < 2.5 * least; });
}

/// Whether these moves against a row's direction are a counter's wraps or restarts: alike, and few.
template <class = void>
bool are_wraps(const std::vector<Move>& returns, double usual_size, std::size_t all_moves) {
  // A counter of two bits wraps at one move in four.
  constexpr double most_wrap_share = 0.3;
  // Rows out of order, and junk.
  constexpr double most_stray_share = 0.02;
  if (returns.empty()) {
    return true;
  }
  const double period = std::abs(median_of(returns, &Move::size) - usual_size);
  const double start = median_of(returns, &Move::new_value);
  const auto strays = std::ranges::count_if(
      returns, [&](const Move& move) { return std::abs(move.new_value - start) > 0.3 * period; });
  const auto share = [&](auto count) { return static_cast<double>(count) / static_cast<double>(all_moves); };
  return share(returns.size()) <= most_wrap_share && share(strays) <= most_stray_share &&
         !is_full_turn(period);
}

template <class = void>
bool counts(Motion motion) {
  std::vector<Move>& moves = motion.moves;
  if (moves.size() < fewest_moves || pauses(motion.holds) || is_mostly_silent(motion.waits)) {
    return false;
  }
  const double usual_size = median_of(moves, &Move::size);
  const auto goes_back = [&](const Move& move) { return (move.size > 0) != (usual_size > 0); };
  std::vector<Move> returns;
  std::ranges::copy_if(moves, std::back_inserter(returns), goes_back);
  if (mean_run(moves, goes_back) > 1.5 || !are_wraps(returns, usual_size, moves.size())) {
    return false;
  }
  if (usual_size > 0 && is_unix_time(median_of(moves, &Move::new_value))) {
    return true;
  }
  std::erase_if(moves, [&](const Move& move) { return goes_back(move) || !std::isnormal(move.pace()); });
  return moves.size() >= fewest_moves && (keeps_pace(moves) || keeps_pace_between_skips(moves));
}

}  // namespace counters

/// The observation rows that advance as steadily as a clock or a counter, by the step or by the schema's
/// clock. Rows to which the schema gives a meaning are never among them. All ranks call it together.
template <class = void>
std::vector<Index> find_counters(const SequenceSource& source, const Executor& executor) {
  const Schema& schema = source.schema();
  std::vector<Index> rows;
  for (Index row = 0; row < source.observation_rows(); ++row) {
    const auto has_row = [&](const std::vector<Index>* list) { return lists(*list, row); };
    if (row != schema.clock && std::ranges::none_of(std::array{&schema.input_angles, &schema.input_degrees,
                                                               &schema.categorical, &schema.sensors},
                                                    has_row)) {
      rows.push_back(row);
    }
  }
  if (rows.empty()) {
    return rows;
  }
  const counters::Sample sample = counters::draw_sample(source, executor);
  const bool has_clock = schema.clock >= 0 && schema.clock < source.observation_rows();
  executor.for_each(std::ssize(rows), [&](Index i) {
    const auto counts_by = [&](Index clock) {
      return counters::counts(counters::trace(sample, rows[i], clock));
    };
    rows[i] = counts_by(-1) || (has_clock && counts_by(schema.clock)) ? rows[i] : -1;
  });
  std::erase(rows, -1);
  return rows;
}
PREDSTATE_PRECOMPILED(find_counters);

}  // namespace predstate::detail
