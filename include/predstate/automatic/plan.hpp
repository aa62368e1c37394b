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
  Index gated_members = 1;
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
  plan.linear = {.horizon = std::clamp<Index>(24 / (inputs + targets), 0, 3), .rounds = 3};
  plan.linear_steps = inputs > 64 ? 8192 : corpus.steps();
  plan.nonlinear = {.horizon = inputs + targets <= 6 ? 1 : 0, .rounds = 4};
  plan.nonlinear_steps = 50'000;
  plan.products = 128;
  plan.tries_bilinear = inputs <= 64;

  GatedOptions& gated = plan.gated;
  gated.schedule.updates = static_cast<Index>(800 * work);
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
  }
  plan.tree_examples = 20'000;
  plan.tries_trees = inputs <= 96;
  return plan;
}

}  // namespace predstate::detail
