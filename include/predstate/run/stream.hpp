#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "predstate/run/model_parts.hpp"

namespace predstate {

inline constexpr Index max_lag = 100'000;

struct StreamOptions {
  /// With a lag, each estimate waits for that many later observations. A step takes time in proportion.
  Index lag = 0;
  bool uncertainty = false;
  /// The label at the first step, for a model that was trained to use it.
  Vector start{};
};

/// Estimates one live sequence, step by step, in constant memory. `push` allocates nothing. A stream keeps
/// its model alive, and a copy goes on independently.
template <Estimator Core>
class Stream {
 public:
  Stream(std::shared_ptr<const detail::ModelParts<Core>> model, const StreamOptions& options)
      : model_(std::move(model)), lag_(options.lag), uncertainty_(options.uncertainty) {
    require(lag_ >= 0 && lag_ <= max_lag, "the lag is ", lag_, "; it must be from 0 to ", max_lag);
    const detail::InputEncoder& encoder = model_->encoding.inputs;
    memory_ = encoder.new_memory();
    start_ = model_->encode_start(options.start);
    inputs_.resize(model_->input_rows(), lag_ + 1);
    gaps_.resize(1, lag_ + 1);
    forward_.state.setZero(model_->core.forward_size());
    backward_.state.setZero(model_->core.backward_size());
    trial_ = forward_;
    latest_ = decoder().allocate(1);
    none_ = decoder().allocate(0);
    // A rehearsal takes every buffer to its full size.
    const Vector nothing_seen = Vector::Constant(encoder.observation_rows, missing);
    for (Index t = 0; t < lag_ + 2; ++t) {
      push(nothing_seen);
    }
    reset();
  }

  /// Reads one step, with NaN for missing channels. Returns the estimate of the step `lag` back, which has
  /// no steps until that many have been read. The result is valid until the next call.
  const Estimates& push(const Eigen::Ref<const Vector>& observation) {
    const detail::InputEncoder& encoder = model_->encoding.inputs;
    encoder.encode_next(observation, memory_, inputs_.col(waiting_), gaps_.col(waiting_), scratch_);
    if (forward_.steps + waiting_ == 0) {
      encoder.set_start(start_, inputs_);
    }
    if (lag_ == 0) {
      model_->estimate(decoder(), inputs_, gaps_, forward_, backward_, latest_, 0, 1, scratch_, serial_);
      return latest_;
    }
    if (++waiting_ <= lag_) {
      return none_;
    }
    smooth_waiting(latest_);
    model_->skip(inputs_.leftCols(1), gaps_.leftCols(1), forward_, scratch_);
    for (Matrix* window : {&inputs_, &gaps_}) {
      std::copy(window->data() + window->rows(), window->data() + window->size(), window->data());
    }
    --waiting_;
    return latest_;
  }

  /// Ends the sequence: returns the estimates of the steps that are still waiting, and resets.
  Estimates finish() {
    Estimates rest = decoder().allocate(waiting_);
    if (waiting_ > 0) {
      smooth_waiting(rest);
    }
    reset();
    return rest;
  }

  /// Begins a new sequence.
  void reset() {
    memory_.reset();
    forward_.reset();
    waiting_ = 0;
  }

  void reset(const Vector& start) {
    start_ = model_->encode_start(start);
    reset();
  }

 private:
  [[nodiscard]] detail::Decoder decoder() const {
    return model_->decoder(lag_ == 0 ? Pass::causal : Pass::smoothed, uncertainty_);
  }

  void smooth_waiting(Estimates& estimates) {
    trial_ = forward_;
    backward_.reset();
    model_->estimate(decoder(), inputs_.leftCols(waiting_), gaps_.leftCols(waiting_), trial_, backward_,
                     estimates, 0, estimates.steps(), scratch_, serial_);
  }

  std::shared_ptr<const detail::ModelParts<Core>> model_;
  Index lag_;
  bool uncertainty_;
  detail::InputEncoder::Memory memory_;
  Matrix start_;
  /// The steps that have been read but not estimated. `forward_` stands before the first of them.
  Matrix inputs_;
  Matrix gaps_;
  Index waiting_ = 0;
  detail::Cursor forward_;
  detail::Cursor trial_;
  detail::Cursor backward_;
  Estimates latest_;
  Estimates none_;
  Scratch scratch_;
  Executor serial_;
};

}  // namespace predstate
