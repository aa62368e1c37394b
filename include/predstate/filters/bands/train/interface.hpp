#pragma once

#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/filters/bands/band_smoother.hpp"
#include "predstate/train/corpus.hpp"
#include "predstate/train/folds.hpp"

// All that a caller of the bands' training sees when it links `predstate::compiled`.

namespace predstate::detail {

/// All the settings that are chosen on held-out recordings.
struct BandPlan {
  BandOptions bands{};
  /// On the linear head's weights, relative to the features' mean variance.
  double penalty = 0.005;
  /// How far the estimate moves from the linear head's to that with trees.
  double tree_share = 0;
  /// Whether each recording has a bias of its own while a softmax learns, for how common its tags are.
  bool recording_biases = false;

  friend bool operator==(const BandPlan&, const BandPlan&) = default;
};

struct BandTask {
  Index leads = 1;
  /// One for each tag, or none.
  std::vector<double> tag_weights{};
  /// Scales the numbers of examples.
  double effort = 1;
};

struct ChosenBands {
  BandPlan plan;
  /// The squared error on held-out recordings after each improvement.
  std::vector<double> losses{};
  /// What was held out in turn.
  Folds folds{};
};

/// Suits the time for which labels last.
template <class = void>
BandPlan guess_band_plan(const Corpus& corpus);
PREDSTATE_PRECOMPILED(guess_band_plan);

template <class = void>
ChosenBands choose_bands(const Corpus& corpus, const BandTask& task, const BandPlan& guess,
                         const Monitor& monitor);
PREDSTATE_PRECOMPILED(choose_bands);

template <class = void>
BandSmoother train_band_smoother(const Corpus& corpus, const BandTask& task, const BandPlan& plan);
PREDSTATE_PRECOMPILED(train_band_smoother);

template <class = void>
BandFilter train_band_filter(const Corpus& corpus, const BandOptions& options);
PREDSTATE_PRECOMPILED(train_band_filter);

}  // namespace predstate::detail
