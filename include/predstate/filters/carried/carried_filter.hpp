#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/core/error.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/filters/carried/carry_kernels.hpp"
#include "predstate/filters/carried/correction_kernels.hpp"

namespace predstate::detail {

/// Names consecutive parts of an array, in the order in which they are declared.
class Carving {
 public:
  explicit Carving(double* first) : first_(first) {}
  [[nodiscard]] Index size() const { return size_; }

 protected:
  /// Without an array it only counts.
  std::span<double> take(Index count) {
    size_ += count;
    return first_ != nullptr ? std::span(first_ + size_ - count, count) : std::span<double>();
  }

 private:
  double* first_;
  Index size_ = 0;
};

/// The rates that a causal estimate reads, and the later ones that a smoothed one also reads.
inline constexpr Index past_rates = 4;
inline constexpr Index later_rates = 3;

inline Index error_count(Index references) { return 6 + 4 * references; }

/// See the kernels for what each part holds.
struct CarriedState : Carving {
  CarriedState(double* first, Index reference_count) : Carving(first), references(reference_count) {}

  Index references;
  std::span<double> attitude = take(4);
  std::span<double> bias = take(3);
  std::span<double> rates = take(3 * past_rates);
  std::span<double> intervals = take(2);
  std::span<double> clipped_run = take(2);
  std::span<double> steps = take(1);
  std::span<double> ignored = take(references);
  std::span<double> frames = take(9);
  std::span<double> noise = take(9);
  std::span<double> sums = take(4 * references);
  std::span<double> recent = take(4 * references);
  std::span<double> errors = take(error_count(references));
  std::span<double> covariance = take(error_count(references) * error_count(references));

  /// The frames, the noise and the readings' sums.
  [[nodiscard]] std::span<double> stride_sums() const { return {frames.data(), recent.data()}; }
};

/// What the last step of a stride leaves for the backward pass. Every step writes `noise`.
struct StrideRecord : Carving {
  static constexpr Index move_size = 11;

  StrideRecord(double* first, Index reference_count) : Carving(first), references(reference_count) {}

  Index references;
  std::span<double> noise = take(1);
  std::span<double> correction = take(3);
  std::span<double> misfits = take(references);
  std::span<double> rows = take(3 * error_count(references));
  std::span<double> moves = take(move_size * (error_count(references) - 3));
  std::span<double> measured = take(2 * references * (error_count(references) + 1));
};

/// Follows a direction or a rotation. A gyroscope carries the attitude from step to step, and the averages of
/// up to two references correct it. As a `Filter`, its state begins with its estimate of the label's targets.
struct CarriedFilter {
  using Scalar = double;
  static constexpr std::string_view saved_name = "carried filter";
  static constexpr bool estimates_own_step = true;
  static constexpr Index most_references = 2;

  Index input_rows = 0;
  /// The gyroscope's, and then each reference's.
  std::vector<Triad> triads{Triad()};
  Gyroscope gyroscope{};
  std::vector<Reference> references{};
  /// The steps from one correction to the next.
  Index stride = 1;
  Labelling label{};
  /// The targets of the start are in the inputs from `start_row` on, or if that is -1 in `usual_start`.
  Index start_row = -1;
  std::vector<double> usual_start{};
  double start_variance = 0;
  bool relies_on_start = false;
  /// For each lead, the weights of the past rates in the turn from the attitude to the label.
  std::vector<double> taps{};

  [[nodiscard]] Index reference_count() const { return std::ssize(references); }
  [[nodiscard]] Index target_size() const { return label.count; }
  [[nodiscard]] bool has_heading() const { return target_size() == 9; }
  [[nodiscard]] Index leads() const { return std::ssize(taps) / past_rates; }
  [[nodiscard]] CarriedState state_at(double* first) const { return {first, reference_count()}; }
  [[nodiscard]] StrideRecord record_at(double* first) const { return {first, reference_count()}; }

  [[nodiscard]] Index input_size() const { return input_rows; }
  [[nodiscard]] Index state_size() const { return target_size() + state_at(nullptr).size(); }
  [[nodiscard]] Index memory() const {
    // About what it takes to find a bias.
    constexpr Index strides = 512;
    return relies_on_start ? unlimited_memory : strides * stride;
  }

