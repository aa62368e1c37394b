#pragma once

#include <functional>

#include "predstate/core/concepts.hpp"
#include "predstate/detail/packing.hpp"

namespace predstate::detail {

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

/// A filter as the roll-out sees it, so that the roll-out is compiled once for each number type.
template <class Scalar>
struct FilterCalls {
  Index state_size;
  std::function<void(InputOf<Scalar>, OutputOf<Scalar>&)> start;
  std::function<void(Index, InputOf<Scalar>, InputOf<Scalar>, OutputOf<Scalar>&)> step;
};

/// Flattened, like the other functions that a stream calls at each step: in a large file the compiler stops
/// inlining, and making each of Eigen's views then costs a call.
template <class Scalar>
[[gnu::flatten, gnu::noinline]] void run_steps(const FilterCalls<Scalar>& filter, const Sweep& sweep,
                                               InputOf<Scalar> inputs, OutputOf<Scalar>& messages,
                                               Scratch& scratch) {
  using Read = Strided<const Scalar>;
  using Written = Strided<Scalar>;
  const Packing& packing = sweep.packing;
  const Index size = filter.state_size;
  const Index rows = inputs.rows();
  const Read all_inputs{inputs.data(), inputs.outerStride()};
  const Written all_messages{messages.data(), messages.outerStride()};
  const auto column = [&](Index lane, Index t) { return packing.column(lane, t, sweep.direction); };
  const bool contiguous = sweep.direction == Direction::forward || packing.is_even();
  const Index delay = sweep.timing == Timing::before ? 0 : 1;
  Temporary<Scalar> spare(scratch, size * packing.lanes(), 2);
  Temporary<Scalar> gathered(scratch, rows, packing.lanes());
  // The states after `t` steps go straight to their messages if those lie side by side, one for each.
  const auto place = [&](Index t, Index lanes) {
    const Index shown = t - delay;
    return contiguous && shown >= 0 && shown < packing.steps() && packing.active(shown) == lanes
               ? all_messages.from(column(0, shown))
               : Written{spare.data() + t % 2 * spare.rows(), size};
  };
  Written now = place(0, packing.lanes());
  for (Index t = 0; t < packing.steps(); ++t) {
    const Index active = packing.active(t);
    const Read read = contiguous ? all_inputs.from(column(0, t)) : Read{gathered.data(), rows};
    for (Index lane = 0; !contiguous && lane < active; ++lane) {
      copy_values(all_inputs.from(column(lane, t)).data, rows, gathered.data() + lane * rows, scratch);
    }
    const Eigen::Ref<const MatrixOf<Scalar>> observations(read.view(rows, active));
    if (t == 0 && sweep.carry.steps > 0) {
      copy_values(sweep.carry.state, size, now.data, scratch);
    } else if (t == 0) {
      OutputOf<Scalar> states = now.view(size, active);
      filter.start(observations, states);
    }
    const Written next = place(t + 1, active);
    OutputOf<Scalar> states = next.view(size, active);
    filter.step(sweep.carry.steps + t, now.view(size, active), observations, states);
    const Written shown = delay == 0 ? now : next;
    const bool is_in_place = shown.data == all_messages.from(column(0, t)).data;
    for (Index lane = 0; !is_in_place && lane < active; ++lane) {
      copy_values(shown.from(lane).data, size, all_messages.from(column(lane, t)).data, scratch);
    }
    now = next;
  }
  if (sweep.carry.state != nullptr) {
    copy_values(now.data, size, sweep.carry.state, scratch);
  }
}

/// The one roll-out: writes each column's state into `messages`. `start(first observations, states)` gives
/// the states before the first step.
template <Filter F, class Start>
void roll_out(const F& filter, const Sweep& sweep, InputOf<typename F::Scalar> inputs,
              OutputOf<typename F::Scalar> messages, Scratch& scratch, const Start& start) {
  using Scalar = typename F::Scalar;
  const auto step = [&](Index t, InputOf<Scalar> states, InputOf<Scalar> observations,
                        OutputOf<Scalar>& next) { filter.step(t, states, observations, next, scratch); };
  // A `std::function` that holds a reference never allocates.
  run_steps<Scalar>({filter.state_size(), std::cref(start), std::cref(step)}, sweep, inputs, messages,
                    scratch);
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

}  // namespace predstate::detail
