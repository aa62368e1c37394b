#pragma once

#include <string_view>

#include "predstate/detail/copy.hpp"
#include "predstate/run/layers.hpp"

namespace predstate::detail {

namespace kernels {

/// Turns a_z and a_r into z and r, and forms a_p c_p.
PREDSTATE_KERNEL(open_gates,
                 (narrow * a, const narrow* c, integer units, integer product_count, narrow* products))
({
  for (integer i = 0; i < product_count; i += block_size) {
    store(products + i, load(a + 3 * units + i) * load(c + 3 * units + i));
  }
  for (integer i = 0; i < 2 * units; i += block_size) {
    store(a + i, logistic(load(a + i) + load(c + i)));
  }
});

/// Turns a_n into n. `next` comes with V (a_p c_p) and leaves with the next state.
PREDSTATE_KERNEL(update_gated_state, (narrow * a, const narrow* c, integer units, narrow product_gain,
                                      narrow bound, const narrow* state, narrow* next))
({
  for (integer i = 0; i < units; i += block_size) {
    const block z = load(a + i);
    const block r = load(a + units + i);
    const block n = tanh(load(a + 2 * units + i) + r * load(c + 2 * units + i));
    const block h = load(state + i);
    const block unbounded = h + z * (n - h) + product_gain * load(next + i);
    store(a + 2 * units + i, n);
    store(next + i, smaller(larger(unbounded, -bound), bound));
  }
});

}  // namespace kernels

/// A gated recurrent cell with a state ⊗ observation term, in single precision. With a = W x and c = U h:
///
///     z = logistic(a_z + c_z)      r = logistic(a_r + c_r)      n = tanh(a_n + r c_n)
///     next h = h + z (n - h) + V (a_p c_p),  kept within ±3
struct GatedFilter {
  using Scalar = float;
  static constexpr std::string_view saved_name = "gated";
  static constexpr float bound = 3;
  /// V is stored this much too large, so that the optimiser moves it gently.
  static constexpr float product_gain = 0.1F;

  /// W and U, whose rows are those of z, r, n and p; and V.
  Dense from_input;
  Dense from_state;
  Dense from_products;

  [[nodiscard]] Index input_size() const { return from_input.input_size(); }
  [[nodiscard]] Index state_size() const { return from_state.input_size(); }
  [[nodiscard]] Index product_count() const { return from_products.input_size(); }
  [[nodiscard]] Index gate_rows() const { return from_state.output_size(); }

  /// What a step leaves for its backward pass, one column a lane.
  struct Work {
    /// z, r, n and a_p.
    OutputOf<float> a;
    OutputOf<float> c;
    OutputOf<float> products;
  };

  [[nodiscard]] Index work_rows() const { return 2 * gate_rows() + product_count(); }
  [[nodiscard]] Work parts_of(OutputOf<float> work) const {
    return {work.topRows(gate_rows()), work.middleRows(gate_rows(), gate_rows()),
            work.bottomRows(product_count())};
  }

  static void start(InputOf<float> /*first*/, OutputOf<float> states, Scratch& scratch) {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::fill, scratch, 0, states.rows(), column_of(states, lane));
    }
  }

  template <class = void>
  void step(Index /*t*/, InputOf<float> states, InputOf<float> observations, OutputOf<float> next,
            Scratch& scratch) const {
    Temporary<float> work(scratch, work_rows(), states.cols());
    forward(states, observations, work, next, scratch);
  }

  template <class = void>
  void forward(InputOf<float> states, InputOf<float> observations, OutputOf<float> work, OutputOf<float> next,
               Scratch& scratch) const {
    auto [a, c, products] = parts_of(work);
    from_input.apply(observations, a, scratch);
    from_state.apply(states, c, scratch);
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::open_gates, scratch, column_of(a, lane), column_of(c, lane), state_size(),
           product_count(), column_of(products, lane));
    }
    from_products.apply(products, next, scratch);
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::update_gated_state, scratch, column_of(a, lane), column_of(c, lane), state_size(),
           product_gain, bound, column_of(states, lane), column_of(next, lane));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.from_input, self.from_state, self.from_products);
  }

  void validate() const {
    require(state_size() > 0 && state_size() % unit_block == 0 && product_count() % unit_block == 0 &&
                gate_rows() == 3 * state_size() + product_count() &&
                from_input.output_size() == gate_rows() && from_products.output_size() == state_size(),
            "the parts of a gated filter do not fit together");
  }
};

}  // namespace predstate::detail
