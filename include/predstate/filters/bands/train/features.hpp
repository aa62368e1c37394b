#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/bands/band_filter.hpp"
#include "predstate/filters/bands/band_readout.hpp"
#include "predstate/filters/bands/train/recordings.hpp"
#include "predstate/train/statistics.hpp"

// Band filters over the recordings: their gains, and their features at chosen steps.

namespace predstate::detail {

/// Runs a filter over one stretch, and calls `visit(column, state)` after each step.
template <class Visit>
void read_stretch(const BandFilter& filter, const Matrix& inputs, const Segment& stretch, Direction direction,
                  const Visit& visit) {
  const Scratch scratch;
  std::vector<double> state(filter.state_size());
  for (Index t = 0; t < stretch.length; ++t) {
    const Index column = stretch.first + (direction == Direction::forward ? t : stretch.length - 1 - t);
    if (t == 0) {
      filter.begin(column_of(inputs, column), state, scratch);
    }
    filter.push(column_of(inputs, column), state, scratch);
    visit(column, state);
  }
}

/// The inverse of the median of some squares, or 0 if nothing moves. Silence does not count, so that a flag
/// or a coarse sensor is measured by the times when it changes.
inline double inverse_of_usual(std::vector<double> squares) {
  constexpr double silence = 1e-8;
  const double mean =
      std::accumulate(squares.begin(), squares.end(), 0.0) / static_cast<double>(squares.size());
  std::erase_if(squares, [&](double square) {
    return square <= std::max(silence * mean, 1 / BandFilter::largest_gain);
  });
  return squares.empty() ? 0 : std::min(1 / quantile(std::move(squares), 0.5), BandFilter::largest_gain);
}

/// Measures the usual powers and moves with a filter whose gains are 1.
template <class = void>
BandFilter fit_band_filter(const JoinedRecordings<>& recordings, const BandOptions& options) {
  // A median of this many is good to a few percent.
  constexpr Index samples = 1000;
  const Index channels = recordings.inputs().rows();
  BandOptions probing = options;
  probing.by_channel = true;
  const BandFilter probe(probing, std::vector<double>(channels * options.bands(), 1),
                         std::vector<double>(channels, 1));
  const BandShape& shape = probe.shape();
  const Index spacing = std::max(options.stride, round_up(recordings.steps() / samples, options.stride));
  std::vector<std::vector<double>> powers(channels * shape.bands);
  std::vector<std::vector<double>> moves(channels);
  std::vector<double> before(channels);
  Index due = 0;
  for (const Segment& stretch : recordings.stretches()) {
    const auto measure = [&](Index column, const std::vector<double>& state) {
      if (state[shape.phase] != 0) {
        return;
      }
      const bool is_sampled = column >= due && column >= stretch.first + options.stride;
      due += is_sampled ? spacing : 0;
      for (Index c = 0; is_sampled && c < channels; ++c) {
        moves[c].push_back(std::pow(state[shape.smoothed + c] - before[c], 2));
        for (Index b = 0; b < shape.bands; ++b) {
          powers[c * shape.bands + b].push_back(state[shape.spectra + c * shape.width + b] /
                                                state[shape.main_window]);
        }
      }
      std::copy_n(state.begin() + shape.smoothed, channels, before.begin());
    };
    read_stretch(probe, recordings.inputs(), stretch, Direction::forward, measure);
  }
  std::vector<double> power_gains(powers.size());
  std::vector<double> move_gains(moves.size());
  std::transform(powers.begin(), powers.end(), power_gains.begin(), inverse_of_usual);
  std::transform(moves.begin(), moves.end(), move_gains.begin(),
                 [](const std::vector<double>& squares) { return std::sqrt(inverse_of_usual(squares)); });
  return {options, std::move(power_gains), std::move(move_gains)};
}

/// The features at some columns of the recordings, which are in order.
template <class = void>
Matrix band_features_at(const JoinedRecordings<>& recordings, const BandFilter& filter,
                        const std::vector<Index>& columns, bool both_ways, const Executor& executor) {
  const Index size = filter.shape().summary_size();
  const BandReadout readout(filter.options(), filter.input_size(), both_ways);
  Matrix features(readout.output_size(), std::ssize(columns));
  executor.for_each(std::ssize(recordings.stretches()), [&](Index number) {
    const Segment& stretch = recordings.stretches()[number];
    const auto place = [&](Index column) {
      return std::lower_bound(columns.begin(), columns.end(), column) - columns.begin();
    };
    const Index first = place(stretch.first);
    const Index end = place(stretch.first + stretch.length);
    Matrix ahead(size, end - first);
    Scratch scratch;
    Index next = first;
    const auto describe = [&](Index i, std::span<const double> behind) {
      readout.describe(column_of(std::as_const(ahead), i - first), behind, column_of(features, i), scratch);
    };
    read_stretch(filter, recordings.inputs(), stretch, Direction::forward,
                 [&](Index column, const std::vector<double>& state) {
                   if (next < end && columns[next] == column) {
                     std::copy_n(state.begin(), size, &ahead(0, next++ - first));
                   }
                 });
    if (!both_ways) {
      for (Index i = first; i < end; ++i) {
        describe(i, column_of(std::as_const(ahead), i - first));
      }
      return;
    }
    read_stretch(filter, recordings.inputs(), stretch, Direction::backward,
                 [&](Index column, const std::vector<double>& state) {
                   if (next > first && columns[next - 1] == column) {
                     describe(--next, state);
                   }
                 });
  });
  return features;
}

}  // namespace predstate::detail
