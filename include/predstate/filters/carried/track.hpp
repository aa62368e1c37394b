#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "predstate/filters/carried/carried_filter.hpp"

namespace predstate::detail {

/// What the backward pass carries from later steps to earlier ones.
struct CarriedHindsight : Carving {
  CarriedHindsight(double* first, Index reference_count) : Carving(first), references(reference_count) {}

  Index references;
  /// The errors of the forward attitude at both ends of the current stride, and that stride's noise.
  std::span<double> early_error = take(3);
  std::span<double> late_error = take(3);
  std::span<double> noise = take(1);
  std::span<double> rates = take(3 * later_rates);
  /// The covariance times this is what later readings add to the errors.
  std::span<double> adjoint = take(error_count(references));
};

/// The forward and the smoothed attitudes of consecutive steps. The backward pass is the modified
/// Bryson-Frazier smoother, which inverts nothing.
class CarriedTrack {
 public:
  CarriedTrack(const CarriedFilter& filter, Index steps, Scratch& scratch)
      : filter_(filter),
        steps_(scratch, step_rows, steps),
        rates_(scratch, 3, steps + past_rates - 1 + later_rates),
        records_(scratch, filter.record_at(nullptr).size(), steps / filter.stride + 2),
        scratch_(scratch) {}

  /// `inputs(t)` gives a step's inputs. Before the first step, `state` must have been begun.
  template <class Inputs>
  void pass_forward(const Inputs& inputs, bool are_first, const CarriedState& state) {
    StrideRecord record = record_of(0);
    for (Index t = 0; t < steps_.cols(); ++t) {
      filter_.advance(inputs(t), are_first && t == 0, state, record, scratch_);
      const bool ends_stride = state.steps[0] == 0;
      std::copy_n(state.attitude.data(), 4, &steps_(attitude_row, t));
      std::copy_n(state.rates.data(), 3 * past_rates, &rates_(0, t));
      steps_(noise_row, t) = ends_stride ? -1 : record.noise[0];
      if (ends_stride) {
        record = record_of(++strides_);
      }
    }
  }

  /// `later` is read only if the steps are not the last.
  void pass_backward(bool are_last, const CarriedHindsight& later) {
    const Index end = steps_.cols() + past_rates - 1;
    if (are_last) {
      std::fill_n(later.early_error.data(), later.size(), 0);
    }
    for (Index i = 0; i < later_rates; ++i) {
      std::copy_n(are_last ? &rates_(0, end - 1) : &later.rates[3 * i], 3, &rates_(0, end + i));
    }
    std::copy_n(&rates_(0, past_rates - 1), 3 * later_rates, later.rates.data());
    for (Index t = steps_.cols() - 1, stride = strides_; t >= 0; --t) {
      // Within a stride the error grows with the noise.
      const double noise = steps_(noise_row, t);
      const double share = noise > 0 && noise <= later.noise[0] ? noise / later.noise[0] : 0;
      for (Index i = 0; i < 3; ++i) {
        steps_(error_row + i, t) = (1 - share) * later.early_error[i] + share * later.late_error[i];
      }
      if (noise < 0 && stride > 0) {
        go_back_over(record_of(--stride), later);
      }
    }
  }

  /// The rates of the steps around `t`: `past_rates` up to it, and `later_rates` after it.
  [[nodiscard]] const double* rates(Index t) const { return rates_.data() + 3 * t; }

  /// The label's attitude at step `t`, given the weights of those rates.
  [[nodiscard]] std::array<double, 4> attitude(Index t, bool is_smoothed,
                                               std::span<const double> taps) const {
    std::array<double, 4> result{};
    const double* step = steps_.data() + step_rows * t;
    kernels::shift_in_time(step + attitude_row, rates(t), taps.data(), std::ssize(taps), result.data());
    if (is_smoothed) {
      kernels::turn_attitude(result.data(), step + error_row, true, result.data());
    }
    return result;
  }

  [[nodiscard]] Index strides() const { return strides_; }
  [[nodiscard]] StrideRecord record_of(Index stride) { return filter_.record_at(&records_(0, stride)); }

 private:
  /// A step's forward attitude, that attitude's error, and the stride's noise so far or -1 at its end.
  enum Row : Index { attitude_row = 0, error_row = 4, noise_row = 7, step_rows };

  static void go_back_over(const StrideRecord& record, const CarriedHindsight& later) {
    const std::span<double> adjoint = later.adjoint;
    const Index size = std::ssize(adjoint);
    for (Index axis = 2 * record.references - 1; axis >= 0; --axis) {
      const double* gains = &record.measured[axis * (size + 1)];
      adjoint[7 + 2 * axis] += gains[size] - kernels::inner_product(gains, adjoint.data(), size);
    }
    for (Index i = size - 4; i >= 0; --i) {
      const double* move = &record.moves[i * StrideRecord::move_size];
      const double moved = std::exchange(adjoint[static_cast<Index>(move[1])], 0);
      for (Index term = 0; term < static_cast<Index>(move[0]); ++term) {
        adjoint[static_cast<Index>(move[2 * term + 1])] += move[2 * term + 2] * moved;
      }
    }
    later.noise[0] = record.noise[0];
    for (Index i = 0; i < 3; ++i) {
      later.late_error[i] = later.early_error[i] + record.correction[i];
      later.early_error[i] = kernels::inner_product(&record.rows[i * size], adjoint.data(), size);
    }
    // No error exceeds half a turn, unless the forward pass had to begin anew.
    constexpr double largest_square = 10;
    if (!(kernels::scalar_product(later.early_error.data(), later.early_error.data()) < largest_square)) {
      std::ranges::fill(adjoint, 0);
      std::ranges::fill(later.early_error, 0);
    }
  }

  const CarriedFilter& filter_;
  Temporary<> steps_;
  Temporary<> rates_;
  Temporary<> records_;
  Index strides_ = 0;
  Scratch& scratch_;
};

/// Begins a state for smoothing. One reading, taken in motion, may put a cold start so far off that the
/// errors are no longer linear. Such a start is replaced by its smoothed estimate from the first of the
/// `steps`.
template <class Inputs>
void begin_with_hindsight(const CarriedFilter& filter, const Inputs& inputs, Index steps,
                          const CarriedState& state, const CarriedHindsight& spare, Scratch& scratch) {
  constexpr int rounds = 2;
  constexpr Index strides = 32;
  filter.begin(inputs(0), state, scratch);
  for (int round = 0; round < rounds && state.covariance[0] > filter.start_variance; ++round) {
    CarriedTrack early(filter, std::min(steps, strides * filter.stride), scratch);
    early.pass_forward(inputs, true, state);
    early.pass_backward(true, spare);
    filter.begin(inputs(0), state, scratch);
    std::ranges::copy(early.attitude(0, true, {}), state.attitude.begin());
  }
}

}  // namespace predstate::detail
