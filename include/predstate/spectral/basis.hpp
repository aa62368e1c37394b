#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/spectral/moments.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// The singular value decomposition of E[past future^T], and the mean states in its coordinates.
struct SpectralBasis {
  Vector singular_values;
  /// U^T and V^T, after any whitening, for the singular values that stand clear of rounding error.
  Projection projection;
  /// Means of the projected future over all cuts and at the starts; of the past over all and at the ends.
  Vector mean_future;
  Vector start_future;
  Vector mean_past;
  Vector end_past;
};

/// The inverse root of second moments, with a ridge of a hundredth of their mean diagonal.
template <PREDSTATE_DEFERRED>
Matrix whitening(const Matrix& moments) {
  const auto [values, vectors] = spectrum(moments);
  const Vector gains = (values.array().max(0) + 0.01 * values.mean()).rsqrt();
  return gains.asDiagonal() * vectors.transpose();
}

/// From `context_sums`, with at most `most_states` states.
template <PREDSTATE_DEFERRED>
SpectralBasis spectral_basis(const Matrix& sums, const Context& context, Index most_states) {
  const Index size = context.size();
  const double cuts = total_weight(sums);
  require(cuts > 0, context.whole_sequences
                        ? "there are no tagged steps to learn from"
                        : "this form learns from tagged steps that have both neighbours, and there are none");
  require(sums.allFinite(), "the features are not finite");
  const Matrix moments = Matrix(sums.template selfadjointView<Eigen::Upper>()) / cuts;
  const Matrix cross = moments.block(0, size, size, size);
  Matrix past = Matrix::Identity(size, size);
  Matrix future = past;
  Matrix whitened = cross;
  if (context.whole_sequences) {
    past = whitening(Matrix(moments.block(0, 0, size, size)));
    future = whitening(Matrix(moments.block(size, size, size, size)));
    whitened = Matrix(past * cross) * future.transpose();
  }

  // The Gram matrix resolves singular values down to 1e-8 of the largest, and those kept are 100 times that.
  const auto [squares, right] = spectrum(Matrix(whitened.transpose() * whitened));
  SpectralBasis basis{squares.cwiseMax(0).cwiseSqrt()};
  const Vector& values = basis.singular_values;
  require(values(0) > 0, "the features of neighbouring steps have nothing in common");
  const Index states = std::min(most_states, (values.array() > 1e-6 * values(0)).count());
  const Matrix left =
      Matrix(whitened * right.leftCols(states)) * values.head(states).cwiseInverse().asDiagonal();
  basis.projection = {left.transpose() * past, right.leftCols(states).transpose() * future};

  const Vector past_mean = moments.col(2 * size).head(size);
  const Vector future_mean = moments.col(2 * size).segment(size, size);
  Vector start = future_mean;
  Vector end = past_mean;
  if (context.whole_sequences) {
    // A few sequences say little about how sequences begin and end, so the mean counts as some more.
    const double prior = 4 / cuts;
    start = (cross.row(size - 1).transpose() + prior * future_mean) / (past_mean(size - 1) + prior);
    end = (cross.col(size - 1) + prior * past_mean) / (future_mean(size - 1) + prior);
  }
  basis.mean_future = basis.projection.future * future_mean;
  basis.start_future = basis.projection.future * start;
  basis.mean_past = basis.projection.past * past_mean;
  basis.end_past = basis.projection.past * end;
  return basis;
}
PREDSTATE_PRECOMPILED(spectral_basis);

}  // namespace predstate::detail
