#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "predstate/core/concepts.hpp"
#include "predstate/train/lesson.hpp"

namespace predstate::detail {

/// How many examples a learner without statistics is given at most: a seeded sample of the steps.
inline constexpr Index default_max_examples = 100'000;

/// A training set that grows by lessons, as DAgger's does. It keeps a sample of the rows.
template <Learner L>
class ExamplePool {
 public:
  ExamplePool(L learner, const Layout& layout, Index max_examples, Index steps_per_example)
      : learner_(std::move(learner)),
        layout_(layout),
        max_examples_(max_examples),
        steps_per_example_(steps_per_example) {}

  /// The weights of earlier examples are multiplied by `memory`.
  void add(const Corpus& corpus, const Lesson& lesson, double memory = 1) {
    Problem fresh = gather_problem(corpus, lesson, layout_, max_examples_, {lessons_++, steps_per_example_});
    if (lessons_ > 1) {
      absorb(fresh.training, memory, Random(fresh.seed));
      fresh.training = std::move(problem_.training);
    }
    problem_ = std::move(fresh);
  }

  [[nodiscard]] Fitted<L> fit() const {
    problem_.validate();
    return learner_.fit(problem_);
  }

 private:
  /// Appends new examples in place, and thins old and new evenly if they are too many or too large.
  void absorb(const Examples& fresh, double memory, Random random) {
    constexpr Index most_values = Index{1} << 26;
    Examples& all = problem_.training;
    const Index old = all.size();
    const Index total = old + fresh.size();
    const Index affordable = most_values / std::max<Index>(all.inputs.rows() + all.targets.rows(), 1);
    const Index kept = std::min({total, max_examples_, std::max(affordable, old)});
    const auto resize = [&](Index size) {
      all.inputs.conservativeResize(Eigen::NoChange, size);
      all.targets.conservativeResize(Eigen::NoChange, size);
      all.weights.conservativeResize(size);
    };
    all.weights *= memory * thinning_;
    resize(std::max(kept, old));
    for (Index i = 0, taken = 0; taken < kept; ++i) {
      if (random.below(total - i) < kept - taken) {
        const Examples& from = i < old ? all : fresh;
        const Index column = i < old ? i : i - old;
        all.inputs.col(taken) = from.inputs.col(column);
        all.targets.col(taken) = from.targets.col(column);
        all.weights(taken++) = from.weights(column);
      }
    }
    resize(kept);
    thinning_ = static_cast<double>(total) / static_cast<double>(std::max<Index>(kept, 1));
  }

  L learner_;
  Layout layout_;
  Index max_examples_;
  Index steps_per_example_;
  Index lessons_ = 0;
  /// How many examples each kept one stands for.
  double thinning_ = 1;
  Problem problem_;
};

/// With statistics no rows are kept, and every step counts.
template <StatisticsLearner L>
class ExamplePool<L> {
 public:
  ExamplePool(L learner, const Layout& layout, Index /*max_examples*/, Index steps_per_example)
      : learner_(std::move(learner)), layout_(layout), steps_per_example_(steps_per_example) {}

  void add(const Corpus& corpus, const Lesson& lesson, double memory = 1) {
    if (!solver_) {
      constexpr Index sample_size = 4096;
      Problem sample =
          gather_problem(corpus, lesson, layout_, sample_size, {.steps_per_example = steps_per_example_});
      sample.validate();
      solver_.emplace(learner_.solver(sample));
      sample_ = std::move(sample.training);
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
    const auto spacing = static_cast<double>(std::max<Index>(steps_per_example_, 1));
    steps_ = memory * steps_ + static_cast<double>(corpus.steps()) / spacing;
    held_out_share_ = static_cast<double>(corpus.held_out_steps()) / spacing / steps_;
  }

  [[nodiscard]] Fitted<L> fit() const { return solver_->solve(training_, validation_); }

  /// Some of the first lesson's training examples.
  [[nodiscard]] const Examples& sample() const { return sample_; }

  /// The statistics of made-up examples, scaled to weigh about as much as the real ones.
  [[nodiscard]] Matrix prior(const Examples& examples) const {
    return solver_->statistics(examples) * (steps_ / examples.weights.sum());
  }

  /// The prior joins the validation examples too, so that the solver does not choose settings that undo it.
  [[nodiscard]] Fitted<L> fit(const Matrix& prior) const {
    return solver_->solve(training_ + prior, validation_ + held_out_share_ * prior);
  }

 private:
  L learner_;
  Layout layout_;
  Index steps_per_example_;
  std::optional<decltype(std::declval<const L&>().solver(std::declval<const Problem&>()))> solver_;
  Matrix training_;
  Matrix validation_;
  Examples sample_;
  double steps_ = 0;
  double held_out_share_ = 0;
};

}  // namespace predstate::detail
