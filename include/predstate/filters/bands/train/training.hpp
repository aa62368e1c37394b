#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/bands/train/search.hpp"

namespace predstate::detail {

template <class>
BandPlan guess_band_plan(const Corpus& corpus) {
  // The longest window is then as long as a label lasts.
  constexpr Index strides_per_label = band_windows.back();
  // The slowest band has a period of two main windows, and there are enough bands to tell a shape.
  constexpr Index octaves_below_stride = 3;
  constexpr Index fewest_octaves = 6;
  // The labels alone matter, and need no large sample.
  constexpr double effort = 0.2;
  const Index persistence = JoinedRecordings<>(corpus, 0, effort).label_persistence();
  const std::size_t stride = std::bit_floor(static_cast<std::size_t>(
      std::clamp<Index>(persistence / strides_per_label, 1, BandOptions::longest_stride)));
  BandPlan plan{{.stride = static_cast<Index>(stride),
                 .octaves = std::max(fewest_octaves, std::countr_zero(stride) + octaves_below_stride)}};
  plan.bands.by_channel = has_few_features(plan.bands, band_channels(corpus));
  plan.recording_biases = corpus.encoding().labels.has_tags();
  return plan;
}

template <class>
ChosenBands choose_bands(const Corpus& corpus, const BandTask& task, const BandPlan& guess,
                         const Monitor& monitor) {
  return BandSearch<>(corpus, task).run(guess, monitor);
}

template <class>
BandSmoother train_band_smoother(const Corpus& corpus, const BandTask& task, const BandPlan& plan) {
  // Neighbouring examples are so much alike that more of them add little.
  constexpr double examples = 12'000;
  const JoinedRecordings<> recordings(corpus, band_channels(corpus), task.effort);
  const BandHeadFitter<> fitter(corpus);
  BandFilter filter = fit_band_filter(recordings, plan.bands);
  // The combiner, and then the causal head of each lead.
  std::vector<BandSmoother::Heads> heads(1 + task.leads);
  fitter.executor().for_each(std::ssize(heads), [&](Index i) {
    const ExampleSteps steps = choose_steps(recordings, corpus.layout(0).classes, task.tag_weights,
                                            std::lround(task.effort * examples), std::max<Index>(i - 1, 0));
    heads[i] = fitter.fit(band_features_at(recordings, filter, steps.columns, i == 0, fitter.executor()),
                          steps, plan, [](Index /*example*/) { return true; });
    for (BandHead& head : heads[i].parts) {
      head.tag_weights = task.tag_weights;
    }
  });
  BandSmoother::Heads causal;
  for (Index i = 1; i < std::ssize(heads); ++i) {
    causal.parts.insert(causal.parts.end(), heads[i].parts.begin(), heads[i].parts.end());
  }
  return {std::move(filter), std::move(heads.front()), std::move(causal)};
}

template <class>
BandFilter train_band_filter(const Corpus& corpus, const BandOptions& options) {
  return fit_band_filter(JoinedRecordings<>(corpus, corpus.input_size()), options);
}

}  // namespace predstate::detail
