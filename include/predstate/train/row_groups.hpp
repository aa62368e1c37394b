#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/train/lesson.hpp"

// A learner takes only examples that have all their targets. Where labels are known on different steps, each
// group of targets that are known together is therefore learned by itself, from every step that has it.

namespace predstate::detail {

/// Consecutive target rows.
struct RowGroup {
  Index first = 0;
  /// By default all.
  Index count = max_rows;
  Index steps_per_example = 0;
  /// No training step has them, so that they can only be predicted by their mean.
  bool is_unknown = false;

  /// The lesson with these targets alone. It refers to `whole`.
  [[nodiscard]] Lesson of(const Lesson& whole) const {
    return [group = *this, &whole](const Batch& batch) {
      Rows rows = whole(batch);
      if (group.count < rows.targets.rows()) {
        Matrix own(group.count, rows.targets.cols());
        copy_columns(rows.targets.middleRows(group.first, group.count), own);
        rows.targets.swap(own);
      }
      if (group.is_unknown) {
        std::fill_n(rows.targets.data(), rows.targets.size(), 0);
      }
      return rows;
    };
  }

  [[nodiscard]] Layout of(Layout whole) const {
    if (whole.tag_groups > 0) {
      whole.tag_groups = std::clamp<Index>(whole.tag_rows() - first, 0, count) / whole.classes;
    }
    return whole;
  }
};

/// For each target row: the training steps that have it, and those that have either it or the row before.
template <class = void>
Matrix count_known_targets(const Corpus& corpus, const Lesson& lesson) {
  return corpus.sum([&](const Batch& batch) {
    const Rows rows = lesson(batch);
    Matrix counts = Matrix::Zero(rows.targets.rows(), 2);
    for (Index t = 0; t < rows.targets.cols(); ++t) {
      for (Index row = 0; rows.held_out[t] == 0 && row < counts.rows(); ++row) {
        const bool is_known = !std::isnan(rows.targets(row, t));
        counts(row, 0) += is_known ? 1 : 0;
        counts(row, 1) += row > 0 && is_known == std::isnan(rows.targets(row - 1, t)) ? 1 : 0;
      }
    }
    return counts;
  });
}
PREDSTATE_PRECOMPILED(count_known_targets);

template <class = void>
std::vector<RowGroup> rows_known_together(const Corpus& corpus, const Lesson& lesson) {
  // Rows stay together if that costs none of them more than this share of its examples.
  constexpr double tolerance = 0.02;
  if (corpus.has_every_label()) {
    return {RowGroup{}};
  }
  Corpus counted = corpus.sample(32'768);
  Matrix counts = count_known_targets(counted, lesson);
  if (counts.col(0).minCoeff() == 0 && counted.steps() < corpus.steps()) {
    counted = corpus;
    counts = count_known_targets(counted, lesson);
  }
  if (counts.col(0).maxCoeff() == 0) {
    return {RowGroup{}};
  }
  std::vector<RowGroup> groups;
  double lost = 0;
  for (Index row = 0; row < counts.rows(); ++row) {
    const double known = counts(row, 0);
    lost += counts(row, 1);
    if (row == 0 || lost > tolerance * known) {
      groups.push_back(
          {row, 0,
           known > 0 ? std::lround(static_cast<double>(counted.steps() - counted.held_out_steps()) / known)
                     : 1,
           known == 0});
      lost = 0;
    }
    ++groups.back().count;
  }
  return groups;
}
PREDSTATE_PRECOMPILED(rows_known_together);

}  // namespace predstate::detail
