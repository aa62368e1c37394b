#pragma once

#include "predstate/run/model_parts.hpp"

// The two operations on a stretch of one sequence that streams and long sequences are built from.

namespace predstate::detail {

/// How far a pass over one sequence has come in one direction.
struct Cursor {
  Vector state;
  Index steps = 0;
  GapMemory gaps{};

  Carry carry() { return {state.data(), steps}; }
  void reset() {
    steps = 0;
    gaps = {};
  }
};

/// Encoded steps, and each one's share of missing channels.
struct Stretch {
  Eigen::Ref<const Matrix> inputs;
  Eigen::Ref<const Matrix> gaps;
};

/// Reads the next steps without estimating them.
template <class = void>
void skip(const ModelFrame& model, const Stretch& steps, Cursor& forward, Scratch& scratch) {
  Matrix nothing;
  model.run(Pass::causal, {Packing(1, steps.inputs.cols()), scratch, Executor(), forward.carry()},
            steps.inputs, nothing);
  forward.steps += steps.inputs.cols();
  for (Index t = 0; t < steps.gaps.cols(); ++t) {
    call(kernels::remember_gap, scratch, column_of(steps.gaps, t), one(forward.gaps));
  }
}

/// Estimates `count` leading steps into the columns from `first` on, moving the cursors over all the steps.
/// The backward cursor is used only for smoothing.
template <class = void>
void estimate_stretch(const ModelFrame& model, const Decoder& decoder, const Stretch& steps, Cursor& forward,
                      Cursor& backward, Estimates& estimates, Index first, Index count, Scratch& scratch,
                      const Executor& executor) {
  const Packing packing(1, steps.inputs.cols());
  Temporary outputs(scratch, decoder.blocks() * decoder.labels.size(), count);
  model.run(decoder.pass, {packing, scratch, executor, forward.carry(), backward.carry()}, steps.inputs,
            outputs);
  forward.steps += packing.steps();
  backward.steps += packing.steps();
  decoder.decode(outputs, steps.gaps, forward.gaps, backward.gaps, estimates, first, scratch);
}

}  // namespace predstate::detail
