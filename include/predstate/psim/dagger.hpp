#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "predstate/psim/stability.hpp"
#include "predstate/psim/state_task.hpp"
#include "predstate/psim/step_search.hpp"
#include "predstate/train/held_out.hpp"

namespace predstate::detail {

/// Algorithm 1 for one direction: Forward Training of the first steps, then DAgger for the others.
template <Learner StepLearner>
class Dagger {
 public:
  using Predictor = Learned<StepLearner>;
  using Result = PredictiveFilter<Predictor>;

  Dagger(const StepLearner& learner, const PsimOptions& options, const Corpus& corpus, StateTask task)
      : learner_(learner), options_(options), corpus_(corpus), task_(std::move(task)) {}

  TrainedFilter<Result> run(const Monitor& monitor) {
    if (!task_.is_static) {
      train_separate_steps();
    }
    const bool improved = options_.form == Form::improved;
    const Corpus validation = corpus_.validation();
    const auto judge = [&](const Predictor& step) { return window_loss(validation, filter_with(step)); };
    States states = first_states();
    Aggregate<StepLearner> examples(learner_, task_.layout, options_.max_examples);
    StepSearch<StepLearner> search(improved);
    std::vector<double> losses;
    for (Index round = 1; round <= options_.rounds; ++round) {
      examples.add(corpus_, shared_lesson(states), improved ? 0.5 : 1);
      auto [step, loss] = search.next(examples, judge);
      states = states_of(filter_with(std::move(step)));
      losses.push_back(loss);
      if (!monitor.report(static_cast<double>(round) / static_cast<double>(options_.rounds))) {
        break;
      }
    }
    return {filter_with(search.best()), std::move(losses)};
  }

 private:
  using States = std::function<Matrix(const Batch&)>;

  /// The separate steps, followed by one for all later steps. A linear one is made stable, and needs no
  /// bounds.
  [[nodiscard]] Result filter_with(Predictor shared) const {
    constexpr bool is_linear = std::is_same_v<Predictor, Affine>;
    if constexpr (is_linear) {
      stabilise(shared);
    }
    std::vector<Predictor> steps = separate_;
    steps.push_back(std::move(shared));
    return {task_.start, std::move(steps), is_linear ? Matrix() : task_.bounds};
  }

  [[nodiscard]] States states_of(Result filter) const {
    return [filter = std::move(filter), direction = task_.window.direction](const Batch& batch) {
      return rolled_out(filter, {batch.packing, direction}, batch.inputs);
    };
  }

  /// The states that the separate steps lead to. Without any, each state is a start state.
  [[nodiscard]] States states_so_far() const {
    if (separate_.empty()) {
      return [this](const Batch& batch) { return applied(task_.start, batch.inputs); };
    }
    return states_of(filter_with(separate_.back()));
  }

  /// From the state that a roll-out really met, and the observation, to the next window.
  [[nodiscard]] Lesson step_lesson(const States& states, Index from, Index end) const {
    return [this, &states, from, end](const Batch& batch) {
      Rows rows = task_.targets(batch, 1);
      rows.inputs = stacked(states(batch), batch.inputs);
      keep_steps(batch.packing, task_.window.direction, rows,
                 [&](Index t, Index /*length*/) { return t >= from && t < end; });
      return rows;
    };
  }

  /// Stops where too few sequences are left, and leaves DAgger at least one step.
  void train_separate_steps() {
    const Window& window = task_.window;
    const Index longest = longest_length(corpus_.segments());
    for (Index t = 0; t < std::min(options_.separate_steps, longest - window.reach()); ++t) {
      const Corpus leading = leading_steps(corpus_, window.direction, t + window.reach());
      const States states = states_so_far();
      const Problem problem =
          gather_problem(leading, step_lesson(states, t, t + 1), task_.layout, leading.steps(), {t});
      if (problem.training.size() <= 2 * problem.input_size()) {
        return;
      }
      separate_.push_back(stack_of(std::vector{learner_.fit(problem)}));
    }
  }

  /// The shared step learns from all steps after the separate ones, and from the later half of those.
  [[nodiscard]] Lesson shared_lesson(const States& states) const {
    return step_lesson(states, std::ssize(separate_) / 2, std::numeric_limits<Index>::max());
  }

  [[nodiscard]] States first_states() const {
    if (options_.form == Form::improved) {
      return two_stage_states(corpus_, task_.window.direction, task_.targets, task_.start);
    }
    States states = states_so_far();
    if (!separate_.empty()) {
      return states;
    }
    // Constant states stay out of the aggregate: a kernel would place its centres among them for good.
    return states_of(
        filter_with(learn(learner_, corpus_, shared_lesson(states), task_.layout, options_.max_examples)));
  }

  [[nodiscard]] double window_loss(const Corpus& validation, const Result& filter) const {
    return held_out_loss(validation, [&](const Batch& batch) {
      Rows rows = task_.targets(batch, 1);
      rows.inputs = rolled_out(filter, {batch.packing, task_.window.direction, Timing::after}, batch.inputs);
      return rows;
    });
  }

  const StepLearner& learner_;
  const PsimOptions& options_;
  const Corpus& corpus_;
  StateTask task_;
  /// Forward Training's predictors.
  std::vector<Predictor> separate_;
};

template <Learner StepLearner = Ridge>
TrainedFilter<PredictiveFilter<Learned<StepLearner>>> train_filter(const StepLearner& learner,
                                                                   const WindowFeatures& features,
                                                                   const PsimOptions& options,
                                                                   const Corpus& corpus, Direction direction,
                                                                   const Monitor& monitor) {
  return Dagger<StepLearner>(learner, options, corpus, state_task(corpus, direction, options, features))
      .run(monitor);
}
PREDSTATE_PRECOMPILED(train_filter);

}  // namespace predstate::detail
