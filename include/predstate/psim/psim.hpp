#pragma once

#include <type_traits>
#include <utility>

#include "predstate/psim/causal_heads.hpp"
#include "predstate/psim/dagger.hpp"
#include "predstate/psim/predictive_states.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

/// Trains a predictive state inference machine (Sun et al., 2016). A state is the expectation of
/// `WindowMap`'s features of the coming labels and observations, and `StepLearner` learns to advance it.
template <Learner StepLearner, FeatureMap WindowMap = Identity>
class Psim {
 public:
  using Predictor = detail::Learned<StepLearner>;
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
  void set_form(Form form) { options_.form = form; }

  /// The forward filter alone, with heads of the step's class that read the label from its state and the
  /// observation. The model's `smooth` is the same as its `filter`.
  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(Alone{*this}, "psim", logs, options);
  }

  /// Algorithm 1. The backward filter is the same on reversed time.
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    detail::WindowFeatures features;
    if constexpr (!std::is_same_v<WindowMap, Identity>) {
      features = [this](const Problem& sample) {
        return [map = features_.fit(sample)](Input windows) { return applied(map, windows); };
      };
    }
    return detail::train_filter(learner_, features, options_, corpus, direction, monitor);
  }

 private:
  struct Alone {
    const Psim& psim;

    [[nodiscard]] auto train(const Corpus& logs, Index forecast, const Monitor& monitor) const {
      const Corpus corpus = detail::with_labelled_ends(logs);
      auto [filter, losses] = psim.train(corpus, Direction::forward, monitor.part(0, 0.9));
      detail::MessagePassing<Result, detail::NoFilter> filters{std::move(filter), {corpus.input_size()}};
      auto heads = detail::train_causal_heads(corpus, filters, psim.learner_, forecast + 1,
                                              psim.options_.max_examples);
      return detail::TrainedEstimator<detail::PlainSmoother<Result, detail::NoFilter, Predictor>>{
          {Identity(corpus.input_size()), std::move(filters), heads.front(), heads}, {std::move(losses)}};
    }
  };

  StepLearner learner_;
  WindowMap features_;
  PsimOptions options_;
};

}  // namespace predstate
