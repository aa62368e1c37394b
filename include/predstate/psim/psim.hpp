#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/core/held_out.hpp"
#include "predstate/core/progress.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/psim/first_guess.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "predstate/psim/stability.hpp"

namespace predstate {

enum class Form {
  /// The start state is regressed on the first observation, the first round's states come from a two-stage
  /// regression, each round halves the weight of the earlier ones, and both directions' windows are mirror
  /// images.
  improved,
  /// Algorithm 1 as written: the mean start, an untrained first step, plain aggregation, and the past
  /// window of Eq. 4.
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
  Index max_examples = default_max_examples;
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
  using Result = PredictiveFilter<Predictor>;

  explicit Psim(StepLearner learner, WindowMap features = {}, PsimOptions options = {})
      : learner_(std::move(learner)), features_(std::move(features)), options_(options) {
    require(options.horizon >= 0 && options.horizon <= 1000 && options.rounds > 0 &&
                options.separate_steps >= 0 && options.max_examples > 0,
            "the horizon must be from 0 to 1000, and there must be at least one round and one example");
  }

  [[nodiscard]] const PsimOptions& options() const { return options_; }

  /// Algorithm 1. The backward filter is the same on reversed time.
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    const bool improved = options_.form == Form::improved;
    const Index overlap = !improved && direction == Direction::backward ? 1 : 0;
    const Window window = longest_usable(corpus, {direction, options_.horizon + 1, options_.horizon,
                                                  corpus.encoding().inputs.channel_count(), overlap});
    Task task = window.labels > 0 ? describe(corpus, window) : describe_static(corpus, direction);
    task.start = detail::fit_start(corpus, task.window, task.targets, improved);
    std::vector<Predictor> steps;
    if (window.labels > 0) {
      train_separate_steps(corpus, task, steps);
    }
    States states = [&](const Batch& batch) { return states_of(task, steps, batch); };
    if (improved && steps.empty()) {
      states = detail::two_stage_states(corpus, direction, task.targets, task.start);
    }
    return aggregate(corpus, task, steps, std::move(states), monitor);
  }

 private:
  using States = std::function<Matrix(const Batch&)>;

  struct Task {
    Window window;
    detail::StateTargets targets{};
    Layout layout{};
    Matrix bounds{};
    Affine start{};
  };

  /// Fits the window's feature map, and finds the range of its features.
  [[nodiscard]] Task describe(const Corpus& corpus, const Window& window) const {
    const Lesson windows = [&](const Batch& batch) {
      Rows rows = window.of(batch, 1);
      rows.inputs = rows.targets;
      return rows;
    };
    const Problem sample = gather_problem(corpus, windows, corpus.layout(0, window.labels), 4096);
    sample.validate();
    const auto map = features_.fit(sample);
    const Matrix features = applied(map, sample.training.inputs);
    const Index tag_rows = sample.layout.tag_rows();
    const bool keeps_tags =
        features.rows() >= tag_rows && features.topRows(tag_rows) == sample.training.inputs.topRows(tag_rows);
    Task task{window, {}, corpus.layout(features.rows(), keeps_tags ? window.labels : 0)};
    task.targets = [window, map](const Batch& batch, Index ahead) {
      Rows rows = window.of(batch, ahead);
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
      task.bounds = side_by_side({least - (greatest - least) / 4, greatest + (greatest - least) / 4});
    }
    return task;
  }

  /// Where no labelled step follows another step, as in sequences of length 1, the state can only hold
  /// what the last step tells of its own label.
  [[nodiscard]] Task describe_static(const Corpus& corpus, Direction direction) const {
    return describe(corpus, {direction, 1, 0, 0, 1});
  }

  /// The states that the steps trained so far lead to. Untrained, the filter stays at its start.
  static Matrix states_of(const Task& task, const std::vector<Predictor>& steps, const Batch& batch) {
    const Sweep sweep{batch.packing, task.window.direction};
    if (!steps.empty()) {
      return rolled_out(Result(task.start, steps, task.bounds), sweep, batch.inputs);
    }
    const Index size = task.start.output_size();
    const Affine hold(Matrix::Identity(size, size + batch.inputs.rows()), Vector::Zero(size));
    return rolled_out(PredictiveFilter<Affine>(task.start, {hold}, {}), sweep, batch.inputs);
  }

  /// From the state that a roll-out really met, and the observation, to the next window.
  static Lesson step_lesson(const Task& task, const States& states, Index from, Index end) {
    return [&task, &states, from, end](const Batch& batch) {
      Rows rows = task.targets(batch, 1);
      rows.inputs = stacked(states(batch), batch.inputs);
      keep_steps(batch.packing, task.window.direction, from, end, rows);
      return rows;
    };
  }

  /// Stops where too few sequences are left, and leaves DAgger the second half of the longest ones.
  void train_separate_steps(const Corpus& corpus, const Task& task, std::vector<Predictor>& steps) const {
    const States states = [&](const Batch& batch) { return states_of(task, steps, batch); };
    Index longest = 0;
    for (const Segment& segment : corpus.segments()) {
      longest = std::max(longest, segment.length);
    }
    for (Index t = 0;
         t < std::min(options_.separate_steps, longest - task.window.labels - task.window.observations - 1);
         ++t) {
      const Problem problem =
          gather_problem(corpus, step_lesson(task, states, t, t + 1), task.layout, corpus.steps(), t);
      if (problem.training.size() < 2 * problem.input_size()) {
        return;
      }
      steps.push_back(learner_.fit(problem));
    }
  }

  [[nodiscard]] TrainedFilter<Result> aggregate(const Corpus& corpus, const Task& task,
                                                std::vector<Predictor> steps, States states,
                                                const Monitor& monitor) const {
    // The shared step learns from all steps after the separate ones, and from the later half of those.
    const Index first_step = std::ssize(steps) / 2;
    const std::size_t separate = steps.size();
    const Corpus validation = corpus.validation();
    Aggregate<StepLearner> examples(learner_, task.layout, options_.max_examples);
    std::optional<Result> best;
    std::vector<double> losses;
    for (Index round = 1; round <= options_.rounds; ++round) {
      examples.add(corpus, step_lesson(task, states, first_step, std::numeric_limits<Index>::max()),
                   options_.form == Form::improved ? 0.5 : 1);
      steps.erase(steps.begin() + static_cast<Index>(separate), steps.end());
      steps.push_back(examples.fit());
      if constexpr (std::is_same_v<Predictor, Affine>) {
        detail::stabilise(steps.back());
      }
      const Result filter(task.start, steps, task.bounds);
      states = [filter, direction = task.window.direction](const Batch& batch) {
        return rolled_out(filter, {batch.packing, direction}, batch.inputs);
      };
      const double loss = window_loss(validation, task, filter);
      if (losses.empty() || loss < *std::min_element(losses.begin(), losses.end())) {
        best = filter;
      }
      losses.push_back(loss);
      if (!monitor.report(static_cast<double>(round) / static_cast<double>(options_.rounds))) {
        break;
      }
    }
    return {std::move(*best), std::move(losses)};
  }

  static double window_loss(const Corpus& validation, const Task& task, const Result& filter) {
    return held_out_loss(validation, [&](const Batch& batch) {
      Rows rows = task.targets(batch, 1);
      rows.inputs = rolled_out(filter, {batch.packing, task.window.direction, Timing::after}, batch.inputs);
      return rows;
    });
  }

  StepLearner learner_;
  WindowMap features_;
  PsimOptions options_;
};

}  // namespace predstate
