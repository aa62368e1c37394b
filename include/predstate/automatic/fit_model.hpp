#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/automatic/continuation.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/automatic/rung_table.hpp"
#include "predstate/train/finish_model.hpp"
#include "predstate/train/fit_fingerprints.hpp"

namespace predstate::detail {

/// One call of `fit` or `refit`: trains rungs, blends them and calibrates the blend.
template <class = void>
class Fitting {
 public:
  using Parts = ModelParts<Ladder>;

  Fitting(const SequenceSource& logs, const FitOptions& options, const Parts* earlier)
      : options_(options),
        earlier_(earlier),
        training_{{.threads = options.threads,
                   .seed = options.seed,
                   .known_start = options.known_start,
                   .cache_bytes = options.cache_bytes,
                   .cluster = options.cluster,
                   .own_labels = options.own_labels},
                  earlier != nullptr ? earlier->core.leads() - 1 : options.forecast,
                  options.class_weights},
        corpus_(prepare(logs, training_, earlier)),
        monitor_(options.on_progress, corpus_.executor()) {}

  AnyModel run() const {
    Parts model = earlier_ == nullptr                ? from_nothing()
                  : corpus_.store().unseen_share > 0 ? continued()
                                                     : on_the_same_logs();
    model.summary.stopped_early = model.summary.stopped_early || monitor_.stopped();
    static_cast<void>(monitor_.part("finishing", 0, 1).report(1));
    return AnyModel(std::move(model));
  }

 private:
  /// The shares of the progress at which the rungs and their last courses end.
  static constexpr double rungs_end = 0.88;
  static constexpr double courses_end = 0.98;

  [[nodiscard]] Parts from_nothing() const {
    Contest contest(corpus_, options_, training_.forecast, nullptr);
    train_rungs(contest, options_, monitor_.part(0, rungs_end));
    const std::vector<RowWeights> shares = best_shares(contest);
    return finished(contest, shares, terms_of(contest, shares),
                    [](const WeightedRungs& sum) { return Ladder(sum); });
  }

  /// The earlier model competes as it is with its further-trained rungs and with new ones.
  [[nodiscard]] Parts continued() const {
    if (corpus_.held_out_steps() == 0) {
      return kept();
    }
    const Summary& before = earlier_->summary;
    Contest contest(corpus_, options_, training_.forecast, &earlier_->core);
    contest.enter("earlier model", earlier_->core);
    train_rungs(contest, options_, monitor_.part(0, rungs_end));
    std::vector<RowWeights> shares = best_shares(contest);
    limit_by_evidence(contest, before, shares);
    if (mean_of(shares.front().smoothed) == 1 && mean_of(shares.front().causal) == 1) {
      return kept();
    }
    const Continuer<> continuer(corpus_, earlier_->core, static_cast<double>(before.steps));
    Parts model = finished(contest, shares, terms_of(contest, shares, 1), [&](const WeightedRungs& later) {
      return continuer.joined(later, shares.front());
    });
    Summary& summary = model.summary;
    if (summary.held_out_steps < before.held_out_steps) {
      model.confidence = earlier_->confidence;
    }
    const auto unseen = [&](Index count) {
      return std::lround(corpus_.store().unseen_share * static_cast<double>(count));
    };
    summary.steps = before.steps + unseen(summary.steps);
    summary.sequences = before.sequences + unseen(summary.sequences);
    summary.continuation = continuer.holds_everywhere() ? Continuation::retrained : Continuation::adapted;
    return model;
  }

  /// No step of these logs can judge the earlier model. If they are all of its logs, a new model is trained,
  /// and compared with the error that the earlier one had on its own held-out steps.
  [[nodiscard]] Parts on_the_same_logs() const {
    constexpr double nearly_all = 0.9;
    const Summary& before = earlier_->summary;
    if (static_cast<double>(corpus_.store().source_steps) < nearly_all * static_cast<double>(before.steps)) {
      return kept();
    }
    Parts model = from_nothing();
    model.summary.continuation = Continuation::retrained;
    return model.summary.error < before.error ? model : kept();
  }

  [[nodiscard]] Parts kept() const {
    Parts model = *earlier_;
    model.encoding.labels = with_class_weights(model.encoding.labels, options_.class_weights);
    model.summary.readings_set_aside = corpus_.store().readings_set_aside;
    model.summary.labels_set_aside = corpus_.store().labels_set_aside;
    model.summary.stopped_early = false;
    model.summary.continuation = Continuation::kept;
    return model;
  }

  /// `estimator_of` makes the model's estimator of the sum of the terms.
  [[nodiscard]] Parts finished(Contest& contest, const std::vector<RowWeights>& shares,
                               const std::vector<Term>& terms,
                               const std::function<Ladder(const WeightedRungs&)>& estimator_of) const {
    Parts model(estimator_of(contest.sum_of(terms)));
    finish_frame(model, corpus_, summaries_of(contest, shares), training_);
    learn_from_all_steps(contest, terms, monitor_.part("finishing", rungs_end, courses_end));
    model.core = estimator_of(contest.sum_of(terms));
    const CorpusStore& store = corpus_.store();
    model.trained_on = FingerprintReader<>(store.source, store.segments, store.executor)
                           .taken(earlier_ != nullptr ? earlier_->trained_on : Fingerprints());
    return model;
  }

  const FitOptions& options_;
  const Parts* earlier_;
  TrainingOptions training_;
  Corpus corpus_;
  Monitor monitor_;
};

template <class>
AnyModel fit_model(const SequenceSource& logs, const FitOptions& options, const AnyModel* earlier) {
  return Fitting<>(logs, options, earlier != nullptr ? &earlier->parts() : nullptr).run();
}

}  // namespace predstate::detail
