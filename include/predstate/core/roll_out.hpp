#pragma once

#include <utility>

#include "predstate/core/concepts.hpp"
#include "predstate/core/packing.hpp"

namespace predstate {

/// Which state stands for a step: the one before its observation is read, as in the paper, or the one after.
enum class Timing { before, after };

/// Lets a roll-out of one lane go on where another stopped. The default starts afresh and keeps nothing.
struct Carry {
  double* state = nullptr;
  /// Steps read so far. At 0 the state is written but not read.
  Index steps = 0;

  [[nodiscard]] Carry from_row(Index row) const { return {state ? state + row : nullptr, steps}; }
};

struct Sweep {
  const Packing& packing;
  Direction direction = Direction::forward;
  Timing timing = Timing::before;
  Carry carry{};
};

/// The one roll-out: writes each column's state into `messages`. `start(first observations, states)` gives
/// the states before the first step.
template <Filter F, class Start>
void roll_out(const F& filter, const Sweep& sweep, InputOf<typename F::Scalar> inputs,
              OutputOf<typename F::Scalar> messages, Scratch& scratch, const Start& start) {
  using Scalar = typename F::Scalar;
  const Packing& packing = sweep.packing;
  const Index size = filter.state_size();
  const bool contiguous = sweep.direction == Direction::forward || packing.is_even();
  Temporary<Scalar> states(scratch, size, 2 * packing.lanes());
  Temporary<Scalar> gathered(scratch, inputs.rows(), packing.lanes());
  Index now = 0;
  Index next = packing.lanes();
  for (Index t = 0; t < packing.steps(); ++t, std::swap(now, next)) {
    const Index active = packing.active(t);
    const Index first = packing.column(0, t, sweep.direction);
    for (Index lane = 0; !contiguous && lane < active; ++lane) {
      copy_columns(inputs.col(packing.column(lane, t, sweep.direction)), gathered.col(lane));
    }
    using Columns = Eigen::Map<const MatrixOf<Scalar>, 0, Eigen::OuterStride<>>;
    const Eigen::Ref<const MatrixOf<Scalar>> observations(
        Columns(contiguous ? inputs.col(first).data() : gathered.data(), inputs.rows(), active,
                Eigen::OuterStride<>(contiguous ? inputs.outerStride() : inputs.rows())));
    if (t == 0 && sweep.carry.steps > 0) {
      states.col(0) = Vector::Map(sweep.carry.state, size).template cast<Scalar>();
    } else if (t == 0) {
      start(observations, states.leftCols(active));
    }
    filter.step(sweep.carry.steps + t, states.middleCols(now, active), observations,
                states.middleCols(next, active), scratch);
    const Index shown = sweep.timing == Timing::before ? now : next;
    for (Index lane = 0; lane < active; ++lane) {
      const Index column = contiguous ? first + lane : packing.column(lane, t, sweep.direction);
      copy_values(states.data() + (shown + lane) * size, size,
                  messages.data() + column * messages.outerStride());
    }
  }
  if (sweep.carry.state != nullptr) {
    Vector::Map(sweep.carry.state, size) = states.col(now).template cast<double>();
  }
}

/// From the filter's own start state.
template <Filter F>
void roll_out(const F& filter, const Sweep& sweep, InputOf<typename F::Scalar> inputs,
              OutputOf<typename F::Scalar> messages, Scratch& scratch) {
  using Scalar = typename F::Scalar;
  roll_out(filter, sweep, inputs, messages, scratch,
           [&](InputOf<Scalar> first, OutputOf<Scalar> states) { filter.start(first, states, scratch); });
}

/// Each column's state as a new matrix.
template <Filter F>
MatrixOf<typename F::Scalar> rolled_out(const F& filter, const Sweep& sweep,
                                        InputOf<typename F::Scalar> inputs) {
  MatrixOf<typename F::Scalar> messages(filter.state_size(), inputs.cols());
  Scratch scratch;
  roll_out(filter, sweep, inputs, messages, scratch);
  return messages;
}

}  // namespace predstate
