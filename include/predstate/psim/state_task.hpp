#pragma once

#include <functional>
#include <utility>

#include "predstate/detail/deferred.hpp"
#include "predstate/psim/first_guess.hpp"
#include "predstate/psim/psim_options.hpp"

namespace predstate::detail {

/// Fits a feature map to a sample of windows. Empty for the identity.
using WindowFeatures = std::function<std::function<Matrix(Input)>(const Problem&)>;

/// What the states of a filter are to predict.
struct StateTask {
  Window window;
  StateTargets targets{};
  Layout layout{};
  /// The least and the greatest value that each row of a state may take.
  Matrix bounds{};
  Affine start{};
  /// Whether no labelled step follows another step, as in sequences of length 1. A state can then only hold
  /// what the last step tells of its own label.
  bool is_static = false;
};

/// Fits the window's feature map, and finds the range of its features.
///
/// A feature of a window that lacks a label is unknown. Where labels are seldom logged together all would be,
/// so the map then sees a missing label as its mean. That only shapes the state: no head is taught such a
/// label.
template <PREDSTATE_DEFERRED>
void fit_window_features(const Corpus& corpus, const WindowFeatures& fit_features, StateTask& task) {
  const auto windows = [window = task.window](const Batch& batch, Index ahead, Known needed) {
    Rows rows = window.of(batch, ahead);
    rows.inputs = rows.targets.array().isNaN().select(0, rows.targets);
    for (Index t = 0; t < rows.targets.cols(); ++t) {
      rows.targets.col(t).setConstant(has_targets(rows.targets, t, needed) ? 0 : missing);
    }
    rows.targets += rows.inputs;
    return rows;
  };
  const Known needed =
      corpus.has_labels_apart() || (!fit_features && !corpus.has_every_label()) ? Known::any : Known::all;
  const Problem sample = gather_problem(
      corpus, [&](const Batch& batch) { return windows(batch, 1, needed); },
      corpus.layout(0, task.window.labels), 4096);
  sample.validate();
  Matrix features = sample.training.inputs;
  task.targets = [window = task.window](const Batch& batch, Index ahead) { return window.of(batch, ahead); };
  if (fit_features) {
    const auto map = fit_features(sample);
    features = map(features);
    task.targets = [=](const Batch& batch, Index ahead) {
      Rows rows = windows(batch, ahead, needed);
      rows.targets = Matrix(map(rows.inputs).rowwise() + 0 * rows.targets.row(0));
      return rows;
    };
  }
  const Index tag_rows = sample.layout.tag_rows();
  const bool keeps_tags =
      features.rows() >= tag_rows && features.topRows(tag_rows) == sample.training.inputs.topRows(tag_rows);
  task.layout = corpus.layout(features.rows(), keeps_tags ? task.window.labels : 0);
  const Vector least = features.rowwise().minCoeff();
  const Vector greatest = features.rowwise().maxCoeff();
  task.bounds = side_by_side({least - (greatest - least) / 4, greatest + (greatest - least) / 4});
}

template <class = void>
StateTask state_task(const Corpus& corpus, Direction direction, const PsimOptions& options,
                     const WindowFeatures& fit_features) {
  const bool improved = options.form == Form::improved;
  StateTask task{longest_usable(corpus,
                                {.direction = direction,
                                 .labels = options.horizon + 1,
                                 .observations = options.predicts_observations ? options.horizon : 0,
                                 .channels = corpus.encoding().inputs.channel_count(),
                                 .overlap = !improved && direction == Direction::backward ? 1 : 0,
                                 .padded = options.pads_windows},
                                fit_features && !corpus.has_labels_apart())};
  if (task.window.labels == 0) {
    task = {.window = {direction, 1, 0, 0, 1}, .is_static = true};
  }
  fit_window_features(corpus, fit_features, task);
  task.start = fit_start(corpus, task.window, task.targets, improved);
  return task;
}
PREDSTATE_PRECOMPILED(state_task);

}  // namespace predstate::detail
