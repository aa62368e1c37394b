#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "predstate/automatic/rehearsal.hpp"
#include "predstate/automatic/rungs/gated.hpp"
#include "predstate/automatic/rungs/trees.hpp"
#include "predstate/filters/bands/train/interface.hpp"

// Band powers with regressions and trees as their heads, for labels that depend on how the inputs vibrate.

namespace predstate::detail {

inline double bands_work(const Contest& contest) {
  // Shorter or fewer sequences show no spectrum, and each target costs a regression and its trees.
  constexpr Index shortest_sequence = 128;
  constexpr Index fewest_steps = 2000;
  constexpr Index most_targets = 32;
  const Corpus& corpus = contest.corpus();
  const bool applies = contest.can_compare() && corpus.steps() >= fewest_steps &&
                       corpus.steps() >= shortest_sequence * std::ssize(corpus.segments()) &&
                       corpus.input_size() <= wide_inputs && corpus.target_size() <= most_targets;
  return applies ? 0.1 : 0;
}

inline std::string structure_of(const BandPlan& plan) {
  const BandOptions& bands = plan.bands;
  return concatenate("powers in ", bands.bands(), " bands up to a period of ", Index{2} << bands.octaves,
                     " steps, ", bands.by_channel ? "for each channel" : "pooled over the channels",
                     bands.stride > 1 ? concatenate(", decimated by ", bands.stride) : "",
                     bands.levels ? ", with levels" : "", plan.tree_share > 0 ? ", and trees" : "");
}

/// Trains one plan on little data, for a contest on the side.
template <class = void>
RungTrainer quick_bands(const BandPlan& plan, double effort) {
  return [plan, effort](Contest& contest, const Monitor& /*monitor*/) {
    const BandTask task{.tag_weights = contest.tag_weights(), .effort = effort};
    contest.enter("bands", train_band_smoother(contest.corpus(), task, plan));
  };
}

/// The first guess, if a small fit of it comes near enough to the rungs so far to be worth a search.
template <class = void>
std::optional<BandPlan> promising_bands(const Contest& contest) {
  // An average power is itself noisy, and hardly ever leaves less than this share of a value's variance.
  constexpr double precise = 0.003;
  constexpr double effort = 0.2;
  const Corpus& corpus = contest.corpus();
  const bool has_tags = corpus.encoding().labels.has_tags();
  if (!has_tags && contest.least_loss() < precise * static_cast<double>(corpus.target_size())) {
    return std::nullopt;
  }
  const BandPlan guess = guess_band_plan(corpus);
  // For tags the search gains on the guess, and other rungs lose more on a new recording. For values the
  // powers alone must lead, since a network makes better use of the levels.
  const double reach = has_tags ? 2 : 0.9;
  BandPlan screened = guess;
  screened.bands.levels = has_tags;
  const FitOptions options = rehearsal_options(contest);
  Contest screen(corpus, options, 0, nullptr);
  quick_bands(screened, effort)(screen, {});
  return screen.least_loss() < reach * contest.least_loss() ? std::optional(guess) : std::nullopt;
}

/// For the tags of a few recordings: whether the bands, which were entered last, beat the trees and a network
/// on recordings that are held out.
template <class = void>
bool bands_carry_over_best(const Contest& contest, const ChosenBands& chosen, double least_other_loss,
                           const Monitor& monitor) {
  // Factors on the squared error on the held-out blocks, which flatter the trees more than the bands.
  constexpr double hopeless = 1.5;
  constexpr double clear_lead = 1.2;
  constexpr double effort = 0.5;
  const double loss = contest.candidates().back().loss();
  if (contest.has_one_rung() || contest.earlier() != nullptr || !contest.corpus().has_few_sequences() ||
      !contest.corpus().encoding().labels.has_tags() || loss > hopeless * least_other_loss) {
    return false;
  }
  std::vector<RungTrainer> rivals{train_networks<>};
  if (clear_lead * loss > least_other_loss) {
    rivals.insert(rivals.begin(), train_trees<>);
  }
  return leads_on_new_recordings(contest, chosen.folds, quick_bands(chosen.plan, effort), rivals, monitor);
}

template <class = void>
void train_bands(Contest& contest, const Monitor& monitor) {
  const std::optional<BandPlan> guess =
      contest.has_one_rung() ? guess_band_plan(contest.corpus()) : promising_bands(contest);
  if (!guess) {
    return;
  }
  const BandTask task{.leads = contest.forecast() + 1,
                      .tag_weights = contest.tag_weights(),
                      .effort = contest.effort() == Effort::quick    ? 0.5
                                : contest.effort() == Effort::normal ? 1
                                                                     : 3};
  const ChosenBands chosen = choose_bands(contest.corpus(), task, *guess, monitor.part(0, 0.4));
  const auto trained = [task, plan = chosen.plan](const Corpus& steps) {
    return rung_of(train_band_smoother(steps, task, plan));
  };
  const auto finish = [trained](const Rung& /*earlier*/, const Corpus& all, const Monitor& /*monitor*/) {
    return trained(all);
  };
  const double least_other_loss = contest.least_loss();
  contest.enter({.name = "bands", .rounds = {chosen.losses}, .structure = structure_of(chosen.plan)},
                {contest.add({trained(contest.corpus()), -1, finish})});
  if (!monitor.stopped() && bands_carry_over_best(contest, chosen, least_other_loss, monitor.part(0.4, 1))) {
    contest.decide_for_last();
  }
}

}  // namespace predstate::detail

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/bands/train/training.hpp"
#endif
