#pragma once

#include <utility>
#include <vector>

#include "predstate/core/dataset.hpp"
#include "predstate/spectral/cfst.hpp"

namespace predstate {

/// The trainer of the spectral FST of Balle, Quattoni and Carreras (2011), on inputs that are replaced by the
/// nearest of `symbols` centres. What is 0 is chosen on held-out steps.
template <class = void>
Cfst<> discrete_fst(Index symbols = 0, Index states = 0) {
  return Cfst<>(RbfCentres(symbols, {.shape = CentreShape::hard, .by_tag = false}),
                {.states = states, .form = SpectralForm::discrete});
}

/// The spectral HMM of Hsu, Kakade and Zhang (2009): a discrete tagger with one tag. `symbols` gives an
/// indicator of each observation, as `OneHot` does for one row. The model's `log_score(observations)`
/// estimates the probability that a sequence begins so.
template <FeatureMap Map>
typename Cfst<Map>::Model fit_hmm(Map symbols, Index states, const std::vector<Matrix>& sequences,
                                  const TrainingOptions& options = {}) {
  require(states > 0, "a spectral HMM needs its number of states, since there are no tags to choose it by");
  Dataset<Tags> logs;
  for (const Matrix& observations : sequences) {
    logs.add(observations, Tags::Labels(observations.cols(), "any"));
  }
  return Cfst<Map>(std::move(symbols), {.states = states, .form = SpectralForm::discrete}).fit(logs, options);
}

}  // namespace predstate
