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

template struct WithCore<SpectralTagger<CentreFeatures<>>, ModelFrame>;

}  // namespace predstate::detail

template class predstate::Cfst<>;
