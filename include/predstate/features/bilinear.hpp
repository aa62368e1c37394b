#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/detail/deferred.hpp"
#include "predstate/features/product_features.hpp"
#include "predstate/train/problem.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate {

namespace detail {

inline double variance_share(const Spectrum& side, Index count) {
  return side.values(count - 1) / side.values(0);
}

template <PREDSTATE_DEFERRED>
Index principal_count(const Spectrum& side) {
  const Vector& values = side.values;
  return std::max<Index>(1, (values.array() > 1e-6 * values(0)).count());
}

template <PREDSTATE_DEFERRED>
Affine principal_projection(const Matrix& sample, const Spectrum& side, Index count) {
  const Matrix directions = side.vectors.leftCols(count).transpose();
  const Matrix centre = directions * Matrix(sample.rowwise().mean());
  return {directions, -centre};
}

template <PREDSTATE_DEFERRED>
ProductFeatures fit_bilinear(const Problem& problem, Index max_products) {
  const Matrix& inputs = problem.training.inputs;
  // With no state marked, the halves of the inputs are multiplied.
  const Index state_rows = problem.layout.state_rows > 0 ? problem.layout.state_rows : inputs.rows() / 2;
  require(max_products > 0 && state_rows > 0 && state_rows < inputs.rows(),
          "bilinear features need a state and an observation");
  const Matrix states = inputs.topRows(state_rows);
  const Matrix others = inputs.bottomRows(inputs.rows() - state_rows);
  const Spectrum left = spectrum(covariance(states));
  const Spectrum right = spectrum(covariance(others));
  Index left_count = principal_count(left);
  Index right_count = principal_count(right);
  while (left_count * right_count > max_products) {
    const bool left_is_weaker = variance_share(left, left_count) * static_cast<double>(right_count) <
                                variance_share(right, right_count) * static_cast<double>(left_count);
    --(right_count == 1 || (left_count > 1 && left_is_weaker) ? left_count : right_count);
  }
  return {principal_projection(states, left, left_count), principal_projection(others, right, right_count)};
}
PREDSTATE_PRECOMPILED(fit_bilinear);

}  // namespace detail

/// State ⊗ observation features: a Bayes filter multiplies its belief by the evidence. Where the products
/// would be too many, both sides are first projected on their principal directions.
struct Bilinear {
  Index max_products = 512;

  template <class = void>
  [[nodiscard]] detail::ProductFeatures fit(const Problem& problem) const {
    return detail::fit_bilinear(problem, max_products);
  }
};

}  // namespace predstate
