#pragma once

// The library's trainers, behind functions that are compiled once.

#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/core/source.hpp"

namespace predstate::cli {

/// Trains `earlier` further, or a new model if it is null.
template <LabelPolicy Policy>
AnyModel train(const Source<Policy>& source, const FitOptions& options, const AnyModel* earlier);

}  // namespace predstate::cli
