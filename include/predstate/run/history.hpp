#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/detail/scratch.hpp"

namespace predstate::detail {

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

  /// Sets one channel of a state as if it had always read `value`.
  void hold(Index channel, double value, double* state) const {
    for (Index row = channel; row < state_size(); row += channels_) {
      state[row] = value;
    }
  }

  /// One step of one sequence. `next` may be `state`.
  void push(const double* state, const double* observation, double* next) const {
    for (Index lag = lags_ - 1; lag >= 0; --lag) {
      copy_values(lag == 0 ? observation : state + (lag - 1) * channels_, channels_, next + lag * channels_);
    }
    Index row = lags_ * channels_;
    for (const double rate : rates_) {
      for (Index channel = 0; channel < channels_; ++channel, ++row) {
        next[row] = state[row] + rate * (observation[channel] - state[row]);
      }
    }
  }

  void start(Input first, Output states, Scratch& /*scratch*/) const {
    for (Index lane = 0; lane < first.cols(); ++lane) {
      for (Index channel = 0; channel < channels_; ++channel) {
        hold(channel, first(channel, lane), states.col(lane).data());
      }
    }
  }

  void step(Index /*t*/, Input states, Input observations, Output next, Scratch& /*scratch*/) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      push(states.col(lane).data(), observations.col(lane).data(), next.col(lane).data());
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
