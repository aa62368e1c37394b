#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/features/selected_rows.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// Keeps the first of all rows that are equal on the training inputs, up to a shift and a positive scale.
/// Where each observation is itself a window of readings, a window of observations repeats most of them.
/// The tag rows that a window begins with are all kept.
struct DistinctRows {
  template <PREDSTATE_DEFERRED>
  [[nodiscard]] static detail::SelectedRows fit(const Problem& problem) {
    problem.validate();
    const Matrix shapes = normalised(problem.training.inputs);
    // Equal shapes have equal projections, so most pairs are told apart by one number.
    const Vector keys = shapes.transpose() * Random(problem.seed).normal(shapes.rows(), 1).normalized();
    constexpr double tolerance = 1e-9;
    std::vector<Index> kept;
    for (Index row = 0; row < problem.input_size(); ++row) {
      const auto is_same = [&](Index earlier) {
        return std::abs(keys(row) - keys(earlier)) < tolerance &&
               (shapes.col(row) - shapes.col(earlier)).norm() < tolerance;
      };
      if (row < problem.layout.tag_rows() || std::none_of(kept.begin(), kept.end(), is_same)) {
        kept.push_back(row);
      }
    }
    return {problem.input_size(), std::move(kept)};
  }

 private:
  /// A column for each row: its differences from its first value, with norm 1 unless it is constant.
  template <PREDSTATE_DEFERRED>
  static Matrix normalised(const Matrix& inputs) {
    Matrix shapes = (inputs.colwise() - inputs.col(0)).transpose();
    for (Index row = 0; row < shapes.cols(); ++row) {
      shapes.col(row).normalize();
    }
    return shapes;
  }
};

}  // namespace predstate
