#pragma once

#include <cmath>

#include "predstate/filters/gated/gated_filter.hpp"
#include "predstate/train/unroll.hpp"

// The gated cell's first weights and its backward pass: see `unroll`.

namespace predstate::detail {

/// Units begin with time scales spread evenly, in their logarithm, from under a step to `memory` steps.
inline GatedFilter random_gated_filter(Index inputs, Index units, Index products, Index memory,
                                       Random& random) {
  // The gates start far from saturation.
  constexpr double gain = 0.5;
  units = round_up(units, unit_block);
  products = round_up(products, unit_block);
  GatedFilter filter{random_dense(3 * units + products, inputs, gain, random),
                     random_dense(3 * units + products, units, gain, random), Dense(units, products)};
  for (Index i = 0; i < units; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(units - 1);
    filter.from_input.bias()(i) = static_cast<float>(1 - share * (1 + std::log(static_cast<double>(memory))));
  }
  return filter;
}

/// One lane's column of a or of c, by gate.
struct Gates {
  Gates(OutputOf<float>& rows, Index lane, Index units)
      : z(&rows(0, lane)), r(z + units), n(r + units), p(n + units) {}

  float* z;
  float* r;
  float* n;
  float* p;
};

/// Replaces z, r and n in a and c by their slopes, and the state's slope by that of V's output.
template <class Units = kernels::Block<float>>
[[gnu::flatten]] void through_gates(Gates a, Gates c, Index units, const float* before, const float* after,
                                    float* slope, float* earlier_slope) {
  using kernels::load;
  // So steep that the ramp is a step in single precision.
  constexpr float steep = 1e9F;
  for (Index i = 0; i < units; i += packet_size<float>) {
    const Units is_within_bounds = smaller((GatedFilter::bound - fabs(load(after + i))) * steep, 1.0F);
    const Units total = load(slope + i) * is_within_bounds;
    const Units z = load(a.z + i);
    const Units r = load(a.r + i);
    const Units n = load(a.n + i);
    const Units of_z = total * (n - load(before + i)) * z * (1 - z);
    const Units of_n = total * z * (1 - n * n);
    const Units of_r = of_n * load(c.n + i) * r * (1 - r);
    store(a.z + i, of_z);
    store(c.z + i, of_z);
    store(a.r + i, of_r);
    store(c.r + i, of_r);
    store(a.n + i, of_n);
    store(c.n + i, of_n * r);
    store(slope + i, GatedFilter::product_gain * total);
    if (earlier_slope != nullptr) {
      store(earlier_slope + i, load(earlier_slope + i) + total * (1 - z));
    }
  }
}

/// Replaces a_p and c_p by their slopes, given those of their products.
inline void through_products(Gates a, Gates c, Index count, const float* slopes) {
  using kernels::load;
  for (Index i = 0; i < count; i += packet_size<float>) {
    const auto of_a = load(slopes + i) * load(c.p + i);
    store(c.p + i, load(slopes + i) * load(a.p + i));
    store(a.p + i, of_a);
  }
}

template <class = void>
[[gnu::flatten]] void step_back(const GatedFilter& cell, CellColumns step, OutputOf<float> earlier_slopes,
                                Backpropagation& context) {
  const Index units = cell.state_size();
  const Index lanes = step.slopes.cols();
  const Index continuing = earlier_slopes.cols();
  auto [a, c, products] = cell.parts_of(step.work);
  for (Index lane = 0; lane < lanes; ++lane) {
    through_gates({a, lane, units}, {c, lane, units}, units, column_of(step.before, lane).data(),
                  column_of(step.after, lane).data(), &step.slopes(0, lane),
                  lane < continuing ? &earlier_slopes(0, lane) : nullptr);
  }
  Temporary<float> product_slopes(context.scratch(), cell.product_count(), lanes);
  context.pass_back(cell.from_products, step.slopes, product_slopes, Write::replace);
  for (Index lane = 0; lane < lanes; ++lane) {
    through_products({a, lane, units}, {c, lane, units}, cell.product_count(),
                     column_of(product_slopes, lane).data());
  }
  context.pass_back(cell.from_state, c.leftCols(continuing), earlier_slopes);
}

template <class = void>
void finish_back(const GatedFilter& cell, const CellColumns& all, Backpropagation& context) {
  const auto [a_slopes, c_slopes, products] = cell.parts_of(all.work);
  context.accumulate(cell.from_input, all.inputs, a_slopes);
  context.accumulate(cell.from_state, all.before, c_slopes);
  context.accumulate(cell.from_products, products, all.slopes);
  context.pass_back(cell.from_input, a_slopes, context.slopes(all.inputs));
}

}  // namespace predstate::detail
