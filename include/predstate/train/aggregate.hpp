#pragma once

#include <utility>
#include <vector>

#include "predstate/run/row_stack.hpp"
#include "predstate/train/example_pool.hpp"
#include "predstate/train/row_groups.hpp"

namespace predstate::detail {

/// What a learner makes of targets that may be known on different steps.
template <Learner L>
using Learned = Stacked<Fitted<L>>;

/// A training set that grows by lessons, as DAgger's does, with a pool of examples for each group of targets.
template <Learner L>
class Aggregate {
 public:
  Aggregate(L learner, const Layout& layout, Index max_examples = default_max_examples)
      : learner_(std::move(learner)), layout_(layout), max_examples_(max_examples) {}

  /// The weights of earlier examples are multiplied by `memory`. All lessons have the same targets.
  void add(const Corpus& corpus, const Lesson& lesson, double memory = 1) {
    if (groups_.empty()) {
      groups_ = rows_known_together(corpus, lesson);
      pools_.reserve(groups_.size());
      for (const RowGroup& group : groups_) {
        pools_.emplace_back(learner_, group.of(layout_), max_examples_, group.steps_per_example);
      }
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      pools_[i].add(corpus, groups_[i].of(lesson), memory);
    }
  }

  [[nodiscard]] const std::vector<ExamplePool<L>>& pools() const { return pools_; }

  [[nodiscard]] Learned<L> fit() const {
    return fit_each([&](std::size_t i) { return pools_[i].fit(); });
  }

  /// With a prior for each pool: see `ExamplePool::prior`.
  [[nodiscard]] Learned<L> fit(const std::vector<Matrix>& priors, double weight) const {
    return fit_each([&](std::size_t i) { return pools_[i].fit(weight * priors[i]); });
  }

 private:
  template <class Fit>
  [[nodiscard]] Learned<L> fit_each(const Fit& fit_pool) const {
    std::vector<Fitted<L>> parts;
    parts.reserve(pools_.size());
    for (std::size_t i = 0; i < pools_.size(); ++i) {
      parts.push_back(fit_pool(i));
    }
    return stack_of(std::move(parts));
  }

  L learner_;
  Layout layout_;
  Index max_examples_;
  std::vector<RowGroup> groups_;
  std::vector<ExamplePool<L>> pools_;
};

/// Trains a learner on one lesson.
template <Learner L>
Learned<L> learn(const L& learner, const Corpus& corpus, const Lesson& lesson, const Layout& layout,
                 Index max_examples = default_max_examples) {
  Aggregate<L> examples(learner, layout, max_examples);
  examples.add(corpus, lesson);
  return examples.fit();
}

}  // namespace predstate::detail
