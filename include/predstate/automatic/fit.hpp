#pragma once

#include <utility>

#include "predstate/automatic/climb.hpp"

namespace predstate {

namespace detail {

inline AnyModel fit(const SequenceSource& logs, const FitOptions& options, const AnyModel* earlier) {
  const TrainingOptions training{{.threads = options.threads,
                                  .seed = options.seed,
                                  .known_start = options.known_start,
                                  .cache_bytes = options.cache_bytes,
                                  .cluster = options.cluster},
                                 earlier ? earlier->forecast_steps() : options.forecast,
                                 options.class_weights};
  const Corpus corpus = prepare(logs, training, earlier ? &earlier->parts().encoding : nullptr);
  Climb climb(corpus, plan_for(corpus, options), training, Monitor(options.on_progress, corpus.executor()));
  if (earlier != nullptr) {
    climb.resume(earlier->parts().core, options.method);
  }
  climb.climb(options.method);
  return climb.finish();
}

}  // namespace detail

/// Learns a smoother, a filter and their uncertainty from labelled logs, choosing everything on held-out
/// steps.
template <LabelPolicy Policy>
Model<Policy> fit(const Source<Policy>& logs, const FitOptions& options = {}) {
  return Model<Policy>(detail::fit(logs, options, nullptr));
}

/// Goes on training a model on new logs with the same rows. The forecast and the use of a start label stay
/// the model's.
template <LabelPolicy Policy>
Model<Policy> refit(const AnyModel& model, const Source<Policy>& logs, const FitOptions& options = {}) {
  return Model<Policy>(detail::fit(logs, options, &model));
}

}  // namespace predstate
