#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/psim/psim.hpp"
#include "predstate/smach/heads.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

/// Learns a filter for either direction, as `Psim` does.
template <class T>
concept FilterLearner =
    Filter<typename T::Result> && requires(const T& learner, const Corpus& corpus, const Monitor& monitor) {
      {
        learner.train(corpus, Direction::forward, monitor)
      } -> std::same_as<TrainedFilter<typename T::Result>>;
    };

struct SmachOptions {
  /// In the improved form, and for values, the backward filter starts where the forward one ends. The paper's
  /// form holds for the whole machine if it is asked for here or by a filter.
  Form form = Form::improved;
  /// Trains the filters on every second sequence and the heads on the others, as Theorem 5.4 assumes.
  bool separate_halves = false;
  /// Without a causal head the model only smooths.
  bool causal = true;
  /// For a combiner that keeps rows.
  Index max_examples = detail::default_max_examples;
};

/// Trains a smoothing machine, Algorithm 2 of Sun et al. (2016): a filter for each direction, side by side,
/// and a combiner of their states.
template <FilterLearner ForwardLearner, FilterLearner BackwardLearner, Learner HeadLearner>
class Smach {
 public:
  using Result = detail::PlainSmoother<typename ForwardLearner::Result, typename BackwardLearner::Result,
                                       detail::Learned<HeadLearner>>;
  /// What `fit` returns and `load` takes.
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, Result>;

  Smach(ForwardLearner forward, BackwardLearner backward, HeadLearner combiner, SmachOptions options = {})
      : forward_(std::move(forward)),
        backward_(std::move(backward)),
        combiner_(std::move(combiner)),
        options_(options) {
    if (options.form == Form::paper || asks_for_paper(forward_) || asks_for_paper(backward_)) {
      options_.form = Form::paper;
      use_paper_form(forward_);
      use_paper_form(backward_);
    }
  }

  Smach(const ForwardLearner& both, HeadLearner combiner, SmachOptions options = {})
      : Smach(both, both, std::move(combiner), options) {}

  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(*this, "smach", logs, options);
  }

  [[nodiscard]] detail::TrainedEstimator<Result> train(const Corpus& logs, Index forecast = 0,
                                                       const Monitor& monitor = {}) const {
    const Corpus corpus = detail::with_labelled_ends(logs);
    const Corpus for_filters = half(corpus, 0);
    std::optional<TrainedFilter<typename ForwardLearner::Result>> forward;
    std::optional<TrainedFilter<typename BackwardLearner::Result>> backward;
    corpus.executor().both(
        [&] { forward = forward_.train(for_filters, Direction::forward, monitor.part(0, 0.4)); },
        [&] { backward = backward_.train(for_filters, Direction::backward, monitor.part(0.4, 0.8)); });
    typename Result::Filters filters{std::move(forward->filter), std::move(backward->filter), timing};
    if (options_.form == Form::improved && timing == detail::Timing::before &&
        !corpus.encoding().labels.has_tags()) {
      filters.handover = learn_handover(for_filters, filters);
    }
    const Index memory = filters.memory();
    const Corpus for_heads = half(corpus, 1);
    return {detail::train_heads(
                memory > 0 ? for_heads.sample(most_steps_in_context).in_context(memory) : for_heads,
                std::move(filters), combiner_, options_.causal ? forecast + 1 : 0, options_.max_examples),
            {std::move(forward->losses), std::move(backward->losses)}};
  }

 private:
  /// A filter whose `estimates_own_step` is true is read after each observation, and not before it.
  static constexpr detail::Timing timing = requires {
    requires ForwardLearner::Result::estimates_own_step;
  } ? detail::Timing::after : detail::Timing::before;
  static constexpr Index most_steps_in_context = 131'072;

  static bool asks_for_paper(const auto& learner) {
    if constexpr (requires { learner.options().form; }) {
      return learner.options().form == Form::paper;
    }
    return false;
  }

  static void use_paper_form(auto& learner) {
    if constexpr (requires { learner.set_form(Form::paper); }) {
      learner.set_form(Form::paper);
    }
  }

  [[nodiscard]] Corpus half(const Corpus& corpus, Index which) const {
    if (!options_.separate_halves) {
      return corpus;
    }
    std::map<Index, Index> places;
    for (const detail::Segment& segment : corpus.segments()) {
      places.try_emplace(segment.sequence, places.size());
    }
    require(places.size() >= 2, "separate halves need at least two sequences");
    return corpus.where(
        [&](const detail::Segment& segment) { return places.at(segment.sequence) % 2 == which; });
  }

  static Affine learn_handover(const Corpus& corpus, const typename Result::Filters& filters) {
    const detail::Lesson lesson = [&](const Batch& batch) {
      const Matrix tape = detail::tape_of(filters, batch, Pass::smoothed);
      detail::Rows rows{tape.topRows(filters.causal_rows()), tape.bottomRows(filters.backward.state_size()),
                        batch.held_out};
      // Near the end the backward states still show their own start.
      constexpr Index longest_start = 32;
      keep_steps(batch.packing, Direction::backward, rows,
                 [](Index t, Index length) { return t >= std::min(length / 4, Index{longest_start}); });
      return rows;
    };
    return detail::learn_linear(corpus, lesson);
  }

  ForwardLearner forward_;
  BackwardLearner backward_;
  HeadLearner combiner_;
  SmachOptions options_;
};

template <FilterLearner Both, Learner HeadLearner>
Smach(Both, HeadLearner, SmachOptions = {}) -> Smach<Both, Both, HeadLearner>;

}  // namespace predstate
