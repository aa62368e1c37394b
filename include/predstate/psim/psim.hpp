#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/psim/causal_heads.hpp"
#include "predstate/psim/first_guess.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "predstate/psim/predictive_states.hpp"
#include "predstate/psim/stability.hpp"
#include "predstate/psim/step_search.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

enum class Form {
  /// The start state is regressed on the first observation, the first round's states come from a two-stage
  /// regression, each round halves the weight of the earlier ones, closed-form steps are damped, and both
  /// directions' windows are mirror
  /// images.
  improved,
  /// Algorithm 1 as written: the mean start, plain aggregation, and the past window of Eq. 4. Its free
  /// choice of a first hypothesis is the step that predicts the window from one observation.
  paper
};

struct PsimOptions {
  /// The paper's k. It is shortened where sequences are too short or labels too sparse for it.
  Index horizon = 2;
  /// Of DAgger.
  Index rounds = 6;
  Form form = Form::improved;
  /// Forward Training: each of this many first steps gets a predictor of its own. The rest of a sequence,
  /// however long, shares one that DAgger trains.
  Index separate_steps = 0;
  /// For learners that keep rows.
  Index max_examples = detail::default_max_examples;
  /// Without observations the window holds only labels, which is far cheaper on wide inputs.
  bool predicts_observations = true;
  /// Fills a window that overruns its sequence's end with zeros, where it would otherwise be left out. Meant
  /// for tags on sequences that are not much longer than the horizon.
  bool pads_windows = false;
};

template <Filter F>
struct TrainedFilter {
  F filter;
  /// The loss of Eq. 5 on held-out steps after each round. The filter is the round with the least.
  std::vector<double> losses;
};

/// Trains a predictive state inference machine (Sun et al., 2016). A state is the expectation of
/// `WindowMap`'s features of the coming labels and observations, and `StepLearner` learns to advance it.
template <Learner StepLearner, FeatureMap WindowMap = Identity>
class Psim {
 public:
  using Predictor = Fitted<StepLearner>;
  using Result = detail::PredictiveFilter<Predictor>;
  /// What `fit` returns and `load` takes.
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, detail::PlainSmoother<Result, detail::NoFilter, Predictor>>;

  explicit Psim(StepLearner learner, WindowMap features = {}, PsimOptions options = {})
      : learner_(std::move(learner)), features_(std::move(features)), options_(options) {
    require(options.horizon >= 0 && options.horizon <= 1000 && options.rounds > 0 &&
                options.separate_steps >= 0 && options.max_examples > 0,
            "the horizon must be from 0 to 1000, and there must be at least one round and one example");
  }

  [[nodiscard]] const PsimOptions& options() const { return options_; }

