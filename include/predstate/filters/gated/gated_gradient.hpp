#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/detail/packing.hpp"
#include "predstate/filters/gated/gated_filter.hpp"
#include "predstate/learners/backpropagation.hpp"

namespace predstate::detail {

/// Units begin with time scales spread evenly, in their logarithm, from under a step to `memory` steps.
inline GatedFilter random_gated_filter(Index inputs, Index units, Index products, Index memory,
                                       Random& random) {
  units = round_up(units, unit_block);
  products = round_up(products, unit_block);
  GatedFilter filter{random_layer(3 * units + products, inputs, 0.5, random),
                     random_layer(3 * units + products, units, 0.5, random), Layer(units, products)};
  for (Index i = 0; i < units; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(units - 1);
    filter.from_input.bias()(i) = static_cast<float>(1 - share * (1 + std::log(static_cast<double>(memory))));
  }
  return filter;
}

/// A roll-out that keeps every step's gates, and the gradient back through it.
class UnrolledFilter {
 public:
  /// Writes the state after each step into `states`, which must stay unchanged until `backpropagate`. With
  /// `restart`, the filter forgets everything at each multiple of that many steps.
  UnrolledFilter(const GatedFilter& filter, const Packing& packing, Direction direction,
                 InputOf<float> inputs, OutputOf<float> states, Scratch& scratch, Index restart = 0)
      : filter_(filter),
        packing_(packing),
        direction_(direction),
        restart_(restart > 0 ? restart : packing.steps()),
        work_(scratch, 2 * filter.gate_rows() + filter.product_count(), inputs.cols()),
        before_(scratch, filter.state_size(), inputs.cols()),
        states_(states) {
    for (Index step = 0; step < packing.steps(); ++step) {
      const auto [first, active, earlier, continuing] = block(step);
      copy_columns(states.middleCols(earlier, continuing), before_.middleCols(first, continuing));
      before_.middleCols(first + continuing, active - continuing).setZero();
      filter.from_input.apply(inputs.middleCols(first, active),
                              work_.block(0, first, filter.gate_rows(), active));
      filter.advance(before_.middleCols(first, active), work_.middleCols(first, active),
                     states.middleCols(first, active));
    }
  }

  /// `slopes` comes with the loss's direct gradient with respect to each state, and is used up. The gradient
  /// with respect to the leading inputs is added to `input_slopes`.
  void backpropagate(InputOf<float> inputs, OutputOf<float> slopes, OutputOf<float> input_slopes,
                     Backpropagation& gradient) {
    const Index gates = filter_.gate_rows();
    const Floats& to_state = gradient.parameters().transposed(filter_.from_state);
    const Floats& to_products = gradient.parameters().transposed(filter_.from_products);
    Temporary<float> product_slopes(gradient.scratch(), filter_.product_count(), packing_.lanes());
    for (Index step = packing_.steps() - 1; step >= 0; --step) {
      const auto [first, active, earlier, continuing] = block(step);
      for (Index lane = 0; lane < active; ++lane) {
        through_gates(first + lane, &slopes(0, first + lane),
                      lane < continuing ? &slopes(0, earlier + lane) : nullptr);
      }
      multiply(to_products, slopes.middleCols(first, active), product_slopes.leftCols(active));
      for (Index lane = 0; lane < active; ++lane) {
        through_products(first + lane, product_slopes.col(lane).data());
      }
      multiply(to_state, work_.block(gates, first, gates, continuing), slopes.middleCols(earlier, continuing),
               Write::add);
    }
    gradient.accumulate(filter_.from_input, work_.topRows(gates), inputs);
    gradient.accumulate(filter_.from_state, work_.middleRows(gates, gates), before_);
    gradient.accumulate(filter_.from_products, slopes, work_.bottomRows(filter_.product_count()));
    if (input_slopes.rows() > 0) {
      multiply(gradient.parameters().transposed(filter_.from_input), work_.topRows(gates), input_slopes,
               Write::add);
    }
  }

 private:
  /// The columns of one step, and those of the lanes that the step before it also had. Going backward,
  /// lanes join as their last steps are reached.
  struct Block {
    Index first;
    Index active;
    Index earlier;
    Index continuing;
  };

  [[nodiscard]] Block block(Index step) const {
    const Index t = direction_ == Direction::forward ? step : packing_.steps() - 1 - step;
    const Index before = direction_ == Direction::forward ? t - 1 : t + 1;
    if (step == 0 || std::max(t, before) % restart_ == 0) {
      return {packing_.offset(t), packing_.active(t), 0, 0};
    }
    return {packing_.offset(t), packing_.active(t), packing_.offset(before),
            std::min(packing_.active(t), packing_.active(before))};
  }

  /// Replaces the gates and c by the slopes of a and c, and the state's slope by that of V's output.
  void through_gates(Index column, float* slope, float* earlier_slope) {
    const Index units = filter_.state_size();
    for (Index i = 0; i < units; i += unit_block) {
      float* a = &work_(i, column);
      float* c = a + filter_.gate_rows();
      // 1 inside the bounds and 0 at them.
      const Units inside = ((GatedFilter::bound - load_units(&states_(i, column)).abs()) * 1e9F).min(1.0F);
      const Units total = load_units(slope + i) * inside;
      const Units z = load_units(a);
      const Units r = load_units(a + units);
      const Units n = load_units(a + 2 * units);
      const Units of_z = total * (n - load_units(&before_(i, column))) * z * (1 - z);
      const Units of_n = total * z * (1 - n * n);
      const Units of_r = of_n * load_units(c + 2 * units) * r * (1 - r);
      store_units(a, of_z);
      store_units(c, of_z);
      store_units(a + units, of_r);
      store_units(c + units, of_r);
      store_units(a + 2 * units, of_n);
      store_units(c + 2 * units, of_n * r);
      store_units(slope + i, GatedFilter::product_gain * total);
      if (earlier_slope != nullptr) {
        store_units(earlier_slope + i, load_units(earlier_slope + i) + total * (1 - z));
      }
    }
  }

  void through_products(Index column, const float* slope) {
    for (Index i = 0; i < filter_.product_count(); i += unit_block) {
      float* a = &work_(3 * filter_.state_size() + i, column);
      float* c = a + filter_.gate_rows();
      const Units of_a = load_units(slope + i) * load_units(c);
      store_units(c, load_units(slope + i) * load_units(a));
      store_units(a, of_a);
    }
  }

  const GatedFilter& filter_;
  const Packing& packing_;
  Direction direction_;
  Index restart_;
  Temporary<float> work_;
  Temporary<float> before_;
  OutputOf<float> states_;
};

}  // namespace predstate::detail
