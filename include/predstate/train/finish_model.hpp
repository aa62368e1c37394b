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

/// A weight for each tag, or none if none is given.
inline std::vector<double> tag_weights(const LabelCoder& labels, const std::map<std::string, double>& given) {
  std::vector<double> weights(given.empty() ? 0 : labels.classes(), 1.0);
  for (const auto& [name, weight] : given) {
    const auto found = std::find(labels.tag_names.begin(), labels.tag_names.end(), name);
    require(found != labels.tag_names.end(), "there is a class weight for '", name, "', but no such tag");
    require(weight > 0 && std::isfinite(weight), "the class weight of '", name, "' must be positive");
    weights[found - labels.tag_names.begin()] = weight;
  }
  return weights;
}

/// Checks the options before any training time is spent.
inline Corpus prepare(const SequenceSource& source, const TrainingOptions& options,
                      const Encoding* known = nullptr) {
  require(options.forecast >= 0 && options.forecast <= max_forecast, "the forecast is ", options.forecast,
          " steps; it must be from 0 to ", max_forecast);
  Corpus corpus(source, options.corpus, known);
  tag_weights(corpus.encoding().labels, options.class_weights);
  require(longest_length(corpus.segments()) > options.forecast,
          "no sequence is long enough to learn a forecast of ", options.forecast, " steps");
  return corpus;
}

/// The last step of every trainer: calibrates and scores an estimator on held-out steps. A rung without
/// errors of its own gets the model's.
template <Estimator Core>
BasicModel<Core> finish_model(const Corpus& training, Core core, std::vector<RungSummary> rungs,
                              const TrainingOptions& options, const Monitor& monitor) {
  const Corpus corpus = core.input_size() > training.input_size() ? training.with_innovations() : training;
  ModelParts<Core> parts{corpus.encoding(), std::move(core)};
  LabelCoder& labels = parts.encoding.labels;
  if (!options.class_weights.empty()) {
    labels.tag_weights = tag_weights(labels, options.class_weights);
  }
  const Evaluation evaluate = evaluation_of(parts.core);
  Summary& summary = parts.summary;
  summary = {corpus.sequence_count(), corpus.source_steps(), corpus.held_out_steps()};
  const auto calibrate = [&](Pass pass, Index leads, std::vector<Confidence>& confidence, double& error) {
    if (leads > 0) {
      confidence = fit_confidence(corpus, evaluate, pass, leads);
      error =
          mean_error(labels, held_out_outputs(corpus.validation(), evaluate, pass), confidence.front().power);
    }
  };
  std::vector<Confidence> causal;
  corpus.executor().both([&] { calibrate(Pass::smoothed, 1, parts.confidence, summary.error); },
                         [&] { calibrate(Pass::causal, parts.core.leads(), causal, summary.causal_error); });
  parts.confidence.insert(parts.confidence.end(), causal.begin(), causal.end());
  summary.rungs = std::move(rungs);
  for (RungSummary& rung : summary.rungs) {
    if (std::isnan(rung.error)) {
      rung.error = summary.error;
      rung.causal_error = summary.causal_error;
    }
  }
  summary.stopped_early = monitor.stopped();
  static_cast<void>(monitor.report(1));
  return BasicModel<Core>(std::move(parts));
}

template <Estimator Core>
struct TrainedEstimator {
  Core estimator;
  /// See `RungSummary::rounds`.
  std::vector<std::vector<double>> rounds{};
};

/// A whole fit by a trainer that has `train(corpus, forecast, monitor)`.
template <LabelPolicy Policy, class Trainer>
auto fit_with(const Trainer& trainer, std::string_view name, const Source<Policy>& logs,
              const TrainingOptions& options) {
  const Corpus corpus = prepare(logs, options);
  const Monitor monitor = Monitor(options.on_progress, corpus.executor()).part(name, 0, 1);
  auto trained = trainer.train(corpus, options.forecast, monitor.part(0, 0.95));
  return SequenceModel<Policy, decltype(trained.estimator)>(
      finish_model(corpus, std::move(trained.estimator),
                   {{.name = std::string(name), .rounds = std::move(trained.rounds)}}, options, monitor));
}

}  // namespace detail

}  // namespace predstate
