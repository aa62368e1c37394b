#pragma once

#include <algorithm>
#include <vector>

#include "predstate/learners/ridge.hpp"
#include "predstate/psim/window.hpp"
#include "predstate/run/history.hpp"
#include "predstate/run/roll_out.hpp"
#include "predstate/train/aggregate.hpp"

// Where DAgger begins: the start state, and the states of its first round.

namespace predstate::detail {

/// The targets of a filter's states: see `Window::of`.
using StateTargets = std::function<Rows(const Batch&, Index ahead)>;

/// Ridge regression on a lesson.
template <class = void>
Affine learn_linear(const Corpus& corpus, const Lesson& lesson) {
  return learn(Ridge(), corpus, lesson, {});
}
PREDSTATE_PRECOMPILED(learn_linear);

/// `fit_start` for the targets of one lesson, which are known together.
template <class = void>
Affine fit_start_rows(const Corpus& corpus, const Window& window, const Lesson& targets, bool regressed) {
  const Index reach = window.reach();
  const auto statistics = [&](const Corpus& part, bool held_out) {
    return leading_steps(part, window.direction, reach).sum([&](const Batch& batch) {
      Rows rows = targets(batch);
      rows.inputs = batch.inputs.topRows(regressed ? batch.inputs.rows() : 0);
      keep_steps(batch.packing, window.direction, rows, [](Index t, Index /*length*/) { return t == 0; });
      return Ridge::Solver::statistics(select_examples(rows, held_out));
    });
  };
  Random random = corpus.random(Purpose::start_state);
  const Corpus crops =
      corpus.showing(corpus.draw_crops(std::min<Index>(4096, 4 * corpus.steps()), reach, random));
  Matrix sums = statistics(corpus.sample(1'000'000), false);
  const Matrix anywhere = regressed || total_weight(sums) == 0 ? statistics(crops, false) : Matrix();
  if (total_weight(anywhere) > 0) {
    sums += anywhere * (10 * static_cast<double>(sums.rows()) / total_weight(anywhere));
  }
  if (total_weight(sums) == 0) {
    return {sums.cols() - sums.rows(), corpus.input_size()};
  }
  const Affine fitted = Ridge().solver({}).solve(sums, regressed ? statistics(crops, true) : Matrix());
  return regressed ? fitted : Affine(Matrix::Zero(fitted.output_size(), corpus.input_size()), fitted.bias());
}

/// The window's mean at the first step, or its regression on the first observation. Few sequences give few
/// first steps, so the regression also sees steps from anywhere, with a small total weight.
template <class = void>
Affine fit_start(const Corpus& corpus, const Window& window, const StateTargets& targets, bool regressed) {
  const Lesson at_start = [&](const Batch& batch) { return targets(batch, 0); };
  std::vector<Affine> parts;
  for (const RowGroup& group : rows_known_together(corpus, at_start)) {
    parts.push_back(fit_start_rows(corpus, window, group.of(at_start), regressed));
  }
  return stack_of(std::move(parts));
}
PREDSTATE_PRECOMPILED(fit_start);

/// Recent observations and moving averages, as many as make a few hundred rows.
template <class = void>
History history_for(Index channels) {
  const Index room = std::clamp<Index>(256 / channels, 1, 16);
  const Index averages = std::min<Index>(room * 2 / 3, 8);
  std::vector<double> rates;
  for (Index i = 1; i <= averages; ++i) {
    rates.push_back(std::pow(std::min(256.0, std::pow(4, averages)),
                             -static_cast<double>(i) / static_cast<double>(averages)));
  }
  return {channels, room - averages, rates};
}

/// The state before each step by two-stage regression: the window's linear prediction from the history.
template <class = void>
std::function<Matrix(const Batch&)> two_stage_states(const Corpus& corpus, Direction direction,
                                                     const StateTargets& targets, const Affine& start) {
  const History history = history_for(corpus.input_size());
  const Lesson lesson = [&](const Batch& batch) {
    Rows rows = targets(batch, 1);
    rows.inputs = rolled_out(history, {batch.packing, direction, Timing::after}, batch.inputs);
    return rows;
  };
  return [=, predictor = learn_linear(corpus, lesson)](const Batch& batch) {
    Matrix states =
        applied(predictor, rolled_out(history, {batch.packing, direction, Timing::before}, batch.inputs));
    for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
      const Index first = batch.packing.column(lane, 0, direction);
      start.apply(batch.inputs.col(first), states.col(first));
    }
    return states;
  };
}
PREDSTATE_PRECOMPILED(two_stage_states);

}  // namespace predstate::detail
