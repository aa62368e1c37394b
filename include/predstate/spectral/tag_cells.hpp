#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/features/k_means.hpp"
#include "predstate/train/corpus.hpp"

namespace predstate::detail {

inline constexpr Index unknown_tag = -1;

/// The tag that a trainer may see in each column.
template <PREDSTATE_DEFERRED>
std::vector<Index> training_tags(const Batch& batch) {
  std::vector<Index> tags(batch.targets.cols(), unknown_tag);
  for (Index column = 0; column < batch.targets.cols(); ++column) {
    if (batch.held_out[column] == 0 && !std::isnan(batch.targets(0, column))) {
      batch.targets.col(column).maxCoeff(&tags[column]);
    }
  }
  return tags;
}

inline Index cells_per_tag(Index tags) { return std::clamp<Index>(256 / tags, 1, 4); }

/// Each tag's inputs, split into a few soft cells by k-means. A step's membership of its own tag's cells
/// shows both the tag and the hidden state behind it.
template <PREDSTATE_DEFERRED>
class TagCells {
 public:
  /// Unless `sees_tags`, every step is treated as one with an unknown tag.
  TagCells(const Problem& sample, bool sees_tags) : sees_tags_(sees_tags) {
    std::vector<Matrix> groups = inputs_by_tag(sample);
    const Index tags = std::ssize(groups);
    sample.executor.for_each(tags, [&](Index tag) {
      groups[tag] = groups[tag].cols() > 0
                        ? k_means(groups[tag], cells_per_tag(tags), Random(sample.seed).fork(-1 - tag))
                        : Matrix(Matrix::Zero(sample.input_size(), 1));
    });
    double spread = 0;
    for (const Matrix& group : groups) {
      firsts_.push_back(firsts_.back() + group.cols());
      spread += (group.colwise() - group.rowwise().mean()).squaredNorm();
    }
    centres_ = Centres(side_by_side(groups));
    // Cells are as soft as a tag's centres are far apart.
    tau_ = spread > 1e-12 ? spread / static_cast<double>(size()) : 1;
  }

  [[nodiscard]] Index size() const { return firsts_.back(); }

  /// A step with an unknown tag is shared among the cells of all tags.
  [[nodiscard]] Matrix memberships(const Batch& batch) const {
    const std::vector<Index> tags = training_tags(batch);
    Matrix shares = Matrix::Zero(size(), batch.inputs.cols());
    Scratch scratch;
    centres_.measure(batch.inputs, scratch, [&](Index column, auto distances) {
      const bool known = sees_tags_ && tags[column] != unknown_tag;
      const Index first = known ? firsts_[tags[column]] : 0;
      const Index count = known ? firsts_[tags[column] + 1] - first : size();
      const float least = distances.segment(first, count).minCoeff();
      for (Index cell = first; cell < first + count; ++cell) {
        shares(cell, column) = std::exp(std::max((least - distances(cell)) / tau_, -40.0));
      }
      shares.col(column).segment(first, count) /= shares.col(column).segment(first, count).sum();
    });
    return shares;
  }

 private:
  bool sees_tags_;
  /// Where each tag's cells begin, and where the last end.
  std::vector<Index> firsts_{0};
  Centres<> centres_;
  double tau_ = 1;
};

/// Whether most tagged steps follow a tagged step. If not, a past or a future cannot be made of tags.
template <PREDSTATE_DEFERRED>
bool tags_are_dense(const Corpus& corpus) {
  const Matrix counts = corpus.sample(16'384).sum([](const Batch& batch) {
    const Packing& packing = batch.packing;
    Matrix pairs = Matrix::Zero(2, 1);
    for (Index t = 1; t < packing.steps(); ++t) {
      for (Index lane = 0; lane < packing.active(t); ++lane) {
        if (!std::isnan(batch.targets(0, packing.column(lane, t)))) {
          ++pairs(std::isnan(batch.targets(0, packing.column(lane, t - 1))) ? 1 : 0);
        }
      }
    }
    return pairs;
  });
  return counts(0) >= 2 * counts(1);
}

}  // namespace predstate::detail
