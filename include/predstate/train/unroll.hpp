#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "predstate/detail/packing.hpp"
#include "predstate/train/backpropagation.hpp"

namespace predstate::detail {

/// The order in which a recurrent cell visits the columns of a batch.
struct Unrolling {
  const Packing& packing;
  Direction direction = Direction::forward;
  /// If positive, the cell forgets everything at each multiple of this many steps.
  Index restart = 0;

  /// The columns of one step, and those of the lanes that the step before it also had. Going backward,
  /// lanes join as their last steps are reached.
  struct Step {
    Index first;
    Index active;
    Index earlier;
    Index continuing;
  };

  [[nodiscard]] Step step(Index done) const {
    const Index t = direction == Direction::forward ? done : packing.steps() - 1 - done;
    const Index before = direction == Direction::forward ? t - 1 : t + 1;
    if (done == 0 || (restart > 0 && std::max(t, before) % restart == 0)) {
      return {packing.offset(t), packing.active(t), 0, 0};
    }
    return {packing.offset(t), packing.active(t), packing.offset(before),
            std::min(packing.active(t), packing.active(before))};
  }
};

/// What a cell's forward pass read and wrote for some columns, and the slopes of the states after them.
struct CellColumns {
  Eigen::Ref<const Floats> before;
  Eigen::Ref<const Floats> inputs;
  OutputOf<float> work;
  Eigen::Ref<const Floats> after;
  OutputOf<float> slopes;
};

/// A layer that runs a cell from zero states, and writes the state after each step. A cell has `work_rows`
/// and `forward(before, inputs, work, after, scratch)`. Its backward pass is two functions, which may
/// overwrite the work and the slopes:
///
/// - `step_back(cell, columns, earlier_slopes, context)`, for each step from the last, adds to the slopes of
///   the states before it. Only the leading lanes have those.
/// - `finish_back(cell, columns, context)`, once for all steps, adds to the weights' gradient and the inputs'
///   slopes. One large product is much faster than one a step.
template <class Cell>
void unroll(const Cell& cell, const Unrolling& order, InputOf<float> inputs, OutputOf<float> states,
            Backpropagation& context) {
  OutputOf<float> work = context.storage(cell.work_rows(), inputs.cols());
  OutputOf<float> before = context.storage(cell.state_size(), inputs.cols());
  std::vector<Unrolling::Step> steps;
  steps.reserve(order.packing.steps());
  for (Index done = 0; done < order.packing.steps(); ++done) {
    const auto [first, active, earlier, continuing] = steps.emplace_back(order.step(done));
    copy_columns(states.middleCols(earlier, continuing), before.middleCols(first, continuing));
    before.middleCols(first + continuing, active - continuing).setZero();
    cell.forward(before.middleCols(first, active), inputs.middleCols(first, active),
                 work.middleCols(first, active), states.middleCols(first, active), context.scratch());
  }
  context.remember(states, [=, steps = std::move(steps), &cell, &context]() mutable {
    OutputOf<float> slopes = context.slopes(states);
    const auto columns = [&](Index first, Index count) {
      return CellColumns{before.middleCols(first, count), inputs.middleCols(first, count),
                         work.middleCols(first, count), states.middleCols(first, count),
                         slopes.middleCols(first, count)};
    };
    for (; !steps.empty(); steps.pop_back()) {
      const auto [first, active, earlier, continuing] = steps.back();
      step_back(cell, columns(first, active), slopes.middleCols(earlier, continuing), context);
    }
    finish_back(cell, columns(0, inputs.cols()), context);
  });
}

}  // namespace predstate::detail
