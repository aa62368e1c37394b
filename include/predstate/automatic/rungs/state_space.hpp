#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "predstate/automatic/contest.hpp"
#include "predstate/filters/state_space/state_space.hpp"

namespace predstate::detail {

/// A few states and units can stand for a system of a few sensors that are always there.
inline double state_space_work(const Contest& contest) {
  constexpr Index most_readings = 16;
  constexpr Index most_targets = 6;
  const Corpus& corpus = contest.corpus();
  const InputEncoder& encoder = corpus.encoding().inputs;
  const bool applies = contest.can_compare() && !corpus.encoding().labels.has_tags() &&
                       encoder.size() - encoder.start_rows <= most_readings &&
                       corpus.target_size() <= most_targets &&
                       std::ranges::none_of(encoder.channels, &Channel::comes_and_goes);
  return applies ? 0.15 : 0;
}

/// Whether later readings have been seen to help, and the forward filter is good enough to be worth a second.
inline bool needs_backward_filter(const Contest& contest) {
  // Shares of a squared error.
  constexpr double helps = 0.7;
  constexpr double leads = 0.5;
  const Candidate& own = contest.candidates().back();
  const auto others = std::span(contest.candidates()).first(contest.candidates().size() - 1);
  return std::ranges::any_of(
             others, [](const Candidate& other) { return other.loss() < helps * other.causal.loss(); }) &&
         std::ranges::all_of(
             others, [&](const Candidate& other) { return own.causal.loss() < leads * other.causal.loss(); });
}

template <class = void>
void train_state_space_rung(Contest& contest, const Monitor& monitor) {
  const Corpus& corpus = contest.corpus();
  const Effort effort = contest.effort();
  const StateSpaceOptions options{.effort = effort == Effort::quick    ? 0.25
                                            : effort == Effort::normal ? 1.0
                                                                       : 3.0};
  const TrainedStateSpace forward =
      train_state_space(corpus, options, Direction::forward, monitor.part(0, 0.7));
  const DrivenSmoother driven = driven_smoother(corpus, forward.filter, contest.forecast() + 1);
  RungSummary summary{.name = "state-space", .rounds = {forward.losses}, .structure = forward.structure};
  std::vector<Index> integrated;
  for (Index row = 0; row < corpus.target_size(); ++row) {
    if (forward.filter.integrates(row)) {
      integrated.push_back(row);
    }
  }
  contest.enter(summary, {contest.add({rung_of(driven, "state-space")})},
                corpus.encoding().inputs.start_rows > 0 ? integrated : std::vector<Index>());
  if (integrated.empty() && !monitor.stopped() &&
      (contest.has_one_rung() || needs_backward_filter(contest))) {
    TrainedStateSpace backward =
        train_state_space(corpus, options, Direction::backward, monitor.part(0.7, 1));
    summary.name = "state-space, two-way";
    summary.rounds.push_back(std::move(backward.losses));
    contest.enter(summary, {contest.add({rung_of(two_way_smoother(corpus, driven, std::move(backward.filter)),
                                                 "two-way state-space")})});
  }
}
PREDSTATE_PRECOMPILED(train_state_space_rung);

}  // namespace predstate::detail
