#pragma once

#include <numeric>
#include <vector>

#include "predstate/core/lesson.hpp"

namespace predstate {

/// What a predictive state predicts, counted in the filter's own direction from some step s: the labels
/// of steps s to s + `labels` - 1, then `observations` observations.
struct Window {
  Direction direction = Direction::forward;
  Index labels = 1;
  Index observations = 0;
  /// Rows of an observation that belong to the window.
  Index channels = 0;
  /// With 0 the observations begin at s, and the state that has read step s - 1 predicts the window: the
  /// paper's f_s. With 1 they begin at s + 1, and that state has read step s as well: the paper's h_s.
  Index overlap = 0;

  /// The window that each column's state predicts, `ahead` = 1 after reading that column, or for a start
  /// state `ahead` = 0. It is NaN where it overruns the end.
  [[nodiscard]] Rows of(const Batch& batch, Index ahead) const {
    const Index first = ahead == 0 ? 0 : 1 - overlap;
    std::vector<Index> leads(labels);
    std::iota(leads.begin(), leads.end(), first);
    Rows rows = label_window(batch, direction, leads);
    const Packing& packing = batch.packing;
    Matrix seen = Matrix::Constant(observations * channels, packing.columns(), missing);
    for (Index t = 0; observations * channels > 0 && t < packing.steps(); ++t) {
      for (Index lane = 0;
           lane < packing.active(t) && t + first + overlap + observations <= packing.length(lane); ++lane) {
        for (Index i = 0; i < observations; ++i) {
          copy_values(&batch.inputs(0, packing.column(lane, t + first + overlap + i, direction)), channels,
                      &seen(i * channels, packing.column(lane, t, direction)));
        }
      }
    }
    rows.targets = stacked(rows.targets, seen);
    return rows;
  }
};

/// Leaves out the examples that are not from step `from` to before step `end`, counted in `direction`.
inline void keep_steps(const Packing& packing, Direction direction, Index from, Index end, Rows& rows) {
  for (Index t = 0; t < packing.steps(); ++t) {
    for (Index lane = 0; (t < from || t >= end) && lane < packing.active(t); ++lane) {
      rows.targets(0, packing.column(lane, t, direction)) = missing;
    }
  }
}

/// The longest window up to `wanted` that enough training steps have whole. Labels are given up first:
/// where they are sparse, the observations still tell of the latent state.
inline Window longest_usable(const Corpus& corpus, Window wanted) {
  const Corpus sample = corpus.sample(65'536);
  const auto usable = [&](const Window& window) {
    return sample.sum([&](const Batch& batch) {
      return Matrix::Constant(1, 1,
                              static_cast<double>(select_examples(
                                                      [&] {
                                                        Rows rows = window.of(batch, 1);
                                                        rows.inputs.resize(0, rows.targets.cols());
                                                        return rows;
                                                      }(),
                                                      false)
                                                      .size()));
    })(0);
  };
  const double enough = usable({wanted.direction, 1, 0, 0, wanted.overlap}) / 4;
  while (wanted.labels + wanted.observations > 1 && usable(wanted) <= enough) {
    --(wanted.labels > 1 ? wanted.labels : wanted.observations);
  }
  wanted.labels = enough > 0 ? wanted.labels : 0;
  return wanted;
}

}  // namespace predstate
