#pragma once

#include <string_view>

#include "predstate/learners/perceptron.hpp"

namespace predstate::detail {

/// A gated recurrent cell with a state ⊗ observation term, in single precision. With a = W x and c = U h:
///
///     z = logistic(a_z + c_z)      r = logistic(a_r + c_r)      n = tanh(a_n + r c_n)
///     next h = h + z (n - h) + V (a_p c_p),  kept within ±3
struct GatedFilter {
  using Scalar = float;
  static constexpr std::string_view saved_name = "gated";
  static constexpr float bound = 3;

  /// W and U, whose rows are those of z, r, n and p; and V.
  Layer from_input;
  Layer from_state;
  Layer from_products;

  [[nodiscard]] Index input_size() const { return from_input.input_size(); }
  [[nodiscard]] Index state_size() const { return from_state.input_size(); }
  [[nodiscard]] Index product_count() const { return from_products.input_size(); }
  [[nodiscard]] Index gate_rows() const { return from_state.output_size(); }

  static void start(InputOf<float> /*first*/, OutputOf<float> states, Scratch& /*scratch*/) {
    states.setZero();
  }

  void step(Index /*t*/, InputOf<float> states, InputOf<float> observations, OutputOf<float> next,
            Scratch& scratch) const {
    Temporary<float> work(scratch, 2 * gate_rows() + product_count(), states.cols());
    from_input.apply(observations, work.topRows(gate_rows()));
    advance(states, work, next);
  }

  /// Each column of `work` comes with a in its top rows, and leaves with (z, r, n, a_p), c and a_p c_p.
  [[gnu::flatten]] void advance(InputOf<float> states, OutputOf<float> work, OutputOf<float> next) const {
    const Index units = state_size();
    const Index gates = gate_rows();
    from_state.apply(states, work.middleRows(gates, gates));
    for (Index lane = 0; lane < states.cols(); ++lane) {
      float* a = &work(0, lane);
      const float* c = a + gates;
      for (Index i = 3 * units; i < gates; i += unit_block) {
        store_units(a + 2 * gates + i - 3 * units, load_units(a + i) * load_units(c + i));
      }
      for (Index i = 0; i < 2 * units; i += unit_block) {
        store_units(a + i, logistic(load_units(a + i) + load_units(c + i)));
      }
    }
    from_products.apply(work.bottomRows(product_count()), next);
    for (Index lane = 0; lane < states.cols(); ++lane) {
      float* a = &work(0, lane);
      for (Index i = 0; i < units; i += unit_block) {
        float* proposal = a + 2 * units + i;
        const Units n =
            Units(load_units(proposal) + load_units(a + units + i) * load_units(proposal + gates)).tanh();
        const Units h = load_units(states.col(lane).data() + i);
        store_units(proposal, n);
        store_units(&next(i, lane),
                    (h + load_units(a + i) * (n - h) + product_gain * load_units(&next(i, lane)))
                        .max(-bound)
                        .min(bound));
      }
    }
  }

  /// V is stored this much too large, so that the optimiser moves it gently.
  static constexpr float product_gain = 0.1F;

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
