#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/carried/train/knobs.hpp"

// Finds the inputs that turn the label, with their alignment, scale, bias and delay.

namespace predstate::detail {

/// Every step's length, in usual steps.
inline std::vector<double> intervals_of(const Gyroscope& gyroscope, const Recording& recording) {
  std::vector<double> lengths(recording.steps());
  std::array<double, 2> intervals{};
  for (Index t = 0; t < recording.steps(); ++t) {
    kernels::time_step(&gyroscope, recording.readings(t), t == 0, intervals.data());
    lengths[t] = intervals[0];
  }
  return lengths;
}

/// Where the gyroscope alone carries the body, from the identity. Each column is an attitude and then the
/// rate.
template <class = void>
Matrix carried_frames(const CarriedFilter& filter, const Recording& recording) {
  Matrix frames(7, recording.steps());
  std::vector<double> memory(filter.state_at(nullptr).size());
  const CarriedState state = filter.state_at(memory.data());
  state.attitude[0] = 1;
  Vector3 turn{};
  Attitude doubt{};
  for (Index t = 0; t < recording.steps(); ++t) {
    const double* inputs = recording.readings(t);
    kernels::time_step(&filter.gyroscope, inputs, t == 0, state.intervals.data());
    kernels::measure_turn(filter.triads.data(), &filter.gyroscope, inputs, t == 0, state.intervals.data(),
                          state.clipped_run.data(), state.rates.data(), turn.data(), doubt.data());
    kernels::turn_attitude(state.attitude.data(), turn.data(), false, state.attitude.data());
    std::copy_n(state.rates.last(3).data(), 3, std::copy_n(state.attitude.data(), 4, &frames(0, t)));
  }
  return frames;
}

/// The label's frame at step `t` of `carried_frames`, while the filter has a single tap.
inline Attitude frame_at(const CarriedFilter& filter, const Matrix& frames, Index t) {
  Attitude frame{};
  const double* own = column_of(frames, t).data();
  kernels::shift_in_time(own, own + 4, &filter.taps[past_rates - 1], 1, frame.data());
  return frame;
}

/// The fewest steps, a power of two, in which the label usually turns by a good tenth of a radian.
template <class = void>
Index steps_of_a_turn(const Recordings& recordings) {
  constexpr double clear_turn = 0.12;
  constexpr double lively_share = 0.75;
  constexpr Index most = 64;
  // A stride must be short beside a recording.
  constexpr Index fewest_spans = 32;
  Index longest = 0;
  for (const Recording& recording : recordings) {
    longest = std::max(longest, recording.steps());
  }
  Index length = 1;
  for (; length < most && 2 * length * fewest_spans <= longest; length *= 2) {
    std::vector<double> squares;
    for (const Recording& recording : recordings) {
      for (const auto [first, last] : spans_of(recording, length)) {
        const double share = static_cast<double>(length) / static_cast<double>(last - first);
        squares.push_back(share * share * square_of(recording.miss(recording.label(first), last)));
      }
    }
    if (squares.empty() || quantile(squares, lively_share) >= clear_turn * clear_turn) {
      break;
    }
  }
  return length;
}

/// For `TriadRegression`: the label's turn over spans, beside the sums of the input `rows`.
template <class = void>
Matrix turn_examples(const Recordings& recordings, const Gyroscope& gyroscope, const std::vector<Index>& rows,
                     Index length) {
  constexpr Index most_examples = 8192;
  const Index channels = std::ssize(rows);
  Index count = 0;
  for (const Recording& recording : recordings) {
    count += std::ssize(spans_of(recording, length));
  }
  const Index every = std::max<Index>(divide_up(count, most_examples), 1);
  Matrix examples = Matrix::Zero(3 * channels + 4, 3 * divide_up(count, every));
  Index seen = 0;
  for (const Recording& recording : recordings) {
    const std::vector<double> intervals = intervals_of(gyroscope, recording);
    for (const auto [first, last] : spans_of(recording, length)) {
      if (seen++ % every != 0) {
        continue;
      }
      std::vector<double> sums(channels + 1);
      for (Index t = first + 1; t <= last; ++t) {
        for (Index c = 0; c <= channels; ++c) {
          sums[c] += intervals[t] * (c < channels ? recording.inputs(rows[c], t) : 1);
        }
      }
      const Vector3 turn = recording.miss(recording.label(first), last);
      for (Index axis = 0, column = 3 * (seen - 1) / every; axis < 3; ++axis, ++column) {
        Vector3 unit{};
        unit[axis] = 1;
        const Vector3 visible = recording.visible(unit.data(), last);
        for (Index row = 0; row < 3 * channels + 3; ++row) {
          examples(row, column) = visible[row % 3] * sums[row / 3];
        }
        examples(3 * channels + 3, column) = turn[axis];
      }
    }
  }
  return examples;
}

struct FoundTurn {
  Triad triad{};
  /// The share of the label's turns that it leaves.
  double unexplained = 1;
};

/// Up to three of the input `rows`, chosen one by one.
template <class = void>
FoundTurn find_gyroscope(const Recordings& recordings, const Gyroscope& gyroscope,
                         const std::vector<Index>& rows, Index length) {
  constexpr Index fewest_examples = 16;
  // Chance explains about one example's worth with each channel.
  constexpr double beyond_chance = 10;
  // The shortest turn between two labels is not quite the sum of the rates, and other channels explain that.
  constexpr double least_share = 1e-4;
  Matrix examples = turn_examples(recordings, gyroscope, rows, length);
  if (examples.cols() < 3 * fewest_examples) {
    return {};
  }
  TriadRegression<> regression(std::move(examples), std::ssize(rows));
  typename TriadRegression<>::Fit best;
  for (int round = 0; round < 3; ++round) {
    if (round > 0) {
      regression.reweigh(best, 0.75);
    }
    best = {};
    for (Index size = 0; size < 3 && std::ssize(best.channels) == size; ++size) {
      const auto before = best;
      for (Index channel = 0; channel < std::ssize(rows); ++channel) {
        std::vector<Index> channels = before.channels;
        channels.push_back(channel);
        auto trial = regression.fit(std::move(channels));
        if (trial.unexplained < best.unexplained &&
            trial.unexplained * (1 + beyond_chance / static_cast<double>(regression.size())) <
                before.unexplained - least_share) {
          best = std::move(trial);
        }
      }
    }
    if (best.channels.empty()) {
      return {};
    }
  }
  std::sort(best.channels.begin(), best.channels.end());
  return {regression.triad_of(best, rows), best.unexplained};
}

/// Tunes the turn and its delay so that it carries each label to the one `length` steps later. Returns the
/// usual squared error of that.
template <class = void>
double refine_turn(CarriedSmoother& model, const Recordings& recordings, Index length,
                   const Executor& executor) {
  constexpr int most_rounds = 12;
  constexpr double least_gain = 0.01;
  // A first regression does not know the delay, which shrinks its gains.
  constexpr double share = 0.2;
  const Misses misses = [length](const CarriedSmoother& trial, const Recording& recording) {
    const Matrix frames = carried_frames(trial.forward, recording);
    std::vector<Vector3> all;
    for (const auto [first, last] : spans_of(recording, length)) {
      const Attitude turn = product_of(inverse_of(frame_at(trial.forward, frames, first).data()).data(),
                                       frame_at(trial.forward, frames, last).data());
      all.push_back(recording.miss(product_of(recording.label(first), turn.data()).data(), last));
    }
    return all;
  };
  std::vector<Knob> knobs{[length](CarriedSmoother& m, double amount) {
    m.forward.taps[past_rates - 1] += static_cast<double>(length) / 8 * amount;
  }};
  add_turn_knobs(model.forward, share, knobs);
  double spans = 0;
  for (const Recording& recording : recordings) {
    spans += static_cast<double>(spans_of(recording, length).size());
  }
  Tuner<> tuner(recordings, std::move(knobs), misses, spans, executor);
  for (int round = 0; round < most_rounds && tuner.improve(model, tuner.size()) > least_gain;) {
    ++round;
  }
  return tuner.usual_square(model);
}

/// A row clips where more readings lie in the last hundredth of its range than in the five before that. The
/// axes of a gyroscope share their range, so the others are taken to clip at that rate unless they have
/// passed it.
template <class = void>
void find_clipping(const Recordings& recordings, const Triad& triad, Gyroscope& gyroscope) {
  constexpr double plateau = 0.99;
  constexpr double approach = 0.94;
  constexpr Index fewest_readings = 8;
  struct Side {
    double* edge;
    // The rate towards this side is the reading times the gain, plus the offset.
    double gain;
    double offset;
    double fastest;
  };
  std::vector<Side> sides;
  double range = HUGE_VAL;
  for (Index row = 0; row < 3; ++row) {
    const double* axis = triad.gain + 3 * row;
    const double size = std::sqrt(kernels::scalar_product(axis, axis));
    for (Index i = 0; size > 0 && i < 2; ++i) {
      const double gain = i == 0 ? -size : size;
      const double offset = kernels::scalar_product(axis, triad.offset) / gain;
      std::vector<double> rates;
      for (const Recording& recording : recordings) {
        for (Index t = 0; t < recording.steps(); ++t) {
          rates.push_back(gain * recording.inputs(triad.rows[row], t) + offset);
        }
      }
      const double fastest = std::ranges::max(rates);
      const auto beyond = [&](double share) {
        return std::ranges::count_if(rates, [&](double rate) { return rate > share * fastest; });
      };
      if (beyond(plateau) >= fewest_readings && 2 * beyond(plateau) > beyond(approach)) {
        range = std::min(range, fastest);
      }
      sides.push_back({(i == 0 ? gyroscope.low : gyroscope.high) + row, gain, offset, fastest});
    }
  }
  gyroscope.clip_width = plateau / approach - 1;
  for (const Side& side : sides) {
    if (approach * side.fastest < range) {
      *side.edge = (approach * range - side.offset) / side.gain;
    }
  }
}

}  // namespace predstate::detail
