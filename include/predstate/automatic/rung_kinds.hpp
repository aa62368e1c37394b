#pragma once

#include <array>
#include <string_view>

#include "predstate/automatic/weighted_rungs.hpp"
#include "predstate/features/centre_features.hpp"
#include "predstate/features/fourier_features.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/features/product_features.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/learners/chain.hpp"
#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "predstate/run/history.hpp"
#include "predstate/run/row_stack.hpp"
#include "predstate/spectral/tagger.hpp"

// The running half of the table of rungs: what a model file may hold. It includes no training code.

namespace predstate::detail {

/// Both filters and the heads have one kind of predictor.
template <Transform Predictor>
using ClosedFormSmoother =
    Smoother<PredictiveFilter<Predictor>, PredictiveFilter<Predictor>, Predictor, Identity>;

template <Transform Features>
using MappedSmoother = ClosedFormSmoother<RowStack<Chain<Features, Affine>>>;

template <class>
Rung read_rung(ArchiveReader& archive, std::string_view kind) {
  struct Kind {
    std::string_view name;
    Rung (*read)(ArchiveReader&, std::string_view);
  };
  static constexpr std::array kinds{
      Kind{"linear", Rung::read<WithCore<ClosedFormSmoother<Affine>>>},
      Kind{"bilinear", Rung::read<WithCore<MappedSmoother<ProductFeatures>>>},
      Kind{"kernel", Rung::read<WithCore<MappedSmoother<FourierFeatures>>>},
      Kind{"gated", Rung::read<WithCore<GatedSmoother>>},
      Kind{"trees", Rung::read<WithCore<Smoother<History, History, RowStack<TreeEnsemble>, Identity>>>},
      Kind{"cfst", Rung::read<WithCore<SpectralTagger<CentreFeatures<>>>>}};
  for (const auto& [name, read] : kinds) {
    if (name == kind) {
      return read(archive, name);
    }
  }
  return Rung::read_own(archive, kind);
}

}  // namespace predstate::detail