  /// The forward filter alone, with heads of the step's class that read the label from its state and the
  /// observation. The model's `smooth` is the same as its `filter`.
  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(Alone{*this}, "psim", logs, options);
  }

  /// Algorithm 1. The backward filter is the same on reversed time.
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    const bool improved = options_.form == Form::improved;
    const detail::Window window =
        detail::longest_usable(corpus, {.direction = direction,
                                        .labels = options_.horizon + 1,
                                        .observations = options_.predicts_observations ? options_.horizon : 0,
                                        .channels = corpus.encoding().inputs.channel_count(),
                                        .overlap = !improved && direction == Direction::backward ? 1 : 0,
                                        .padded = options_.pads_windows});
    Task task = window.labels > 0 ? describe(corpus, window) : describe_static(corpus, direction);
    task.start = detail::fit_start(corpus, task.window, task.targets, improved);
    if (window.labels > 0) {
      train_separate_steps(corpus, task);
    }
    return aggregate(corpus, task, monitor);
  }

 private:
  using States = std::function<Matrix(const Batch&)>;

  struct Task {
    detail::Window window;
    detail::StateTargets targets{};
    Layout layout{};
    Matrix bounds{};
    Affine start{};
    /// Forward Training's predictors.
    std::vector<Predictor> separate{};
  };

  struct Alone {
    const Psim& psim;

    [[nodiscard]] auto train(const Corpus& corpus, Index forecast, const Monitor& monitor) const {
      auto [filter, losses] = psim.train(corpus, Direction::forward, monitor.part(0, 0.9));
      detail::MessagePassing<Result, detail::NoFilter> filters{std::move(filter), {corpus.input_size()}};
      auto heads = detail::train_causal_heads(corpus, filters, psim.learner_, forecast + 1,
                                              psim.options_.max_examples);
      return detail::TrainedEstimator<detail::PlainSmoother<Result, detail::NoFilter, Predictor>>{
          {Identity(corpus.input_size()), std::move(filters), heads.front(), heads}, {std::move(losses)}};
    }
  };

  /// Fits the window's feature map, and finds the range of its features.
  [[nodiscard]] Task describe(const Corpus& corpus, const detail::Window& window) const {
    const detail::Lesson windows = [&](const Batch& batch) {
      detail::Rows rows = window.of(batch, 1);
      rows.inputs = rows.targets;
      return rows;
    };
    const Problem sample = detail::gather_problem(corpus, windows, corpus.layout(0, window.labels), 4096);
    sample.validate();
    const auto map = features_.fit(sample);
    const Matrix features = applied(map, sample.training.inputs);
    const Index tag_rows = sample.layout.tag_rows();
    const bool keeps_tags =
        features.rows() >= tag_rows && features.topRows(tag_rows) == sample.training.inputs.topRows(tag_rows);
    Task task{window, {}, corpus.layout(features.rows(), keeps_tags ? window.labels : 0)};
    task.targets = [=](const Batch& batch, Index ahead) {
      detail::Rows rows = window.of(batch, ahead);
      if constexpr (!std::is_same_v<WindowMap, Identity>) {
        const Eigen::Array<bool, 1, Eigen::Dynamic> unknown = rows.targets.colwise().sum().array().isNaN();
        rows.targets = applied(map, rows.targets.array().isNaN().select(0, rows.targets).matrix());
        rows.targets.row(0) = unknown.select(missing, rows.targets.row(0));
      }
      return rows;
    };
    if constexpr (!std::is_same_v<Predictor, Affine>) {
      const Vector least = features.rowwise().minCoeff();
      const Vector greatest = features.rowwise().maxCoeff();
      task.bounds = detail::side_by_side({least - (greatest - least) / 4, greatest + (greatest - least) / 4});
    }
    return task;
  }

  /// Where no labelled step follows another step, as in sequences of length 1, the state can only hold
  /// what the last step tells of its own label.
  [[nodiscard]] Task describe_static(const Corpus& corpus, Direction direction) const {
    return describe(corpus, {direction, 1, 0, 0, 1});
  }

  /// The separate steps, followed by one for all later steps.
  static Result filter_with(const Task& task, Predictor shared) {
    if constexpr (std::is_same_v<Predictor, Affine>) {
      detail::stabilise(shared);
    }
    std::vector<Predictor> steps = task.separate;
    steps.push_back(std::move(shared));
    return {task.start, std::move(steps), task.bounds};
  }

  static States states_of(const Task& task, Result filter) {
    return [filter = std::move(filter), direction = task.window.direction](const Batch& batch) {
      return detail::rolled_out(filter, {batch.packing, direction}, batch.inputs);
    };
  }

  /// The states that the separate steps lead to. Without any, each state is a start state.
  static States states_so_far(const Task& task) {
    if (task.separate.empty()) {
      return [&task](const Batch& batch) { return applied(task.start, batch.inputs); };
    }
    return states_of(task, filter_with(task, task.separate.back()));
  }

  /// From the state that a roll-out really met, and the observation, to the next window.
  static detail::Lesson step_lesson(const Task& task, const States& states, Index from, Index end) {
    return [&task, &states, from, end](const Batch& batch) {
      detail::Rows rows = task.targets(batch, 1);
      rows.inputs = detail::stacked(states(batch), batch.inputs);
      detail::keep_steps(batch.packing, task.window.direction, from, end, rows);
      return rows;
    };
  }

  /// Stops where too few sequences are left, and leaves DAgger at least one step.
  void train_separate_steps(const Corpus& corpus, Task& task) const {
    const Index longest = detail::longest_length(corpus.segments());
    for (Index t = 0; t < std::min(options_.separate_steps, longest - task.window.reach()); ++t) {
      const Corpus leading = detail::leading_steps(corpus, task.window.direction, t + task.window.reach());
      const States states = states_so_far(task);
      const Problem problem = detail::gather_problem(leading, step_lesson(task, states, t, t + 1),
                                                     task.layout, leading.steps(), t);
      if (problem.training.size() <= 2 * problem.input_size()) {
        return;
      }
      task.separate.push_back(learner_.fit(problem));
    }
  }

  /// The shared step learns from all steps after the separate ones, and from the later half of those.
  static detail::Lesson shared_lesson(const Task& task, const States& states) {
    return step_lesson(task, states, std::ssize(task.separate) / 2, std::numeric_limits<Index>::max());
  }

  [[nodiscard]] States first_states(const Corpus& corpus, const Task& task) const {
    if (options_.form == Form::improved) {
      return detail::two_stage_states(corpus, task.window.direction, task.targets, task.start);
    }
    States states = states_so_far(task);
    if (!task.separate.empty()) {
      return states;
    }
    // Constant states stay out of the aggregate: a kernel would place its centres among them for good.
    return states_of(task, filter_with(task, detail::learn(learner_, corpus, shared_lesson(task, states),
                                                           task.layout, options_.max_examples)));
  }

  [[nodiscard]] TrainedFilter<Result> aggregate(const Corpus& corpus, const Task& task,
                                                const Monitor& monitor) const {
    const bool improved = options_.form == Form::improved;
    const Corpus validation = corpus.validation();
    const auto judge = [&](const Predictor& step) {
      return window_loss(validation, task, filter_with(task, step));
    };
    States states = first_states(corpus, task);
    detail::Aggregate<StepLearner> examples(learner_, task.layout, options_.max_examples);
    detail::StepSearch<StepLearner> search(improved);
    std::vector<double> losses;
    for (Index round = 1; round <= options_.rounds; ++round) {
      examples.add(corpus, shared_lesson(task, states), improved ? 0.5 : 1);
      auto [step, loss] = search.next(examples, judge);
      states = states_of(task, filter_with(task, std::move(step)));
      losses.push_back(loss);
      if (!monitor.report(static_cast<double>(round) / static_cast<double>(options_.rounds))) {
        break;
      }
    }
    return {filter_with(task, search.best()), std::move(losses)};
  }

  static double window_loss(const Corpus& validation, const Task& task, const Result& filter) {
    return detail::held_out_loss(validation, [&](const Batch& batch) {
      detail::Rows rows = task.targets(batch, 1);
      rows.inputs = detail::rolled_out(filter, {batch.packing, task.window.direction, detail::Timing::after},
                                       batch.inputs);
      return rows;
    });
  }

  StepLearner learner_;
  WindowMap features_;
  PsimOptions options_;
};

}  // namespace predstate