  void start(Input first, Output states, Scratch& scratch) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::fill, scratch, 0.0, target_size(), column_of(states, lane).first(target_size()));
      begin(column_of(first, lane), state_at(&states(target_size(), lane)), scratch);
    }
  }

  void step(Index t, Input states, Input inputs, Output next, Scratch& scratch) const {
    Temporary record(scratch, record_at(nullptr).size(), 1);
    copy_columns(states, next, scratch);
    for (Index lane = 0; lane < next.cols(); ++lane) {
      const CarriedState state = state_at(&next(target_size(), lane));
      advance(column_of(inputs, lane), t == 0, state, record_at(record.data()), scratch);
      estimate(state, 0, column_of(next, lane).first(target_size()), scratch);
    }
  }

  /// Sets the state up for the first step, which has these inputs.
  void begin(std::span<const double> inputs, const CarriedState& state, Scratch& scratch) const {
    Temporary variance(scratch, 1, 1);
    const std::span whole(state.attitude.data(), state.size());
    call(kernels::fill, scratch, 0.0, state.size(), whole);
    call(kernels::choose_start, scratch, one(label),
         start_row < 0 ? std::span(usual_start) : inputs.subspan(start_row, target_size()), start_variance,
         std::span(triads).subspan(1), references, reference_count(), inputs, state.attitude, variance,
         state.ignored);
    call(kernels::begin_errors, scratch, one(gyroscope), references, error_count(reference_count()),
         has_heading(), variance, state.errors, state.covariance);
  }

  template <class = void>
  [[gnu::flatten, gnu::noinline]] void advance(std::span<const double> inputs, bool is_first,
                                               const CarriedState& state, const StrideRecord& record,
                                               Scratch& scratch) const {
    Temporary work(scratch, 16, 1);
    const auto turn = column_of(work, 0).first(3);
    const auto doubt = column_of(work, 0).subspan(3, 4);
    const auto matrix = column_of(work, 0).last(9);
    const Index count = reference_count();
    call(kernels::time_step, scratch, one(gyroscope), inputs, is_first, state.intervals);
    call(kernels::measure_turn, scratch, one(triads[0]), one(gyroscope), inputs, is_first, state.intervals,
         state.clipped_run, state.rates, turn, doubt);
    if (is_first && relies_on_start) {
      call(kernels::undo_shift, scratch, state.rates, taps, state.attitude);
    }
    call(kernels::carry_attitude, scratch, one(gyroscope), turn, doubt, state.intervals, state.bias,
         state.attitude, matrix, state.frames, state.noise);
    for (Index i = 0; i < count; ++i) {
      call(kernels::add_reading, scratch, one(triads[i + 1]), one(references[i]), inputs, state.intervals,
           state.rates.last(3), matrix, state.ignored.subspan(i, 1), state.sums.subspan(4 * i, 4));
    }
    call(kernels::count_step, scratch, stride, state.steps);
    call(kernels::predict_errors, scratch, state.steps, references, count, has_heading(), stride,
         state.frames, state.noise, state.sums, state.recent, state.errors, state.covariance, record.rows,
         record.moves, record.misfits);
    call(kernels::weigh_readings, scratch, state.steps, one(gyroscope), references, count, stride, state.sums,
         state.recent, state.errors, state.covariance, record.measured);
    call(kernels::apply_errors, scratch, state.steps, one(gyroscope), references, count, has_heading(),
         state.errors, state.covariance, state.attitude, state.bias, state.recent, record.correction);
    call(kernels::close_stride, scratch, state.steps, state.noise, std::ssize(state.stride_sums()),
         state.stride_sums(), record.noise);
  }

  /// The targets `lead` steps after the last one that was read.
  void estimate(const CarriedState& state, Index lead, std::span<double> targets, Scratch& scratch) const {
    Temporary attitude(scratch, 4, 1);
    call(kernels::shift_in_time, scratch, state.attitude, state.rates,
         std::span(taps).subspan(lead * past_rates, past_rates), past_rates, attitude);
    call(kernels::targets_of_attitude, scratch, one(label), attitude, targets);
  }

  static void fields(auto& self, auto& archive) {
    archive(self.input_rows, self.triads, self.gyroscope, self.references, self.stride, self.label,
            self.start_row, self.usual_start, self.start_variance, self.relies_on_start, self.taps);
  }

  void validate() const {
    const auto is_row_or_none = [&](Index row) { return row >= -1 && row < input_rows; };
    bool fits = input_rows > 0 && input_rows <= max_rows && reference_count() <= most_references &&
                triads.size() == references.size() + 1 && is_row_or_none(gyroscope.clock) && stride > 0 &&
                stride <= max_rows && (has_heading() || target_size() == 3) && label.deviation > 0 &&
                std::ssize(usual_start) == target_size() && start_row >= -1 &&
                (start_row < 0 || start_row <= input_rows - target_size()) && leads() > 0 &&
                std::ssize(taps) == leads() * past_rates;
    for (const Triad& triad : triads) {
      fits = fits &&
             std::ranges::all_of(triad.rows, [&](Index row) { return row >= 0 && row < input_rows; }) &&
             std::ranges::all_of(triad.flags, is_row_or_none);
    }
    require(fits, "the parts of a carried filter do not fit together");
  }
};

}  // namespace predstate::detail
