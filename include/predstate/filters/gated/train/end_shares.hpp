#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "predstate/train/held_out.hpp"

namespace predstate::detail {

/// A combiner has seldom seen a sequence end just anywhere, and there it may do worse than the causal head.
/// Finds the causal head's best share for each number of later steps: see `Smoother::lean_on_filter`.
template <class = void>
std::vector<double> fit_end_shares(const Corpus& validation, const Evaluation& evaluate) {
  // Ends are made at two spacings: the short one gives many examples of the nearest distances.
  constexpr Index near = 16;
  constexpr Index farthest = 128;
  // A smaller share gains too little to be worth running the causal head.
  constexpr double least_share = 0.1;
  // Distances from the end are pooled as 0 to 1, 2 to 3, 4 to 7 and so on.
  const auto pool_of = [](Index distance) {
    return static_cast<Index>(std::bit_width(std::size_t(distance) / 2));
  };
  const Matrix sums = validation.sum([&](Batch batch) {
    Matrix totals = Matrix::Zero(2, pool_of(farthest));
    const Matrix causal = evaluate(batch, Pass::causal).topRows(batch.targets.rows());
    for (const Index limit : {near, farthest}) {
      batch.future_limit = limit;
      const Matrix smoothed = evaluate(batch, Pass::smoothed);
      for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
        for (Index t = 0, length = batch.packing.length(lane); t < length; ++t) {
          const Index column = batch.packing.column(lane, t);
          const Index pool = pool_of(std::min(limit - t % limit, length - t) - 1);
          for (Index row = 0; batch.held_out[column] != 0 && row < causal.rows(); ++row) {
            const double change = causal(row, column) - smoothed(row, column);
            const double gain = change * (batch.targets(row, column) - smoothed(row, column));
            if (!std::isnan(gain)) {
              totals(0, pool) += gain;
              totals(1, pool) += change * change;
            }
          }
        }
      }
    }
    return totals;
  });
  std::vector<double> shares;
  for (double share = 1; std::ssize(shares) < farthest; shares.push_back(share)) {
    const Index pool = pool_of(std::ssize(shares));
    share = sums(1, pool) > 0 ? std::min(share, sums(0, pool) / sums(1, pool)) : 0;
    if (!(share >= least_share)) {
      break;
    }
  }
  return shares;
}

}  // namespace predstate::detail
