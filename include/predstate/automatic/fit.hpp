#pragma once

#include <utility>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/core/dataset.hpp"

namespace predstate {

namespace detail {

template <class = void>
AnyModel fit_model(const SequenceSource& logs, const FitOptions& options, const AnyModel* earlier);

}  // namespace detail

/// Learns a smoother, a filter and their uncertainty from labelled logs, choosing everything on held-out
/// steps.
template <LabelPolicy Policy>
Model<Policy> fit(const Source<Policy>& logs, const FitOptions& options = {}) {
  return Model<Policy>(detail::fit_model(logs, options, nullptr));
}

/// Goes on training a model on new logs with the same rows. The forecast and the use of a start label stay
/// the model's.
template <LabelPolicy Policy>
Model<Policy> refit(const AnyModel& model, const Source<Policy>& logs, const FitOptions& options = {}) {
  return Model<Policy>(detail::fit_model(logs, options, &model));
}

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/automatic/fit_model.hpp"
#endif
