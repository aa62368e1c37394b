#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/detail/copy.hpp"

namespace predstate::detail {

namespace kernels {

/// Sets one channel of a state as if it had always read `value`.
PREDSTATE_KERNEL(hold_history, (integer channels, integer size, integer channel, real value, real* state))
({
  for (integer row = channel; row < size; row += channels) {
    state[row] = value;
  }
});

PREDSTATE_FUNCTION(void, start_history, (hold_history),
                   (integer channels, integer size, const real* first, real* state))
({
  for (integer channel = 0; channel < channels; ++channel) {
    hold_history(channels, size, channel, first[channel], state);
  }
});

/// `next` may be `state`, so the lags move from the oldest on.
PREDSTATE_KERNEL(push_history, (integer channels, integer lags, const real* rates, integer averages,
                                const number* state, const number* observation, number* next))
({
  integer row = lags * channels;
  for (; row >= channels + block_size; row -= block_size) {
    store(next + row - block_size, load(state + row - block_size - channels));
  }
  for (; row > 0; --row) {
    next[row - 1] = row > channels ? state[row - 1 - channels] : observation[row - 1];
  }
  row = lags * channels;
  for (integer average = 0; average < averages; ++average) {
    const real rate = rates[average];
    for (integer channel = 0; channel < channels; ++channel, ++row) {
      next[row] = state[row] + rate * (observation[channel] - state[row]);
    }
  }
});

}  // namespace kernels

/// A filter with nothing to learn: the last few observations, newest first, then moving averages.
class History {
 public:
  using Scalar = double;
  static constexpr std::string_view saved_name = "history";

  History() = default;
  /// Each rate is the weight of the newest observation in one average.
  History(Index channels, Index lags, std::vector<double> rates)
      : channels_(channels), lags_(lags), rates_(std::move(rates)) {}

  [[nodiscard]] Index input_size() const { return channels_; }
  [[nodiscard]] Index state_size() const { return channels_ * (lags_ + std::ssize(rates_)); }

  /// One step of one sequence. `next` may be `state`.
  void push(std::span<const double> state, std::span<const double> observation, std::span<double> next,
            const Scratch& scratch) const {
    call(kernels::push_history, scratch, channels_, lags_, rates_, std::ssize(rates_), state, observation,
         next);
  }

  void start(Input first, Output states, Scratch& scratch) const {
    for (Index lane = 0; lane < first.cols(); ++lane) {
      call(kernels::start_history, scratch, channels_, state_size(), column_of(first, lane),
           column_of(states, lane));
    }
  }

  /// `next` may be `states`.
  [[gnu::flatten]] void step(Index /*t*/, Input states, Input observations, Output next,
                             Scratch& scratch) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      push(column_of(states, lane), column_of(observations, lane), column_of(next, lane), scratch);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.channels_, self.lags_, self.rates_); }

  void validate() const {
    require(channels_ >= 0 && channels_ <= max_rows && lags_ >= 0 && lags_ <= max_rows &&
                state_size() <= max_rows,
            "a history has the wrong size");
  }

 private:
  Index channels_ = 0;
  Index lags_ = 0;
  std::vector<double> rates_;
};

}  // namespace predstate::detail
