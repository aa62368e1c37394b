#pragma once

#include <limits>
#include <utility>

#include "predstate/automatic/candidates.hpp"
#include "predstate/automatic/plan.hpp"
#include "predstate/smach/heads.hpp"

namespace predstate::detail {

/// Boosted trees that report progress. With `uses_all`, the validation examples first choose the number of
/// rounds and then join the training examples.
struct MonitoredTrees {
  BoostedTreesOptions options;
  Monitor monitor;
  bool uses_all = false;

  [[nodiscard]] TreeEnsemble fit(const Problem& problem) const {
    BoostedTreesOptions own = options;
    double least = std::numeric_limits<double>::infinity();
    Index best_round = 1;
    own.keep_going = [&](const BoostingProgress& progress) {
      if (progress.validation_loss < least) {
        least = progress.validation_loss;
        best_round = progress.rounds;
      }
      return progress.rounds % 10 != 0 ||
             monitor.report(static_cast<double>(progress.rounds) / static_cast<double>(options.rounds));
    };
    TreeEnsemble trees = BoostedTrees(own).fit(problem);
    if (!uses_all || problem.validation.size() == 0) {
      return trees;
    }
    own.rounds = best_round;
    own.keep_going = {};
    const Examples& first = problem.training;
    const Examples& second = problem.validation;
    return BoostedTrees(own).fit(
        {{side_by_side({first.inputs, second.inputs}), side_by_side({first.targets, second.targets}),
          stacked(first.weights, second.weights)},
         {},
         problem.layout,
         problem.executor,
         problem.seed});
  }
};

/// Trees as the heads of two filters that only remember and average.
inline TreeSmoother train_trees(const Corpus& corpus, const TreePlan& plan, Index forecast,
                                const Monitor& monitor, bool uses_all = false) {
  return train_heads(corpus, MessagePassing<History, History>{plan.history, plan.history},
                     MonitoredTrees{plan.options, monitor, uses_all}, forecast + 1, plan.examples);
}

}  // namespace predstate::detail
