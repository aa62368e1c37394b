#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/psim/psim.hpp"
#include "predstate/smach/gated_options.hpp"

namespace predstate::detail {

/// The settings of every rung. They follow by rule from the sizes of the data and from the effort.
struct Plan {
  PsimOptions linear{};
  Index linear_steps = 0;
  PsimOptions nonlinear{};
  Index nonlinear_steps = 0;
  Index products = 0;
  bool tries_bilinear = false;
  GatedOptions gated{};
  GatedOptions correcting{};
  Index gated_members = 3;
  Index gated_updates = 1100;
  double long_gain = 0.92, long_wd = 1;
  int inn = 1;
  double ensemble_gap = 3, polish_gap = 1.2, polish_share = 0.15, polish_rate = 0.3, row_threshold = 10;
  History history;
  /// The gated rung corrects the linear one if that leaves less than this share of the variance.
  double stacking_threshold = 0.1;
  BoostedTreesOptions trees{};
  Index tree_examples = 0;
  bool tries_trees = false;
};

inline Plan plan_for(const Corpus& corpus, Effort effort) {
  const bool has_tags = corpus.encoding().labels.has_tags();
  const Index inputs = corpus.input_size();
  const Index targets = corpus.target_size();
  const double work = effort == Effort::quick ? 0.25 : effort == Effort::normal ? 1 : 4;
  const double mean_length =
      static_cast<double>(corpus.steps()) / static_cast<double>(corpus.segments().size());
  Plan plan;
  plan.linear = {.horizon = std::min<Index>({24 / (inputs + targets), corpus.labelled_steps() / 64, 3}),
                 .rounds = 3};
  plan.linear_steps = inputs > 64 ? 8192 : corpus.steps();
  plan.nonlinear = {.horizon = inputs + targets <= 6 ? 1 : 0, .rounds = 4};
  plan.nonlinear_steps = 50'000;
  plan.products = 128;
  plan.tries_bilinear = inputs <= 64;

  GatedOptions& gated = plan.gated;
  gated.schedule.updates = static_cast<Index>(450 * work);
  gated.crops = 32;
  gated.crop_length = 64;
  gated.doublings = 4;
  gated.products = 32;
  plan.stacking_threshold = 0.01;
  plan.history = history_for(inputs);
  if (inputs >= 24) {
    gated.encoder_units = 64;
    gated.keep_inputs = false;
  }
  if (has_tags) {
    gated.predicted_leads = {0, 1, 2};
  }
  if (inputs > 96) {
    gated.units = 96;
    gated.products = 0;
    gated.encoder_units = 192;
    gated.keep_inputs = false;
    gated.backward_reads_forward = false;
    gated.combiner_units = {128};
    gated.dropout = gated.input_dropout = 0.25;
    gated.predictive_weight = 1;
    gated.schedule = {.updates = static_cast<Index>(600 * work), .rate = 0.005, .weight_decay = 0.1};
  }
  if (mean_length < 32) {
    gated.crops = 64;
    gated.crop_length = 32;
    gated.doublings = 0;
    gated.memory = 8;
  }
  plan.tree_examples = 20'000;
  plan.tries_trees = inputs <= 96;
  return plan;
}

}  // namespace predstate::detail
