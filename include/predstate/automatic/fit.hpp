#pragma once

#include <utility>

#include "predstate/automatic/climb.hpp"

namespace predstate {

namespace detail {

inline void climb_all(Climb& climb, const Plan& plan, const Monitor& monitor) {
  climb.linear(monitor.part("linear", 0, 0.05));
  if (plan.tries_bilinear && !monitor.stopped()) {
    climb.bilinear(monitor.part("bilinear", 0.05, 0.15));
  }
  if (!monitor.stopped()) {
    climb.gated(monitor.part("gated", 0.15, 0.8));
  }
  if (plan.tries_trees && !monitor.stopped()) {
    climb.trees(monitor.part("trees", 0.8, 0.97));
  }
}

inline void climb_one(Climb& climb, Method method, const Monitor& monitor) {
  switch (method) {
    case Method::bilinear:
      return climb.bilinear(monitor.part("bilinear", 0, 0.97));
    case Method::kernel:
      return climb.kernel(monitor.part("kernel", 0, 0.97));
    case Method::gated:
      return climb.gated(monitor.part("gated", 0, 0.97));
    case Method::trees:
      return climb.trees(monitor.part("trees", 0, 0.97));
    case Method::cfst:
      return climb.cfst(monitor.part("cfst", 0, 0.97));
    default:
      return climb.linear(monitor.part("linear", 0, 0.97));
  }
}

inline AnyModel fit(const SequenceSource& logs, const FitOptions& options, const AnyModel* earlier) {
  const TrainingOptions training{{.threads = options.threads,
                                  .seed = options.seed,
                                  .known_start = options.known_start,
                                  .cache_bytes = options.cache_bytes,
                                  .cluster = options.cluster},
                                 earlier ? earlier->forecast_steps() : options.forecast,
                                 options.class_weights};
  const Corpus corpus = prepare(logs, training, earlier ? &earlier->parts().encoding : nullptr);
  const Monitor monitor(options.on_progress, corpus.executor());
  const Plan plan = plan_for(corpus, options.effort);
  Climb climb(corpus, plan, training.forecast);
  if (options.method == Method::automatic) {
    climb_all(climb, plan, monitor);
  } else {
    climb_one(climb, options.method, monitor);
  }
  auto [ladder, rungs] = climb.blend();
  return finish_model(corpus, std::move(ladder), std::move(rungs), training,
                      monitor.part("calibrating", 0.97, 1));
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
