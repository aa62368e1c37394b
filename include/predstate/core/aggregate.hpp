#pragma once

#include <optional>
#include <utility>

#include "predstate/core/concepts.hpp"
#include "predstate/core/lesson.hpp"

namespace predstate {

/// How many examples a learner without statistics is given at most: a seeded sample of the steps.
inline constexpr Index default_max_examples = 100'000;

/// A training set that grows by lessons, as DAgger's does. It keeps a sample of the rows.
template <Learner L>
class Aggregate {
 public:
  Aggregate(L learner, const Layout& layout, Index max_examples = default_max_examples)
      : learner_(std::move(learner)), layout_(layout), max_examples_(max_examples) {}

  /// The weights of earlier examples are multiplied by `memory`.
  void add(const Corpus& corpus, const Lesson& lesson, double memory = 1) {
    Problem fresh = gather_problem(corpus, lesson, layout_, max_examples_, lessons_++);
    if (lessons_ > 1) {
      Random random(fresh.seed);
      absorb(fresh.training, problem_.training, memory, random);
    }
    problem_ = std::move(fresh);
  }

  [[nodiscard]] Fitted<L> fit() const {
    problem_.validate();
    return learner_.fit(problem_);
  }

 private:
  /// Adds the old examples to the new, and thins both evenly if they are too many.
  void absorb(Examples& fresh, const Examples& old, double memory, Random& random) {
    const Index total = fresh.size() + old.size();
    const Index kept = std::min(total, max_examples_);
    Examples all{Matrix(old.inputs.rows(), kept), Matrix(old.targets.rows(), kept), Vector(kept)};
    for (Index i = 0, taken = 0; taken < kept; ++i) {
      if (random.below(total - i) < kept - taken) {
        const bool is_old = i < old.size();
        const Examples& from = is_old ? old : fresh;
        const Index column = is_old ? i : i - old.size();
        all.inputs.col(taken) = from.inputs.col(column);
        all.targets.col(taken) = from.targets.col(column);
        all.weights(taken++) = from.weights(column) * (is_old ? memory * thinning_ : 1);
      }
    }
    thinning_ = static_cast<double>(total) / static_cast<double>(std::max<Index>(kept, 1));
    fresh = std::move(all);
  }

  L learner_;
  Layout layout_;
  Index max_examples_;
  Index lessons_ = 0;
  /// How many examples each kept one stands for.
  double thinning_ = 1;
  Problem problem_;
};

/// With statistics no rows are kept, and every step counts.
template <StatisticsLearner L>
class Aggregate<L> {
 public:
  Aggregate(L learner, const Layout& layout, Index /*max_examples*/ = 0)
      : learner_(std::move(learner)), layout_(layout) {}

  void add(const Corpus& corpus, const Lesson& lesson, double memory = 1) {
    if (!solver_) {
      constexpr Index sample_size = 4096;
      const Problem sample = gather_problem(corpus, lesson, layout_, sample_size);
      sample.validate();
      solver_.emplace(learner_.solver(sample));
    }
    const Matrix both = corpus.sum([&](const Batch& batch) {
      const Rows rows = lesson(batch);
      return side_by_side({solver_->statistics(select_examples(rows, false)),
                           solver_->statistics(select_examples(rows, true))});
    });
    const Index width = both.cols() / 2;
    training_ = training_.size() == 0 ? Matrix(both.leftCols(width))
                                      : Matrix(memory * training_ + both.leftCols(width));
    validation_ = both.rightCols(width);
  }

  [[nodiscard]] Fitted<L> fit() const { return solver_->solve(training_, validation_); }

 private:
  L learner_;
  Layout layout_;
  std::optional<decltype(std::declval<const L&>().solver(std::declval<const Problem&>()))> solver_;
  Matrix training_;
  Matrix validation_;
};

/// Trains a learner on one lesson.
template <Learner L>
Fitted<L> learn(const L& learner, const Corpus& corpus, const Lesson& lesson, const Layout& layout,
                Index max_examples = default_max_examples) {
  Aggregate<L> examples(learner, layout, max_examples);
  examples.add(corpus, lesson);
  return examples.fit();
}

}  // namespace predstate
