#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "predstate/automatic/contest.hpp"
#include "predstate/features/bilinear.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/features/sketch.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/smach/smach.hpp"

// The rungs that are smoothing machines with ridge regression: linear, bilinear and kernel.

namespace predstate::detail {

/// The rows of a step's inputs and targets, by which a window grows with each step of the horizon.
inline Index step_width(const Contest& contest) {
  return contest.corpus().input_size() + contest.corpus().target_size();
}

/// Each step of the horizon needs examples of its own.
inline Index longest_horizon(const Corpus& corpus) {
  constexpr Index examples_per_step = 64;
  return corpus.labelled_steps() / examples_per_step;
}

/// With nothing held out to choose the penalty by, the few steps are taken to be far from independent.
inline Ridge ridge_for(const Corpus& corpus) {
  constexpr double steps_of_prior = 5;
  return corpus.held_out_steps() > 0
             ? Ridge()
             : Ridge({.penalty = steps_of_prior / static_cast<double>(corpus.labelled_steps())});
}

template <FilterLearner Filters, Learner Heads>
void enter_smach(Contest& contest, std::string_view kind, const Filters& filters, const Heads& heads,
                 Index steps, const Monitor& monitor) {
  const Corpus& all = contest.corpus();
  auto trained = Smach{filters, heads}.train(
      (contest.has_one_rung() ? all : all.sample(steps)).with_enough_starts(), contest.forecast(), monitor);
  contest.enter({.name = std::string(kind), .rounds = std::move(trained.rounds)},
                {contest.add({rung_of(std::move(trained.estimator), kind)})});
}

/// It reads every step, so on huge logs it is most of the work.
inline double linear_work(const Contest& contest) {
  return 0.02 + static_cast<double>(contest.corpus().steps()) / 5e6;
}

template <class = void>
void train_linear(Contest& contest, const Monitor& monitor) {
  // A state of this many rows is cheap.
  constexpr Index state_rows = 72;

  // Few sensors need several steps to show a system's whole state.
  constexpr Index few_rows = 8;
  // The cost of a step grows with the square of its width, so wide logs are sampled to this many products.
  constexpr Index always_whole = 32;
  constexpr Index products = 50'000'000;
  // Solving costs the cube of the state, so more targets than this are sketched.
  constexpr Index most_targets = 128;

  const Corpus& corpus = contest.corpus();
  const Index width = step_width(contest);
  const PsimOptions options{
      .horizon = std::min<Index>({state_rows / width, width <= few_rows ? 3 : 1, longest_horizon(corpus)}),
      .rounds = contest.has_one_rung() ? 6 : 2};
  const Index steps =
      width <= always_whole
          ? corpus.steps()
          : (contest.effort() == Effort::thorough ? 4 : 1) * products / (width * width) + 4096;
  const Ridge ridge = ridge_for(corpus);
  if (corpus.target_size() > most_targets) {
    enter_smach(contest, "linear", Psim{ridge, Sketch(), options}, ridge, steps, monitor);
  } else {
    enter_smach(contest, "linear", Psim{ridge, Identity(), options}, ridge, steps, monitor);
  }
}
PREDSTATE_PRECOMPILED(train_linear);

/// As many features as there are examples to fit their weights, up to `most`.
inline Index features_for(const Corpus& corpus, Index most) {
  constexpr Index examples_per_feature = 16;
  return std::clamp<Index>(corpus.labelled_steps() / examples_per_feature, 1, most);
}

/// Hundreds of features make each step costly, so the window is short and the steps are sampled.
template <FeatureMap Map>
void enter_mapped(Contest& contest, std::string_view kind, const Map& map, const Monitor& monitor) {
  constexpr Index few_rows = 6;
  const Mapped learner{map, ridge_for(contest.corpus())};
  const PsimOptions options{
      .horizon = std::min<Index>(step_width(contest) <= few_rows ? 1 : 0, longest_horizon(contest.corpus())),
      .rounds = contest.has_one_rung() ? 6 : 3};
  enter_smach(contest, kind, Psim{learner, Identity(), options}, learner,
              contest.effort() == Effort::thorough ? 100'000 : 16'000, monitor);
}

/// A few products cannot stand for those of wide inputs.
inline double bilinear_work(const Contest& contest) {
  constexpr Index widest = 64;
  return contest.can_compare() && step_width(contest) <= widest && contest.effort() != Effort::quick ? 0.03
                                                                                                     : 0;
}

template <class = void>
void train_bilinear(Contest& contest, const Monitor& monitor) {
  const Index affordable = contest.has_one_rung() || contest.effort() == Effort::thorough ? 512 : 96;
  enter_mapped(contest, "bilinear", Bilinear{features_for(contest.corpus(), affordable)}, monitor);
}
PREDSTATE_PRECOMPILED(train_bilinear);

template <class = void>
void train_kernel(Contest& contest, const Monitor& monitor) {
  enter_mapped(contest, "kernel", RandomFourier{.count = features_for(contest.corpus(), 512)}, monitor);
}
PREDSTATE_PRECOMPILED(train_kernel);

}  // namespace predstate::detail
