#pragma once

#include "predstate/automatic/contest.hpp"
#include "predstate/spectral/cfst.hpp"

namespace predstate::detail {

/// Its centres cover a few channels well, and its operators a few tags. Moments of three steps need many
/// examples.
inline double spectral_work(const Contest& contest) {
  constexpr Index few = 8;
  constexpr Index fewest_steps = 10'000;
  const Corpus& corpus = contest.corpus();
  const bool applies = corpus.encoding().labels.has_tags() && corpus.input_size() <= few &&
                       corpus.target_size() <= few && corpus.labelled_steps() >= fewest_steps &&
                       contest.effort() != Effort::quick;
  return applies ? 0.25 : 0;
}

template <class = void>
void train_spectral(Contest& contest, const Monitor& monitor) {
  constexpr Index enough_steps = 1'000'000;
  const Corpus steps = contest.has_one_rung() ? contest.corpus() : contest.corpus().sample(enough_steps);
  contest.enter({.name = "cfst"},
                {contest.add({rung_of(Cfst<>().train(steps, contest.forecast(), monitor), "cfst")})});
}
PREDSTATE_PRECOMPILED(train_spectral);

}  // namespace predstate::detail
