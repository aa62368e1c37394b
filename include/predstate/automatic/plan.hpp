#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/filters/gated/gated_options.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/psim/psim.hpp"

// The settings of every rung. They follow by rule from the sizes of the data and from the effort.

namespace predstate::detail {

struct ClosedFormPlan {
  PsimOptions filters;
  /// It learns from a sample of this many steps.
  Index steps;
};

struct TreePlan {
  const char* name;
  History history;
  BoostedTreesOptions options;
  Index examples = 0;
};

struct GatedPlan {
  /// For a network that works alone, and for one that corrects the linear rung.
  GatedOptions direct{};
  GatedOptions correcting{};
  /// After the pilot run: this many more updates, or an ensemble of this many networks.
  Index further_updates = 0;
  Index members = 1;
  /// The updates of a last course on all steps, as a share of the earlier ones.
  double polish = 0;
};

struct Plan {
  ClosedFormPlan linear;
  ClosedFormPlan nonlinear;
  Index products = 0;
  RidgeOptions ridge{};
  std::vector<TreePlan> trees{};
  GatedPlan gated{};
  /// Which rungs `Method::automatic` tries beside the linear one.
  bool tries_bilinear = false;
  bool tries_trees = false;
  bool tries_spectral = false;
  bool tries_gated = false;
};

/// Inputs this wide, such as images, are mostly redundant, and need an encoder and dropout.
inline constexpr Index wide_inputs = 96;

/// With more targets the linear rung's state is a sketch of them, since its cost is cubic in the state.
inline constexpr Index largest_window = 128;

inline Index scaled(Index count, double factor) {
  return std::max<Index>(1, std::lround(static_cast<double>(count) * factor));
}

inline GatedPlan plan_gated(const Corpus& corpus, Effort effort) {
  const Index inputs = corpus.input_size();
  const bool has_tags = corpus.encoding().labels.has_tags();
  const auto labelled = static_cast<double>(corpus.labelled_steps());
  GatedOptions network;
  if (has_tags) {
    network.products = 16;
    network.encoder_units = 32;
    network.backward_reads_forward = false;
    network.schedule.updates = 500;
    network.predicted_leads = {0, 1, 2};
    // Rare flags and bursts are huge once standardised, and a tag seldom depends on just how huge.
    network.input_knee = 1;
    network.observation_weight = inputs > wide_inputs ? 0 : 0.5;
  }
  if (inputs >= (has_tags ? 48 : 24)) {
    network.encoder_units = 64;
    network.keep_inputs = false;
  }
  if (corpus.steps() < 32 * std::ssize(corpus.segments())) {
    network.crops = 64;
    network.crop_length = 32;
    network.doublings = 0;
    network.restarted_share = 0;
  }
  GatedPlan plan{.further_updates = 1100, .members = 3, .polish = 0.15};
  if (inputs > wide_inputs) {
    network.units = 96;
    network.products = 0;
    network.encoder_units = 144;
    network.backward_reads_forward = false;
    network.combiner_units = {96};
    network.dropout = 0.12;
    network.input_dropout = 0.3;
    network.predictive_weight = 3;
    network.schedule = {.updates = 550, .rate = 0.012, .weight_decay = 0.1};
    network.crops = network.doublings == 0 ? network.crops : 8;
    plan.members = 1;
    plan.further_updates = 0;
  }
  // Little data is learned sooner, and much data rewards more updates.
  const double share = std::clamp(std::sqrt(labelled / 4000), 0.2, 1.0);
  const double growth = std::clamp(std::sqrt(labelled / 100'000), 1.0, 6.0);
  network.schedule.updates = scaled(network.schedule.updates, share * std::sqrt(growth));
  plan.further_updates = scaled(plan.further_updates + 1, share * growth) - 1;
  if (effort == Effort::quick) {
    network.schedule.updates = scaled(network.schedule.updates, 0.5);
    plan = {};
  } else if (effort == Effort::thorough) {
    network.units += network.units / 2;
    network.schedule.updates *= 2;
    plan.further_updates *= 4;
    plan.members += 2;
  }
  plan.direct = network;
  plan.correcting = network;
  // On long sequences crops end anywhere by themselves, and restarts would only cost accuracy.
  if (corpus.steps() > 512 * std::ssize(corpus.segments())) {
    plan.direct.restarted_share = 0;
    if (has_tags && inputs <= wide_inputs) {
      // Which tag may follow which shows only over long stretches.
      plan.direct.crops /= 2;
      plan.direct.crop_length *= 2;
    }
  }
  plan.correcting.encoder_units = std::max<Index>(network.encoder_units, 32);
  return plan;
}

/// Trees on the step alone find sharp rules; trees on moving averages find patterns of activity.
inline std::vector<TreePlan> plan_trees(const Corpus& corpus, Effort effort) {
  const Index inputs = corpus.input_size();
  const double work = effort == Effort::quick ? 0.5 : effort == Effort::normal ? 1 : 4;
  std::vector<TreePlan> plans{
      {"step trees",
       History(inputs, 0, {}),
       {.rounds = 60,
        .learning_rate = 0.3,
        .row_fraction = 1,
        .shared_trees = corpus.target_size() > 6,
        .patience = 8}},
      {"trees",
       History(inputs, 1, {1.0 / 3, 1.0 / 12, 1.0 / 64}),
       {.rounds = 120, .learning_rate = 0.12, .max_leaves = 20, .input_fraction = 0.25, .patience = 10}}};
  for (TreePlan& plan : plans) {
    plan.options.rounds = scaled(plan.options.rounds, work);
    plan.examples =
        scaled(std::clamp<Index>(3'000'000 / (inputs + 2 * plan.history.state_size()), 1000, 16'000), work);
  }
  return plans;
}

/// With nothing held out to choose by, the few steps are taken to be far from independent.
inline RidgeOptions plan_ridge(const Corpus& corpus) {
  if (corpus.held_out_steps() > 0) {
    return {};
  }
  return {.penalty = 5 / static_cast<double>(corpus.labelled_steps())};
}

inline Plan plan_for(const Corpus& corpus, const FitOptions& options) {
  const Index inputs = corpus.input_size();
  const Index width = inputs + corpus.target_size();
  // A rung that was asked for by name gets all that it can use; in the ladder it only has to show its worth.
  const bool alone = options.method != Method::automatic;
  const bool thorough = options.effort == Effort::thorough;
  const Index linear_steps =
      alone || width <= 32 ? corpus.steps() : 200'000'000 / (width * width * (thorough ? 1 : 4)) + 4096;
  Plan plan{{{.horizon = std::min<Index>({72 / width, width <= 8 ? 3 : 1, corpus.labelled_steps() / 64}),
              .rounds = alone ? 6 : 2},
             linear_steps},
            {{.horizon = width <= 6 ? 1 : 0, .rounds = alone ? 6 : 3},
             alone      ? corpus.steps()
             : thorough ? 100'000
                        : 16'000},
            alone || thorough ? 512 : 96,
            plan_ridge(corpus),
            plan_trees(corpus, options.effort),
            plan_gated(corpus, options.effort)};
  const bool enough = corpus.labelled_steps() >= 100;
  plan.tries_bilinear = enough && width <= 64 && options.effort != Effort::quick;
  plan.tries_trees = enough && inputs <= wide_inputs;
  // Its centres cover a few channels well, and its operators a few tags.
  plan.tries_spectral = corpus.encoding().labels.has_tags() && inputs <= 8 && corpus.target_size() <= 8 &&
                        corpus.labelled_steps() >= 10'000 && options.effort != Effort::quick;
  plan.tries_gated = enough;
  return plan;
}

}  // namespace predstate::detail
