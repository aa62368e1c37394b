#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/automatic/contest.hpp"
#include "predstate/automatic/rungs/sizes.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/run/history.hpp"
#include "predstate/smach/heads.hpp"

// Boosted trees as the heads of two filters that only remember and average.

namespace predstate::detail {

/// Trees that spend their splits where a miss costs most. The weights are then taken out of the scores, which
/// leaves plain probabilities.
struct CostSensitiveTrees {
  BoostedTrees trees;
  /// One for each tag, or none.
  std::vector<double> tag_weights;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] TreeEnsemble fit(const Problem& problem) const {
    if (tag_weights.empty()) {
      return trees.fit(problem);
    }
    const Vector weights = Vector::Map(tag_weights.data(), std::ssize(tag_weights));
    Problem weighted = problem;
    for (Examples* part : {&weighted.training, &weighted.validation}) {
      for (Index i = 0; i < part->size(); ++i) {
        part->weights(i) *= weights.dot(part->targets.col(i));
      }
    }
    TreeEnsemble ensemble = trees.fit(weighted);
    for (Index tag = 0; tag < weights.size(); ++tag) {
      ensemble.shift(tag, -std::log(weights(tag)));
    }
    return ensemble;
  }
};

struct TreePlan {
  const char* name;
  History history;
  BoostedTreesOptions options;
  Index examples = 0;
};

/// Trees on the step alone find sharp rules; trees on moving averages find patterns of activity.
template <class = void>
std::vector<TreePlan> plan_trees(const Corpus& corpus, Effort effort) {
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
    BoostedTreesOptions options = plan.options;
    options.keep_going = [&, share = monitor.share(i, std::ssize(plans))](const BoostingProgress& progress) {
      return progress.rounds % 10 != 0 ||
             share.report(static_cast<double>(progress.rounds) / static_cast<double>(plan.options.rounds));
    };
    auto smoother =
        train_heads(contest.corpus(), MessagePassing<History, History>{plan.history, plan.history},
                    CostSensitiveTrees{BoostedTrees(options), contest.tag_weights()}, contest.forecast() + 1,
                    plan.examples);
    contest.enter({.name = plan.name}, {contest.add({rung_of(std::move(smoother), "trees")})});
  }
}
PREDSTATE_PRECOMPILED(train_trees);

}  // namespace predstate::detail
