#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "predstate/automatic/contest.hpp"
#include "predstate/automatic/rungs/sizes.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/run/history.hpp"
#include "predstate/smach/heads.hpp"

// Boosted trees as the heads of two filters that only remember and average.

namespace predstate::detail {

/// Boosted trees that report progress. With `uses_all`, the validation examples first choose the number of
/// rounds and then join the training examples.
template <class = void>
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

struct TreePlan {
  const char* name;
  History history;
  BoostedTreesOptions options;
  Index examples = 0;
};

/// Trees on the step alone find sharp rules; trees on moving averages find patterns of activity.
inline std::vector<TreePlan> plan_trees(const Corpus& corpus, Effort effort) {
  // A tree for each target fits a rule best, but costs in proportion to their number.
  constexpr Index most_separate_targets = 6;
  // The examples hold about this many values.
  constexpr Index values = 3'000'000;
  const Index inputs = corpus.input_size();
  const double work = effort == Effort::quick ? 0.5 : effort == Effort::normal ? 1 : 4;
  std::vector<TreePlan> plans{
      {"step trees",
       History(inputs, 0, {}),
       {.rounds = 60,
        .learning_rate = 0.3,
        .row_fraction = 1,
        .shared_trees = corpus.target_size() > most_separate_targets,
        .patience = 8}},
      {"trees",
       History(inputs, 1, {1.0 / 3, 1.0 / 12, 1.0 / 64}),
       {.rounds = 120, .learning_rate = 0.12, .max_leaves = 20, .input_fraction = 0.25, .patience = 10}}};
  for (TreePlan& plan : plans) {
    plan.options.rounds = scaled(plan.options.rounds, work);
    plan.examples =
        scaled(std::clamp<Index>(values / (inputs + 2 * plan.history.state_size()), 1000, 16'000), work);
  }
  return plans;
}

inline double trees_work(const Contest& contest) {
  return contest.can_compare() && contest.corpus().input_size() <= wide_inputs ? 0.07 : 0;
}

template <class = void>
void train_trees(Contest& contest, const Monitor& monitor) {
  const std::vector<TreePlan> plans = plan_trees(contest.corpus(), contest.effort());
  for (Index i = 0; i < std::ssize(plans) && (i == 0 || !monitor.stopped()); ++i) {
    const TreePlan& plan = plans[i];
    const auto train = [&contest, plan](const Monitor& share, bool uses_all) {
      return rung_of(
          train_heads(contest.corpus(), MessagePassing<History, History>{plan.history, plan.history},
                      MonitoredTrees<>{plan.options, share, uses_all}, contest.forecast() + 1, plan.examples),
          "trees");
    };
    Entry entry{train(monitor.share(i, std::ssize(plans)), false)};
    // Trees that have seen every training step gain from the held-out ones too.
    if (contest.effort() != Effort::quick && contest.corpus().labelled_steps() <= plan.examples) {
      entry.finish = [train](const Rung& /*rung*/, const Corpus& /*all*/, double weight,
                             const Monitor& /*monitor*/) {
        constexpr double least_weight = 0.2;
        return weight > least_weight ? std::optional(train({}, true)) : std::nullopt;
      };
    }
    contest.enter({.name = plan.name}, {contest.add(std::move(entry))});
  }
}
PREDSTATE_PRECOMPILED(train_trees);

}  // namespace predstate::detail
