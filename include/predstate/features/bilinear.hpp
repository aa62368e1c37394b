#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/features/product_features.hpp"
#include "predstate/train/problem.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate {

/// State ⊗ observation features: a Bayes filter multiplies its belief by the evidence. Where the products
/// would be too many, both sides are first projected on their principal directions.
struct Bilinear {
  Index max_products = 512;

  [[nodiscard]] detail::ProductFeatures fit(const Problem& problem) const {
    const Matrix& inputs = problem.training.inputs;
    // With no state marked, the halves of the inputs are multiplied.
    const Index state_rows = problem.layout.state_rows > 0 ? problem.layout.state_rows : inputs.rows() / 2;
    require(max_products > 0 && state_rows > 0 && state_rows < inputs.rows(),
            "bilinear features need a state and an observation");
    const Matrix states = inputs.topRows(state_rows);
    const Matrix others = inputs.bottomRows(inputs.rows() - state_rows);
    const detail::Spectrum left = detail::spectrum(detail::covariance(states));
    const detail::Spectrum right = detail::spectrum(detail::covariance(others));
    Index left_count = rank(left);
    Index right_count = rank(right);
    while (left_count * right_count > max_products) {
      const bool left_is_weaker = share(left, left_count) * static_cast<double>(right_count) <
                                  share(right, right_count) * static_cast<double>(left_count);
      --(right_count == 1 || (left_count > 1 && left_is_weaker) ? left_count : right_count);
    }
    return {projection(states, left, left_count), projection(others, right, right_count)};
  }

 private:
  static double share(const detail::Spectrum& side, Index count) {
    return side.values(count - 1) / side.values(0);
  }

  static Index rank(const detail::Spectrum& side) {
    return std::max<Index>(1, (side.values.array() > 1e-6 * side.values(0)).count());
  }

  static Affine projection(const Matrix& sample, const detail::Spectrum& side, Index count) {
    const Matrix directions = side.vectors.leftCols(count).transpose();
    const Matrix centre = directions * Matrix(sample.rowwise().mean());
    return {directions, -centre};
  }
};

}  // namespace predstate
