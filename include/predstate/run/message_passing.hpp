#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

#include "predstate/run/affine.hpp"
#include "predstate/run/estimator.hpp"

namespace predstate::detail {

/// A forward and a backward filter. They write a tape whose columns hold, for each step: the forward
/// state, the observation and the backward state.
template <Filter Forward, Filter Backward>
struct MessagePassing {
  using Scalar = typename Forward::Scalar;
  static_assert(std::is_same_v<Scalar, typename Backward::Scalar>, "both filters must use one number type");

  Forward forward;
  Backward backward;
  Timing timing = Timing::before;
  /// If set, the backward filter starts from this function of the last step's causal rows: the state that
  /// it would be expected to have if the sequence went on. For a linear system the last steps' estimates
  /// are then exact, however short the future is.
  std::optional<AffineOf<Scalar>> handover{};

  /// Rows of the tape that do not depend on later steps, and all rows.
  [[nodiscard]] Index causal_rows() const { return forward.state_size() + forward.input_size(); }
  [[nodiscard]] Index tape_rows() const { return causal_rows() + backward.state_size(); }

  [[nodiscard]] Index memory() const { return std::max(memory_of(forward), memory_of(backward)); }

  /// A backward filter may take the forward state beside the observation. That never hinders a stream.
  [[nodiscard]] bool backward_reads_forward() const { return backward.input_size() == causal_rows(); }

  template <class Tape>
  auto observations(Tape& tape) const {
    return tape.middleRows(forward.state_size(), forward.input_size());
  }

  template <class Tape>
  auto backward_inputs(Tape& tape) const {
    return tape.middleRows(causal_rows() - backward.input_size(), backward.input_size());
  }

  [[gnu::flatten]] void pass_forward(const Run& run, OutputOf<Scalar> tape) const {
    roll_out(forward, {run.packing, Direction::forward, timing, run.forward}, observations(tape),
             tape.topRows(forward.state_size()), run.scratch);
  }

  void pass_both_ways(const Run& run, OutputOf<Scalar> tape) const {
    constexpr Index worth_a_thread = 1024;
    if (handover || backward_reads_forward() || run.executor.threads() == 1 || tape.cols() < worth_a_thread) {
      pass_forward(run, tape);
      pass_backward(run, tape, run.scratch);
      return;
    }
    Scratch own;
    run.executor.for_each(
        2, [&](Index task) { task == 0 ? pass_forward(run, tape) : pass_backward(run, tape, own); });
  }

  static void fields(auto& self, auto& archive) {
    archive(self.forward, self.backward, self.timing, self.handover);
  }

  void validate() const {
    require((forward.input_size() == backward.input_size() || backward_reads_forward()) &&
                (!handover || (handover->input_size() == causal_rows() &&
                               handover->output_size() == backward.state_size())),
            "the forward and backward filters do not fit together");
  }

 private:
  void pass_backward(const Run& run, OutputOf<Scalar> tape, Scratch& scratch) const {
    const auto start = [&](InputOf<Scalar> last, OutputOf<Scalar> states) {
      if (!handover) {
        backward.start(last, states, scratch);
      }
      for (Index lane = 0; handover && lane < states.cols(); ++lane) {
        handover->apply(tape.block(0, run.packing.column(lane, 0, Direction::backward), causal_rows(), 1),
                        states.col(lane));
      }
    };
    roll_out(backward, {run.packing, Direction::backward, timing, run.backward}, backward_inputs(tape),
             tape.bottomRows(backward.state_size()), scratch, start);
  }
};

}  // namespace predstate::detail
