#pragma once

#include "predstate/automatic/climb.hpp"

namespace predstate::detail {

template <class>
AnyModel fit_model(const SequenceSource& logs, const FitOptions& options, const AnyModel* earlier) {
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

}  // namespace predstate::detail
