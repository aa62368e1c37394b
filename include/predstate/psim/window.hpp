#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/train/row_groups.hpp"

namespace predstate::detail {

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
  /// Whether steps beyond the end count as zeros: no tag, or the mean of a value.
  bool padded = false;

  /// The window that each column's state predicts, `ahead` = 1 after reading that column, or for a start
  /// state `ahead` = 0. It is NaN where it lacks a step.
  template <class = void>
  [[nodiscard]] Rows of(const Batch& batch, Index ahead) const {
    const Index first = ahead == 0 ? 0 : 1 - overlap;
    std::vector<Index> leads(labels);
    std::iota(leads.begin(), leads.end(), first);
    Rows rows = label_window(batch, batch.targets, direction, leads);
    const Packing& packing = batch.packing;
    Matrix seen = Matrix::Constant(observations * channels, packing.columns(), padded ? 0 : missing);
    for (Index t = 0; (padded || seen.size() > 0) && t < packing.steps(); ++t) {
      for (Index lane = 0; lane < packing.active(t); ++lane) {
        const Index column = packing.column(lane, t, direction);
        const Index left = packing.length(lane) - t - first;
        for (Index i = 0; channels > 0 && i < std::min(observations, left - overlap); ++i) {
          copy_values(&batch.inputs(0, packing.column(lane, t + first + overlap + i, direction)), channels,
                      &seen(i * channels, column));
        }
        if (padded && left > 0 && left < labels) {
          rows.targets.col(column).tail((labels - left) * batch.targets.rows()).setZero();
        }
      }
    }
    rows.targets = stacked(rows.targets, seen);
    return rows;
  }

  /// How many steps, from the one that a state reads, hold its window.
  [[nodiscard]] Index reach() const { return std::max(labels, observations + overlap) + 1; }
};

/// The first `count` steps of each segment, counted in `direction`.
inline Corpus leading_steps(const Corpus& corpus, Direction direction, Index count) {
  std::vector<Segment> parts = corpus.segments();
  for (Segment& part : parts) {
    const Index skipped = direction == Direction::forward ? 0 : std::max<Index>(part.length - count, 0);
    part = {part.sequence, part.first + skipped, std::min(part.length, count), part.position + skipped};
  }
  return corpus.showing(std::move(parts));
}

/// Where labels begin late or end early, a filter would never be taught its first steps.
inline Corpus with_labelled_ends(const Corpus& corpus) {
  return corpus.store().labelled_ends < 0.5 ? corpus.with_enough_starts() : corpus;
}

/// Shortens a window until a quarter of the steps are far enough from the end to have it, or any step if it
/// is padded.
inline Window fitted_to_lengths(const std::vector<Segment>& segments, Window window) {
  const auto steps_with = [&](Index labels) {
    Index steps = 0;
    for (const Segment& segment : segments) {
      steps += std::max<Index>(segment.length + window.overlap - labels, 0);
    }
    return steps;
  };
  const Index too_few = window.padded ? 0 : steps_with(1) / 4;
  while (window.labels > 1 && steps_with(window.labels) <= too_few) {
    --window.labels;
    window.observations = std::min(window.observations, window.labels - 1);
  }
  return window;
}

/// The longest window up to `wanted` that enough training steps have: whole, or else row by row. Labels are
/// given up first: where they are sparse, the observations still tell of the latent state.
template <class = void>
Window longest_usable(const Corpus& corpus, Window wanted, bool must_be_whole) {
  const Corpus sample = corpus.sample(65'536);
  wanted = fitted_to_lengths(sample.segments(), wanted);
  const auto usable = [&](const Window& window) {
    if (!must_be_whole) {
      return count_known_targets(sample, [&](const Batch& batch) { return window.of(batch, 1); })
          .col(0)
          .minCoeff();
    }
    return sample.sum([&](const Batch& batch) {
      Rows rows = window.of(batch, 1);
      rows.inputs.resize(0, rows.targets.cols());
      return Matrix::Constant(1, 1, static_cast<double>(select_examples(rows, false).size()));
    })(0);
  };
  const double enough = usable({wanted.direction, 1, 0, 0, wanted.overlap}) / 4;
  while (wanted.labels + wanted.observations > 1 && usable(wanted) <= enough) {
    --(wanted.labels > 1 ? wanted.labels : wanted.observations);
  }
  wanted.labels = enough > 0 ? wanted.labels : 0;
  return wanted;
}
PREDSTATE_PRECOMPILED(longest_usable);

}  // namespace predstate::detail
