#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "predstate/automatic/contest.hpp"
#include "predstate/filters/kalman/kalman.hpp"

namespace predstate::detail {

/// It needs whole states to regress on. Many channels that are always there are hardly independent sensors.
inline double kalman_work(const Contest& contest) {
  const Corpus& corpus = contest.corpus();
  const Encoding& encoding = corpus.encoding();
  const bool is_an_attitude =
      encoding.labels.units().size() == 1 && encoding.labels.label_rows() <= quaternion_rows;
  const bool applies = contest.can_compare() && kalman::can_train(corpus) && !corpus.has_labels_apart() &&
                       !is_an_attitude && !encoding.inputs.channels.empty() &&
                       std::ranges::count(encoding.inputs.channels, false, &Channel::flagged) <= 32;
  return applies ? 0.1 : 0;
}

template <class = void>
void train_kalman_rung(Contest& contest, const Monitor& monitor) {
  // Tuning seldom makes up for a larger factor in the squared error.
  constexpr double within_reach = 1.5;
  const Effort effort = contest.effort();
  const KalmanOptions options{.effort = effort == Effort::quick    ? 0.25
                                        : effort == Effort::normal ? 1.0
                                                                   : 3.0};
  if (auto trained =
          kalman::train_kalman(contest.corpus(), options, Direction::forward, monitor,
                               contest.has_one_rung() ? HUGE_VAL : within_reach * contest.least_loss())) {
    contest.enter(
        {.name = "kalman", .rounds = {trained->losses}, .structure = trained->structure},
        {contest.add({rung_of(kalman::KalmanSmoother(std::move(trained->filter), contest.forecast() + 1))})});
  }
}
PREDSTATE_PRECOMPILED(train_kalman_rung);

}  // namespace predstate::detail
