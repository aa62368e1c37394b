#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/rungs/sizes.hpp"
#include "predstate/filters/gated/gated_options.hpp"
#include "predstate/train/corpus.hpp"

// The settings of the gated rung follow by rule from the sizes of the data and from the effort.

namespace predstate::detail {

struct GatedPlan {
  GatedOptions network{};
  /// After the pilot run: this many more updates, or an ensemble of this many networks.
  Index further_updates = 1100;
  Index members = 3;

  /// The updates of a last course on all steps, as a share of the earlier ones.
  double last_course = 0.15;
};

/// A tag is a discrete choice from a pattern, not a smooth function of the state.
inline void suit_tags(GatedPlan& plan) {
  GatedOptions& network = plan.network;
  network.products = 16;
  network.encoder_units = 32;
  network.backward_reads_forward = false;
  network.schedule.updates = 500;
  network.predicted_leads = {0, 1, 2};
  // Rare flags and bursts are huge once standardised, and a tag seldom depends on just how huge.
  network.input_knee = 1;
  // A tag says little of the state, so the state must also predict the observations.
  network.observation_weight = 0.5;
}

/// Long recordings are few, and differ in ways that have nothing to do with their tags.
inline void suit_tagged_recordings(GatedOptions& network) {
  // Which tag may follow which shows only over long stretches.
  network.crops /= 2;
  network.crop_length *= 2;
  // Such crops hold few runs of each tag, and the ensemble or the longer course gains more than the pilot.
  network.schedule.updates = 400;
  // A new recording often lies further out than any of a few.
  network.random_offsets = 2;
}

/// With more inputs than a state has units, the cells read a layer that sums them up.
inline void suit_many_inputs(GatedOptions& network) {
  network.encoder_units = 64;
  network.keep_inputs = false;
}

/// Sequences that are shorter than a crop are taken whole, and more of them.
inline void suit_short_sequences(GatedOptions& network) {
  network.crops = 64;
  network.crop_length = 32;
  network.doublings = 0;
  network.restarted_share = 0;
}

/// Images and the like need one large network, with dropout against their redundancy.
inline void suit_wide_inputs(GatedPlan& plan) {
  GatedOptions& network = plan.network;
  network.units = 96;
  network.products = 0;
  network.encoder_units = 144;
  network.backward_reads_forward = false;
  network.combiner_units = {96};
  network.dropout = 0.12;
  network.input_dropout = 0.3;
  network.predictive_weight = 3;
  network.observation_weight = 0;
  network.schedule = {.updates = 550, .rate = 0.012, .weight_decay = 0.1};
  network.crops = network.doublings == 0 ? network.crops : 8;
  plan.members = 1;
  plan.further_updates = 0;
}

/// Little data is learned sooner, and much data rewards more updates.
inline void scale_to_data(GatedPlan& plan, double labelled_steps) {
  constexpr double little = 4000;
  constexpr double much = 100'000;
  const double share = std::clamp(std::sqrt(labelled_steps / little), 0.2, 1.0);
  const double growth = std::clamp(std::sqrt(labelled_steps / much), 1.0, 6.0);
  plan.network.schedule.updates = scaled(plan.network.schedule.updates, share * std::sqrt(growth));
  plan.further_updates = scaled(plan.further_updates, share * growth);
}

inline void scale_to_effort(GatedPlan& plan, Effort effort) {
  GatedOptions& network = plan.network;
  if (effort == Effort::quick) {
    network.schedule.updates = scaled(network.schedule.updates, 0.5);
    plan.further_updates = 0;
    plan.members = 1;
    plan.last_course = 0;
  } else if (effort == Effort::thorough) {
    network.units += network.units / 2;
    network.schedule.updates *= 2;
    plan.further_updates *= 4;
    plan.members += 2;
  }
}

/// A network that `corrects` the linear rung reads innovations too, and needs a layer that combines them.
inline GatedPlan plan_gated(const Corpus& corpus, Effort effort, bool corrects) {
  constexpr Index short_sequence = 32;
  const Index inputs = corpus.input_size();
  const Index mean_length = corpus.steps() / std::ssize(corpus.segments());
  const bool has_tags = corpus.encoding().labels.has_tags();
  GatedPlan plan;
  if (has_tags) {
    suit_tags(plan);
  }
  if (inputs >= (has_tags ? 48 : 24)) {
    suit_many_inputs(plan.network);
  }
  if (mean_length < short_sequence) {
    suit_short_sequences(plan.network);
  }
  if (inputs > wide_inputs) {
    suit_wide_inputs(plan);
  }
  if (corrects) {
    plan.network.encoder_units = std::max<Index>(plan.network.encoder_units, 32);
  } else if (has_long_sequences(corpus)) {
    // On long sequences crops end anywhere by themselves, and restarts would only cost accuracy.
    plan.network.restarted_share = 0;
    if (has_tags && inputs <= wide_inputs) {
      suit_tagged_recordings(plan.network);
    }
  }
  scale_to_data(plan, static_cast<double>(corpus.labelled_steps()));
  scale_to_effort(plan, effort);
  return plan;
}

}  // namespace predstate::detail
