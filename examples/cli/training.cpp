#include "cli/training.hpp"

#include "predstate/automatic/fit.hpp"

namespace predstate::cli {

template <LabelPolicy Policy>
AnyModel train(const Source<Policy>& source, const FitOptions& options, const AnyModel* earlier) {
  return earlier != nullptr ? refit(*earlier, source, options) : fit(source, options);
}

template AnyModel train(const Source<Values>&, const FitOptions&, const AnyModel*);
template AnyModel train(const Source<Tags>&, const FitOptions&, const AnyModel*);

}  // namespace predstate::cli
