#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "predstate/detail/kernel.hpp"
#include "predstate/run/affine.hpp"
#include "predstate/run/history.hpp"

namespace predstate::detail {

namespace kernels {

// A channel's first reading stands for all its past.
PREDSTATE_FUNCTION(void, hold_first_readings, (hold_history),
                   (const real* values, integer size, real* history, integer history_size, real* seen))
({
  for (integer c = 0; c < size; ++c) {
    if (seen[c] == 0 && !isnan(values[c])) {
      seen[c] = 1;
      hold_history(size, history_size, c, values[c], history);
    }
  }
});

PREDSTATE_KERNEL(prediction_errors, (const real* values, const real* predicted, integer size, real* errors))
({
  for (integer c = 0; c < size; ++c) {
    errors[c] = isnan(values[c]) ? 0 : values[c] - predicted[c];
  }
});

// Moves the missing channels' errors to where the whitened error is least, by coordinate descent, and fills
// their values in. However long the gap, a value strays no further than the last one or five deviations.
PREDSTATE_KERNEL(fill_missing, (const real* whitener, integer stride, integer size, const real* last,
                                real* predicted, real* whitened, real* values))
({
  integer unknown = 0;
  for (integer c = 0; c < size; ++c) {
    unknown += isnan(values[c]) ? 1 : 0;
  }
  for (integer sweep = 0; unknown > 0 && unknown < size && sweep < 3; ++sweep) {
    for (integer c = 0; c < size; ++c) {
      const real* direction = whitener + c * stride;
      real along = 0;
      real length = 0;
      if (!isnan(values[c])) {
        continue;
      }
      for (integer i = 0; i < size; ++i) {
        along += direction[i] * whitened[i];
        length += direction[i] * direction[i];
      }
      along /= length;
      predicted[c] -= along;
      for (integer i = 0; i < size; ++i) {
        whitened[i] -= along * direction[i];
      }
    }
  }
  for (integer c = 0; unknown > 0 && c < size; ++c) {
    const real reach = larger((real)fabs(last[c]), (real)5);
    values[c] = isnan(values[c]) ? smaller(larger(predicted[c], -reach), reach) : values[c];
  }
});

}  // namespace kernels

/// A linear-Gaussian model of a few neighbouring channels given their past.
struct ChannelGroup {
  History history;
  /// From the history to the next values, and from their errors to uncorrelated errors of unit size.
  Affine predictor;
  Affine whitener;

  [[nodiscard]] Index size() const { return history.input_size(); }

  static void fields(auto& self, auto& archive) { archive(self.history, self.predictor, self.whitener); }

  void validate() const {
    require(size() > 0 && history.state_size() >= size() && predictor.input_size() == history.state_size() &&
                predictor.output_size() == size() && whitener.input_size() == size() &&
                whitener.output_size() == size(),
            "a model of the channels has the wrong shape");
  }
};

/// Predicts standardised channels from their own past. It fills in missing readings, and measures how
/// surprising the others are. Channels are modelled in groups, so the cost is linear in their number.
class Autoregression {
 public:
  Autoregression() = default;
  explicit Autoregression(std::vector<ChannelGroup> groups) : groups_(std::move(groups)) {}

  [[nodiscard]] Index size() const {
    Index total = 0;
    for (const ChannelGroup& group : groups_) {
      total += group.size();
    }
    return total;
  }

  /// The memory at the start of a sequence is this many zeros.
  [[nodiscard]] Index memory_size() const {
    Index total = 0;
    for (const ChannelGroup& group : groups_) {
      total += group.history.state_size() + group.size();
    }
    return total;
  }

  /// Replaces each NaN by its expectation given the past and the step's other channels. `innovations` gets
  /// the whitened prediction errors, unless it has no rows.
  void run(Output values, double* memory, Output innovations, Scratch& scratch) const {
    Index row = 0;
    for (const ChannelGroup& group : groups_) {
      Temporary work(scratch, group.size(), 3);
      for (Index t = 0; t < values.cols(); ++t) {
        // A recording must hold the calls that any step may need.
        step(group, column_of(values, t).subspan(row, group.size()), memory, work,
             innovations.rows() > 0 || scratch.recorder() != nullptr, scratch);
        if (innovations.rows() > 0) {
          copy_columns(work.col(2), innovations.block(row, t, group.size(), 1), scratch);
        }
      }
      row += group.size();
      memory += group.history.state_size() + group.size();
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.groups_); }

 private:
  /// The columns of `work` end as the prediction, its error, and the whitened error.
  static void step(const ChannelGroup& group, std::span<double> values, double* memory, Temporary<>& work,
                   bool always_predict, Scratch& scratch) {
    const Index size = group.size();
    const Index remembered = group.history.state_size();
    const std::span history(memory, remembered);
    call(kernels::hold_first_readings, scratch, values, size, history, remembered,
         std::span(memory + remembered, size));
    if (always_predict ||
        std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) {
      const Matrix& whitener = group.whitener.parameters();
      group.predictor.apply(Vector::Map(memory, remembered), work.col(0), scratch);
      call(kernels::prediction_errors, scratch, values, column_of(work, 0), size, column_of(work, 1));
      group.whitener.apply(work.col(1), work.col(2), scratch);
      call(kernels::fill_missing, scratch, whitener, whitener.rows(), size, history, column_of(work, 0),
           column_of(work, 2), values);
    }
    group.history.push(history, values, history, scratch);
  }

  std::vector<ChannelGroup> groups_;
};

}  // namespace predstate::detail
