#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "predstate/run/cursor.hpp"

namespace predstate {

inline constexpr Index max_lag = 100'000;

struct StreamOptions {
  /// With a lag, each estimate waits for that many later observations. A step takes time in proportion.
  Index lag = 0;
  bool uncertainty = false;
  /// The label at the first step, for a model that was trained to use it.
  Vector start{};
};

namespace detail {

/// All that a stream holds.
struct LiveSequence {
  std::shared_ptr<const ModelFrame> model;
  Index lag = 0;
  bool uncertainty = false;
  EncoderMemory memory{};
  Matrix start{};
  /// The steps that have been read but not estimated. `forward` stands before the first of them.
  Matrix inputs{};
  Matrix gaps{};
  Index waiting = 0;
  Cursor forward{};
  Cursor trial{};
  Cursor backward{};
  Estimates latest{};
  Estimates none{};
  /// See `keep_signs`.
  Vector last_labels{};
  Scratch scratch{};

  [[nodiscard]] Decoder decoder() const {
    return model->decoder(lag == 0 ? Pass::causal : Pass::smoothed, uncertainty);
  }

  void reset() {
    memory.reset();
    forward.reset();
    waiting = 0;
    std::fill_n(last_labels.data(), last_labels.size(), 0);
  }
};

/// Smooths as many of the waiting steps as `estimates` has.
template <class = void>
void smooth_waiting(LiveSequence& live, Estimates& estimates) {
  live.trial = live.forward;
  live.backward.reset();
  estimate_stretch(*live.model, live.decoder(),
                   {live.inputs.leftCols(live.waiting), live.gaps.leftCols(live.waiting)}, live.trial,
                   live.backward, estimates, 0, estimates.steps(), live.scratch, Executor());
  keep_signs(live.model->encoding.schema.quaternions, live.last_labels, estimates, live.scratch);
}
PREDSTATE_PRECOMPILED(smooth_waiting);

template <class = void>
const Estimates& push_step(LiveSequence& live, const Eigen::Ref<const Vector>& observation) {
  const InputEncoder& encoder = live.model->encoding.inputs;
  encoder.encode_next(observation, live.memory, live.inputs.col(live.waiting), live.gaps.col(live.waiting),
                      live.scratch);
  if (live.forward.steps + live.waiting == 0) {
    encoder.set_start(live.start, live.inputs, live.scratch);
  }
  if (live.lag == 0) {
    estimate_stretch(*live.model, live.decoder(), {live.inputs, live.gaps}, live.forward, live.backward,
                     live.latest, 0, 1, live.scratch, Executor());
    keep_signs(live.model->encoding.schema.quaternions, live.last_labels, live.latest, live.scratch);
    return live.latest;
  }
  if (++live.waiting <= live.lag) {
    return live.none;
  }
  smooth_waiting(live, live.latest);
  skip(*live.model, {live.inputs.leftCols(1), live.gaps.leftCols(1)}, live.forward, live.scratch);
  for (Matrix* window : {&live.inputs, &live.gaps}) {
    std::copy(window->data() + window->rows(), window->data() + window->size(), window->data());
  }
  --live.waiting;
  return live.latest;
}
PREDSTATE_PRECOMPILED(push_step);

template <class = void>
LiveSequence begin_live(std::shared_ptr<const ModelFrame> model, const StreamOptions& options) {
  require(options.lag >= 0 && options.lag <= max_lag, "the lag is ", options.lag, "; it must be from 0 to ",
          max_lag);
  const ModelFrame& frame = *model;
  LiveSequence live{std::move(model),
                    options.lag,
                    options.uncertainty,
                    frame.encoding.inputs.new_memory(),
                    frame.encode_start(options.start),
                    Matrix(frame.input_rows(), options.lag + 1),
                    Matrix(1, options.lag + 1)};
  live.forward.state.setZero(frame.sizes().forward);
  live.backward.state.setZero(frame.sizes().backward);
  live.trial = live.forward;
  live.latest = live.decoder().allocate(1);
  live.none = live.decoder().allocate(0);
  live.last_labels.setZero(frame.encoding.labels.label_rows());
  // A rehearsal takes every buffer to its full size.
  const Vector nothing_seen = Vector::Constant(frame.encoding.inputs.observation_rows, missing);
  for (Index t = 0; t < live.lag + 2; ++t) {
    push_step(live, nothing_seen);
  }
  live.reset();
  return live;
}
PREDSTATE_PRECOMPILED(begin_live);

}  // namespace detail

/// Estimates one live sequence, step by step, in constant memory. `push` allocates nothing. A stream keeps
/// its model alive, and a copy goes on independently.
class Stream {
 public:
  explicit Stream(detail::LiveSequence live) : live_(std::move(live)) {}

  /// Reads one step, with NaN for missing channels. Returns the estimate of the step `lag` back, which has
  /// no steps until that many have been read. The result is valid until the next call.
  template <class = void>
  const Estimates& push(const Eigen::Ref<const Vector>& observation) {
    return detail::push_step(live_, observation);
  }

  /// Ends the sequence: returns the estimates of the steps that are still waiting, and resets.
  template <class = void>
  Estimates finish() {
    Estimates rest = live_.decoder().allocate(live_.waiting);
    if (live_.waiting > 0) {
      detail::smooth_waiting(live_, rest);
    }
    reset();
    return rest;
  }

  /// Begins a new sequence.
  void reset() { live_.reset(); }
  void reset(const Vector& start) {
    live_.start = live_.model->encode_start(start);
    reset();
  }

 private:
  detail::LiveSequence live_;
};

}  // namespace predstate
