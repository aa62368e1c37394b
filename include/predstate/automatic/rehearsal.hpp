#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/automatic/contest.hpp"
#include "predstate/train/folds.hpp"

// Held-out blocks flatter a rung that learns to tell the recordings apart, by a factor of ten on activity
// data. Quick fits that never see some recordings show which rung carries over to a new one.

namespace predstate::detail {

using RungTrainer = std::function<void(Contest&, const Monitor&)>;

/// For a contest on the side, which judges as this one does.
inline FitOptions rehearsal_options(const Contest& contest) {
  return {.effort = Effort::quick, .class_weights = contest.class_weights()};
}

/// The summed squared error on one fold, of a rung that has learned from the others. Nothing if the fold or
/// the others are about empty.
template <class = void>
std::optional<double> loss_on_fold(const Contest& contest, const Folds& folds, Index fold,
                                   const RungTrainer& train, const Monitor& monitor) {
  // The first bounds the time, and the second is enough to tell a tenth of the loss.
  constexpr Index most_training_steps = 131'072;
  constexpr Index most_scored_steps = 32'768;
  constexpr Index fewest_examples = 64;
  const auto part = [&](bool inside) {
    return contest.corpus().where([&](const Segment& s) { return (folds.of_middle(s) == fold) == inside; });
  };
  const Corpus unseen = part(true).holding_nothing_out().sample(most_scored_steps);
  const Corpus seen = part(false).sample(most_training_steps);
  if (unseen.steps() == 0 || seen.steps() == 0) {
    return std::nullopt;
  }
  const FitOptions options = rehearsal_options(contest);
  Contest rehearsal(seen, options, 0, nullptr);
  if (rehearsal.examples(4 * fewest_examples).training.size() < fewest_examples) {
    return std::nullopt;
  }
  train(rehearsal, monitor);
  const auto best = std::ranges::min_element(rehearsal.candidates(), {}, &Candidate::loss);
  const Ladder ladder(rehearsal.sum_of(best->terms));
  const Errors errors =
      errors_of(ladder, unseen.in_context(ladder.memory()), Pass::smoothed, contest.tag_weights());
  return errors.loss() * static_cast<double>(errors.values.cols());
}

/// Whether a rung is clearly better than each of its rivals on recordings that they have not seen.
template <class = void>
bool leads_on_new_recordings(const Contest& contest, const Folds& folds, const RungTrainer& own,
                             const std::vector<RungTrainer>& rivals, const Monitor& monitor) {
  // Factors on the squared error: what a full fit may gain on a quick one, and what no further fold is likely
  // to overturn.
  constexpr double clear_lead = 1.25;
  constexpr double beyond_doubt = 1.6;
  std::vector<std::optional<double>> own_losses;
  for (Index i = 0; i < std::ssize(rivals); ++i) {
    double ours = 0;
    double theirs = 0;
    for (Index fold = 0;
         fold < Folds::count && std::max(ours, theirs) <= beyond_doubt * std::min(ours, theirs); ++fold) {
      const Monitor share = monitor.share(i, std::ssize(rivals)).share(fold, Folds::count);
      if (fold == std::ssize(own_losses)) {
        own_losses.push_back(loss_on_fold(contest, folds, fold, own, share));
      }
      if (const std::optional<double> loss = own_losses[fold]; loss && !monitor.stopped()) {
        ours += *loss;
        theirs += loss_on_fold(contest, folds, fold, rivals[i], share).value_or(0);
      }
    }
    if (monitor.stopped() || !(theirs > clear_lead * ours)) {
      return false;
    }
  }
  return true;
}

}  // namespace predstate::detail
