#pragma once

#include <array>
#include <string_view>

#include "predstate/automatic/weighted_rungs.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/features/centre_features.hpp"
#include "predstate/features/fourier_features.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/features/product_features.hpp"
#include "predstate/filters/bands/band_smoother.hpp"
#include "predstate/filters/carried/carried_smoother.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/filters/kalman/kalman_smoother.hpp"
#include "predstate/filters/state_space/state_space_smoother.hpp"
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

template <class Void>
Rung read_rung(ArchiveReader& archive, std::string_view kind) {
  struct Kind {
    std::string_view name;
    Rung (*read)(ArchiveReader&, std::string_view);
  };
  static constexpr std::array kinds{
      Kind{"linear", Rung::read<WithCore<ClosedFormSmoother<Deferred<Affine, Void>>>>},
      Kind{"bilinear", Rung::read<WithCore<MappedSmoother<Deferred<ProductFeatures, Void>>>>},
      Kind{"kernel", Rung::read<WithCore<MappedSmoother<Deferred<FourierFeatures, Void>>>>},
      Kind{"state-space", Rung::read<WithCore<Deferred<DrivenSmoother, Void>>>},
      Kind{"two-way state-space", Rung::read<WithCore<Deferred<TwoWaySmoother, Void>>>},
      Kind{"kalman", Rung::read<WithCore<Deferred<kalman::KalmanSmoother, Void>>>},
      Kind{"carried", Rung::read<WithCore<Deferred<CarriedSmoother, Void>>>},
      Kind{"gated", Rung::read<WithCore<Deferred<GatedSmoother, Void>>>},
      Kind{
          "trees",
          Rung::read<WithCore<Smoother<History, History, RowStack<Deferred<TreeEnsemble, Void>>, Identity>>>},
      Kind{"bands", Rung::read<WithCore<Deferred<BandSmoother, Void>>>},
      Kind{"cfst", Rung::read<WithCore<SpectralTagger<Deferred<CentreFeatures<>, Void>>>>}};
  for (const auto& [name, read] : kinds) {
    if (name == kind) {
      return read(archive, name);
    }
  }
  return Rung::read_own(archive, kind);
}

}  // namespace predstate::detail
