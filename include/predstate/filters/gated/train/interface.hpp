#pragma once

#include <optional>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/filters/gated/gated_options.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/train/held_out.hpp"

// All that a caller of gated training sees when it links `predstate::compiled`.

namespace predstate::detail {

/// An estimator whose errors a gated smoother is to learn, for values.
struct Baseline {
  Evaluation evaluate;
  /// The size of each target row's error, smoothed and causal.
  Vector smoothed_scale;
  Vector causal_scale;

  [[nodiscard]] const Vector& scale(Pass pass) const {
    return pass == Pass::smoothed ? smoothed_scale : causal_scale;
  }
};

/// Where a gated smoother's training may begin, other than from nothing.
struct GatedStart {
  /// The smoother then outputs a correction, to be added to the baseline's estimate.
  std::optional<Baseline> baseline{};
  /// Training goes on from this smoother, which was trained on the same baseline, and keeps its sizes.
  const GatedSmoother* earlier = nullptr;
  /// Varies the seed, for ensembles.
  Index member = 0;
  /// Turn it off for a network that may yet be replaced, and call `lean_on_causal_head` if it is kept.
  bool fits_end_shares = true;
};

struct TrainedGated {
  GatedSmoother estimator;
  /// The validation loss at each checkpoint.
  std::vector<std::vector<double>> rounds;
  /// The combiner's last validation loss over its last training loss.
  double generalisation_gap = 1;
};

template <class = void>
TrainedGated train_gated(const Corpus& corpus, const GatedOptions& options, Index leads,
                         const Monitor& monitor, const GatedStart& start);
PREDSTATE_PRECOMPILED(train_gated);

/// The last step of training: fits how far the smoother leans on its causal head near an end, where that
/// applies. The other arguments are those that it was trained with.
template <class = void>
void lean_on_causal_head(GatedSmoother& smoother, const Corpus& corpus, const GatedOptions& options,
                         bool has_baseline);
PREDSTATE_PRECOMPILED(lean_on_causal_head);

}  // namespace predstate::detail
