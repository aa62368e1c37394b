#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/run/sequence_model.hpp"
#include "predstate/train/fit_calibration.hpp"

namespace predstate {

/// What every trainer's `fit` takes.
struct TrainingOptions {
  CorpusOptions corpus{};
  /// How many steps ahead the model is to forecast.
  Index forecast = 0;
  /// How much a miss of each tag costs; 1 for tags that are not listed. Decisions follow the weights, and
  /// probabilities stay calibrated.
  std::map<std::string, double> class_weights{};
  ProgressCallback on_progress{};
};

namespace detail {

/// The same labels with these weights on their tags, unless none are given.
template <class = void>
LabelCoder with_class_weights(const LabelCoder& labels, const std::map<std::string, double>& given) {
  if (given.empty()) {
    return labels;
  }
  const std::vector<std::string>& names = labels.tag_names();
  std::vector<double> weights(names.size(), 1.0);
  for (const auto& [name, weight] : given) {
    const auto found = std::find(names.begin(), names.end(), name);
    require(found != names.end(), "there is a class weight for '", name, "', but no such tag");
    require(weight > 0 && std::isfinite(weight), "the class weight of '", name, "' must be positive");
    weights[found - names.begin()] = weight;
  }
  return LabelCoder({{{0}, TagCodec(names, std::move(weights))}});
}

/// Checks the options before any training time is spent.
template <class = void>
Corpus prepare(const SequenceSource& source, const TrainingOptions& options,
               const ModelFrame* earlier = nullptr) {
  require(options.forecast >= 0 && options.forecast <= max_forecast, "the forecast is ", options.forecast,
          " steps; it must be from 0 to ", max_forecast);
  Corpus corpus(source, options.corpus, earlier);
  static_cast<void>(with_class_weights(corpus.encoding().labels, options.class_weights));
  require(longest_length(corpus.segments()) > options.forecast,
          "no sequence is long enough to learn a forecast of ", options.forecast, " steps");
  return corpus;
}
PREDSTATE_PRECOMPILED(prepare);

/// Gives a model that has only its estimator the corpus's encoding, and calibrates and scores it on held-out
/// steps.
template <class = void>
void finish_frame(ModelFrame& model, const Corpus& training, std::vector<RungSummary> rungs,
                  const TrainingOptions& options) {
  const Corpus corpus = model.sizes().inputs > training.input_size() ? training.with_innovations() : training;
  const CorpusStore& store = corpus.store();
  model.encoding = corpus.encoding();
  model.encoding.labels = with_class_weights(model.encoding.labels, options.class_weights);
  const Evaluation evaluate = [&](const Batch& batch, Pass pass) { return outputs_for(model, batch, pass); };
  Summary& summary = model.summary;
  summary = {.sequences = store.source.size(),
             .steps = store.source_steps,
             .held_out_steps = corpus.held_out_steps(),
             .rungs = std::move(rungs),
             .readings_set_aside = store.readings_set_aside,
             .labels_set_aside = store.labels_set_aside};
  const Index memory = model.sizes().memory;
  const auto calibrate = [&](Pass pass, Index leads, std::vector<Confidence>& confidence, Score& score) {
    if (leads > 0) {
      confidence = fit_confidence(corpus, evaluate, pass, leads, memory);
      score = score_of(model.encoding.labels,
                       held_out_outputs(scored_steps(corpus).in_context(memory), evaluate, pass),
                       confidence.front().power);
    }
  };
  std::vector<Confidence> causal;
  Score smoothed;
  Score filtered;
  corpus.executor().both([&] { calibrate(Pass::smoothed, 1, model.confidence, smoothed); },
                         [&] { calibrate(Pass::causal, model.sizes().leads, causal, filtered); });
  model.confidence.insert(model.confidence.end(), causal.begin(), causal.end());
  summary.error = smoothed.overall;
  summary.causal_error = filtered.overall;
  summary.label_errors = smoothed.by_label;
  summary.angle_errors = smoothed.angles;
  summary.causal_angle_errors = filtered.angles;
  // A rung with all the weight is the model, whose decisions also follow the class weights.
  for (RungSummary& rung : summary.rungs) {
    rung.error = rung.weight == 1 ? summary.error : rung.error;
    rung.causal_error = rung.causal_weight == 1 ? summary.causal_error : rung.causal_error;
  }
}
PREDSTATE_PRECOMPILED(finish_frame);

/// The last step of every trainer.
template <Estimator Core>
BasicModel<Core> finish_model(const Corpus& corpus, Core core, std::vector<RungSummary> rungs,
                              const TrainingOptions& options, const Monitor& monitor) {
  ModelParts<Core> parts(std::move(core));
  finish_frame(parts, corpus, std::move(rungs), options);
  parts.summary.stopped_early = monitor.stopped();
  static_cast<void>(monitor.report(1));
  return BasicModel<Core>(std::move(parts));
}

template <Estimator Core>
struct TrainedEstimator {
  Core estimator;
  /// See `RungSummary`.
  std::vector<std::vector<double>> rounds{};
  std::string structure{};
};

/// A whole fit by a trainer that has `train(corpus, forecast, monitor)`.
template <LabelPolicy Policy, class Trainer>
auto fit_with(const Trainer& trainer, std::string_view name, const Source<Policy>& logs,
              const TrainingOptions& options) {
  const Corpus corpus = prepare(logs, options);
  const Monitor monitor = Monitor(options.on_progress, corpus.executor()).part(name, 0, 1);
  auto trained = trainer.train(corpus, options.forecast, monitor.part(0, 0.95));
  RungSummary summary{.name = std::string(name), .rounds = std::move(trained.rounds)};
  if constexpr (requires { trained.structure; }) {
    summary.structure = std::move(trained.structure);
  }
  return SequenceModel<Policy, decltype(trained.estimator)>(
      finish_model(corpus, std::move(trained.estimator), {std::move(summary)}, options, monitor));
}

}  // namespace detail

}  // namespace predstate
