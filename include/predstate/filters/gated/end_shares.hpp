#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "predstate/train/held_out.hpp"

namespace predstate::detail {

/// A combiner has seldom seen a sequence end just anywhere, and there it may do worse than the causal head.
/// Finds the causal head's best share for each number of later steps: see `Smoother::lean_on_filter`.
inline std::vector<double> fit_end_shares(const Corpus& validation, const Evaluation& evaluate) {
  constexpr Index farthest = 128;
  constexpr double least_share = 0.1;
  // Distances from the end are pooled as 0 to 1, 2 to 3, 4 to 7 and so on.
  const auto pool_of = [](Index distance) {
    return static_cast<Index>(std::bit_width(std::size_t(distance) / 2));
  };
  const Matrix sums = validation.sum([&](Batch batch) {
    Matrix totals = Matrix::Zero(2, pool_of(farthest));
    const Matrix causal = evaluate(batch, Pass::causal).topRows(batch.targets.rows());
    for (const Index limit : {Index{16}, farthest}) {
      batch.future_limit = limit;
      const Matrix smoothed = evaluate(batch, Pass::smoothed);
      for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
        for (Index t = 0, length = batch.packing.length(lane); t < length; ++t) {
          const Index column = batch.packing.column(lane, t);
          const auto change = causal.col(column) - smoothed.col(column);
          const double gain = change.dot(batch.targets.col(column) - smoothed.col(column));
          if (batch.held_out[column] != 0 && !std::isnan(gain)) {
            const Index pool = pool_of(std::min(limit - t % limit, length - t) - 1);
            totals(0, pool) += gain;
            totals(1, pool) += change.squaredNorm();
          }
        }
      }
    }
    return totals;
  });
  std::vector<double> shares;
  for (double share = 1; std::ssize(shares) < farthest; shares.push_back(share)) {
    const Index pool = pool_of(std::ssize(shares));
    share = std::min(share, sums(0, pool) / (sums(1, pool) + 1e-30));
    if (!(share >= least_share)) {
      break;
    }
  }
  return shares;
}

}  // namespace predstate::detail
