#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/core/progress.hpp"
#include "predstate/spectral/automaton.hpp"

namespace predstate::detail {

/// How many states the moments are gathered for, given the options and the number of features and tags.
struct MomentPlan {
  Index states;
  Index coupled_states;
  double bytes;

  MomentPlan(const CfstOptions& options, Index features, Index tags) {
    const bool converging = options.form == SpectralForm::converging;
    const Index context_size = converging ? Context{{}, tags * cells_per_tag(tags), true}.size() : features;
    // Coupled operators cost features * tags * states^2 multiplications a step, which a search keeps bounded.
    const double budget = converging ? 1 << 18 : 1 << 21;
    const auto affordable = std::max<Index>(
        1, static_cast<Index>(std::sqrt(budget / static_cast<double>(tags) / static_cast<double>(features))));
    const bool must_couple = !converging || options.coupling.value_or(0) > 0;
    const Index searched = std::min<Index>(converging ? 64 : 32, must_couple ? affordable : context_size);
    states = std::min(options.states > 0 ? options.states : searched, context_size);
    if (must_couple) {
      coupled_states = states;
    } else if (options.coupling || (options.states > 0 && states > affordable)) {
      coupled_states = 0;
    } else {
      coupled_states = std::min({states, affordable, options.states > 0 ? states : 16});
    }
    bytes = moment_bytes(features, tags, context_size, states, coupled_states);
  }
};

/// Refuses moments beyond `options.max_bytes`.
template <class = void>
void check_moment_size(const CfstOptions& options, Index features, Index tags) {
  constexpr double mebibyte = 1 << 20;
  const MomentPlan plan(options, features, tags);
  require(plan.bytes <= static_cast<double>(options.max_bytes), "the moments of ", features, " features, ",
          tags, " tags and ", plan.states, " states would take ", std::ceil(plan.bytes / mebibyte),
          " MiB; the limit is ", static_cast<double>(options.max_bytes) / mebibyte, " MiB (max_bytes)");
}
PREDSTATE_PRECOMPILED(check_moment_size);

/// Three passes over the training steps.
template <class = void>
SpectralMoments gather_moments(const Corpus& corpus, const Context& context, const StepValues& features,
                               const MomentPlan& plan) {
  SpectralMoments moments;
  moments.basis = spectral_basis(corpus.sum([&](const Batch& batch) { return context_sums(batch, context); }),
                                 context, plan.states);
  Projection& projection = moments.basis.projection;
  projection.coupled_states = std::min(plan.coupled_states, projection.states());
  moments.features = corpus.sum([&](const Batch& batch) { return feature_sums(batch, context, features); });
  moments.transitions =
      corpus.sum([&](const Batch& batch) { return transition_sums(batch, context, projection, features); });
  return moments;
}
PREDSTATE_PRECOMPILED(gather_moments);

}  // namespace predstate::detail
