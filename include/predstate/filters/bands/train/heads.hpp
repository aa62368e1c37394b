#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/filters/bands/train/examples.hpp"
#include "predstate/filters/bands/train/interface.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/softmax.hpp"
#include "predstate/train/row_groups.hpp"

namespace predstate::detail {

/// Fits the heads of a corpus's targets, one for each group of them that is known on the same steps.
template <class = void>
class BandHeadFitter {
 public:
  explicit BandHeadFitter(const Corpus& corpus)
      : layout_(corpus.layout(0)),
        executor_(corpus.executor().local()),
        seed_(corpus.random(Purpose::example_sample).bits()),
        groups_(rows_known_together(
            corpus, [](const Batch& batch) { return Rows{{}, batch.targets, batch.held_out}; })) {}

  [[nodiscard]] const Executor& executor() const { return executor_; }

  /// Learns from the examples that pass a test. Probabilities follow the examples' weights.
  [[nodiscard]] BandSmoother::Heads fit(const Matrix& features, const ExampleSteps& steps,
                                        const BandPlan& plan,
                                        const std::function<bool(Index)>& is_used) const {
    BandSmoother::Heads heads;
    for (const RowGroup& group : groups_) {
      const Index rows = std::min(group.count, steps.targets.rows());
      std::vector<Index> kept;
      for (Index i = 0; i < features.cols(); ++i) {
        const double* first = &steps.targets(group.first, i);
        if (is_used(i) &&
            std::none_of(first, first + rows, [](double target) { return std::isnan(target); })) {
          kept.push_back(i);
        }
      }
      const Index count = std::ssize(kept);
      Problem problem{{Matrix(features.rows(), count), Matrix(rows, count), Vector(count)},
                      {},
                      group.of(layout_),
                      executor_,
                      seed_};
      std::vector<Index> sequences;
      for (Index i = 0; i < count; ++i) {
        sequences.push_back(steps.sequences[kept[i]]);
        copy_values(&features(0, kept[i]), features.rows(), &problem.training.inputs(0, i));
        copy_values(&steps.targets(group.first, kept[i]), rows, &problem.training.targets(0, i));
        problem.training.weights(i) = steps.weights(kept[i]);
      }
      heads.parts.push_back(fit_one(std::move(problem), sequences, plan));
    }
    return heads;
  }

 private:
  /// With an indicator of each example's sequence, the features need not explain why a tag is common in one
  /// recording and absent from another. They would do so by traits of the subject. A new recording has no
  /// indicator.
  static Affine fit_beside_biases(const Softmax& softmax, Problem problem,
                                  const std::vector<Index>& sequences) {
    // Further sequences share these indicators.
    constexpr Index indicators = 32;
    // A few times a feature's deviation, so that the penalty prefers a bias to them.
    constexpr double size = 3;
    const Index features = problem.input_size();
    Matrix marks = Matrix::Zero(indicators, std::ssize(sequences));
    for (Index i = 0; i < marks.cols(); ++i) {
      marks(sequences[i] % indicators, i) = size;
    }
    problem.training.inputs = stacked(problem.training.inputs, marks);
    const Affine all = softmax.fit(problem).first();
    return {all.weights().leftCols(features), all.bias()};
  }

  /// Trees for tags stand beside the softmax. For values they learn what the regression leaves, so that it
  /// still extrapolates.
  static BandHead fit_one(Problem problem, const std::vector<Index>& sequences, const BandPlan& plan) {
    Examples& examples = problem.training;
    const Probabilities link(problem.target_size(), problem.layout.classes, problem.layout.tag_groups);
    if (examples.size() == 0) {
      return {{Affine(problem.target_size(), problem.input_size()), link}};
    }
    const bool has_tags = problem.layout.tag_rows() > 0;
    const double cost =
        static_cast<double>(problem.input_size()) / (plan.penalty * static_cast<double>(examples.size()));
    const Softmax softmax({.cost = cost});
    BandHead head{{!has_tags ? regress(examples.inputs, examples.targets, examples.weights, plan.penalty)
                   : plan.recording_biases ? fit_beside_biases(softmax, problem, sequences)
                                           : softmax.fit(problem).first(),
                   link}};
    if (plan.tree_share > 0) {
      if (!has_tags) {
        examples.targets -= applied(head.linear, examples.inputs);
      }
      // Neighbouring examples are much alike, so leaves are large and shrunk.
      head.trees = BoostedTrees({.rounds = 60,
                                 .learning_rate = 0.15,
                                 .max_leaves = 16,
                                 .min_leaf = 40,
                                 .penalty = 10,
                                 .input_fraction = 0.25})
                       .fit(problem);
      head.tree_share = plan.tree_share;
      head.linear_share = has_tags ? 1 - plan.tree_share : 1;
    }
    return head;
  }

  Layout layout_;
  Executor executor_;
  std::uint64_t seed_;
  std::vector<RowGroup> groups_;
};

}  // namespace predstate::detail
