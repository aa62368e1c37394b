#include "predstate/features/bilinear.hpp"
#include "predstate/spectral/cfst.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(fit_bilinear);
PREDSTATE_COMPILE(k_means);
PREDSTATE_COMPILE(inputs_by_tag);
PREDSTATE_COMPILE(k_means_by_tag);
PREDSTATE_COMPILE(feature_sums);
PREDSTATE_COMPILE(context_sums);
PREDSTATE_COMPILE(transition_sums);
PREDSTATE_COMPILE(spectral_basis);
PREDSTATE_COMPILE(spectral_automaton);
PREDSTATE_COMPILE(check_moment_size);
PREDSTATE_COMPILE(gather_moments);
PREDSTATE_COMPILE(choose_penalty);

}  // namespace predstate::detail

namespace predstate {

// cfst.hpp declares both of these `extern`.
template class Cfst<>;
template SignedLog detail::SpectralTagger<CentreFeatures<>>::log_score(Input, std::span<const Index>) const;

}  // namespace predstate
