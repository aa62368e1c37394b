#pragma once

#include <string_view>

#include "predstate/features/identity.hpp"
#include "predstate/run/sequence_model.hpp"
#include "predstate/run/smoother.hpp"

namespace predstate {

namespace detail {

/// A smoother whose filters read the inputs directly.
template <Filter Forward, Filter Backward, Transform Head>
using PlainSmoother = Smoother<Forward, Backward, Head, Identity>;

/// The backward filter of a model that looks only forward. Its state has no rows.
struct NoFilter {
  using Scalar = double;
  static constexpr std::string_view saved_name = "none";

  Index inputs = 0;

  [[nodiscard]] Index input_size() const { return inputs; }
  static Index state_size() { return 0; }
  static void start(Input /*first*/, Output /*states*/, Scratch& /*scratch*/) {}
  static void step(Index /*t*/, Input /*states*/, Input /*observations*/, Output /*next*/,
                   Scratch& /*scratch*/) {}
  static void fields(auto& self, auto& archive) { archive(self.inputs); }
};

/// The tape of encoded inputs, or with `Pass::causal` its causal rows.
template <Filter Forward, Filter Backward>
Matrix tape_of(const MessagePassing<Forward, Backward>& filters, const Packing& packing, Input inputs,
               Pass pass) {
  Matrix tape(pass == Pass::smoothed ? filters.tape_rows() : filters.causal_rows(), inputs.cols());
  copy_columns(inputs, filters.observations(tape));
  Scratch scratch;
  const Executor serial;
  if (pass == Pass::smoothed) {
    filters.pass_both_ways({packing, scratch, serial}, tape);
  } else {
    filters.pass_forward({packing, scratch, serial}, tape);
  }
  return tape;
}

}  // namespace detail

/// The states of a `Psim` or `Smach` model along one sequence of raw observations. Column t is the paper's
/// m_t, which has read the steps before t, or v_t+1, which has read those after. They are expectations of
/// the window's features, with tags one-hot and values standardised. `start` is the first label, for a model
/// that was trained to use it.
template <Filter Forward, Filter Backward, Transform Head>
Matrix predictive_states(const BasicModel<detail::PlainSmoother<Forward, Backward, Head>>& model,
                         Input observations, Direction direction = Direction::forward,
                         Input start = Matrix()) {
  const auto& parts = model.parts();
  const bool forward = direction == Direction::forward;
  const Pass pass = forward ? Pass::causal : Pass::smoothed;
  const Index rows = forward ? parts.core.forward_size() : parts.core.backward_size();
  const Index steps = observations.cols();
  if (steps == 0) {
    return {rows, 0};
  }
  Matrix inputs(parts.input_rows(), steps);
  Matrix gaps(1, steps);
  Scratch scratch;
  parts.encoding.inputs.encode(observations, pass, inputs, gaps, scratch);
  parts.encoding.inputs.set_start(parts.encode_start(start), inputs);
  const Matrix tape = detail::tape_of(parts.core.filters(), detail::Packing(1, steps),
                                      inputs.topRows(parts.core.input_size()), pass);
  return tape.middleRows(forward ? 0 : tape.rows() - rows, rows);
}

}  // namespace predstate
