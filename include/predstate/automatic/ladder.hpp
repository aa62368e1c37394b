#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/automatic/weighted_rungs.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

// Moves the outputs towards a later estimate: fully while all coordinates of the place are within ±1, and not
// at all once one is a fifth further out.
PREDSTATE_KERNEL(adapt, (const real* place, integer count, const real* later, const real* shares,
                         integer size, integer rows, real* outputs))
({
  real farthest = 1;
  for (integer i = 0; i < count; ++i) {
    farthest = larger(farthest, (real)fabs(place[i]));
  }
  for (integer row = 0; farthest < (real)1.2 && row < rows; ++row) {
    outputs[row] += (6 - 5 * farthest) * (later[row] - shares[row % size] * outputs[row]);
  }
});

}  // namespace kernels

/// What further training has taught a model, and where that holds.
struct Adaptation {
  WeightedRungs later;
  /// The share of the earlier estimate that `later` replaces.
  RowWeights shares;
  /// From the earlier estimate and the leading inputs to coordinates that the new logs spanned from -1 to 1.
  Affine smoothed_region;
  Affine causal_region;

  void run(Pass pass, Run& run, Input inputs, Output& outputs) const {
    const Affine& region = pass == Pass::smoothed ? smoothed_region : causal_region;
    const Index size = later.sizes().outputs;
    Temporary part(run.scratch, outputs.rows(), outputs.cols());
    if (!later.run(pass, run, inputs, part)) {
      return;
    }
    Temporary situation(run.scratch, region.input_size(), 1);
    Temporary place(run.scratch, region.output_size(), 1);
    for (Index t = 0; t < outputs.cols(); ++t) {
      copy_columns(outputs.block(0, t, size, 1), situation.topRows(size), run.scratch);
      copy_columns(inputs.block(0, t, situation.rows() - size, 1),
                   situation.bottomRows(situation.rows() - size), run.scratch);
      region.apply(situation, place, run.scratch);
      call(kernels::adapt, run.scratch, place, place.rows(), column_of(part, t), shares.of(pass), size,
           outputs.rows(), column_of(outputs, t));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.later, self.shares, self.smoothed_region, self.causal_region);
  }
  void validate() const {
    const EstimatorSizes& sizes = later.sizes();
    const Index read = smoothed_region.input_size() - sizes.outputs;
    require(shares.have_rows(sizes.outputs) && read >= 0 && read <= sizes.inputs &&
                causal_region.input_size() == smoothed_region.input_size(),
            "the parts of an adaptation do not fit together");
  }
};

/// The estimator that `fit` returns: a weighted sum of rungs, and what each further training has added.
class Ladder {
 public:
  static constexpr std::string_view saved_name = "ladder";

  Ladder() = default;
  explicit Ladder(WeightedRungs first, std::vector<Adaptation> adaptations = {})
      : first_(std::move(first)), adaptations_(std::move(adaptations)) {
    validate();
  }

  [[nodiscard]] const WeightedRungs& first() const { return first_; }
  [[nodiscard]] const std::vector<Adaptation>& adaptations() const { return adaptations_; }

  [[nodiscard]] Index input_size() const { return largest(&EstimatorSizes::inputs); }
  [[nodiscard]] Index output_size() const { return first_.sizes().outputs; }
  [[nodiscard]] Index leads() const { return first_.sizes().leads; }
  [[nodiscard]] Index forward_size() const { return total(&EstimatorSizes::forward); }
  [[nodiscard]] Index backward_size() const { return total(&EstimatorSizes::backward); }
  [[nodiscard]] Index memory() const { return largest(&EstimatorSizes::memory); }

  void smooth(const Run& run, Input inputs, Output outputs) const {
    estimate(Pass::smoothed, run, inputs, outputs);
  }
  void filter(const Run& run, Input inputs, Output outputs) const {
    estimate(Pass::causal, run, inputs, outputs);
  }

  static void fields(auto& self, auto& archive) { archive(self.first_, self.adaptations_); }
  void validate() const {
    for (const Adaptation& adaptation : adaptations_) {
      require(adaptation.later.sizes().outputs == output_size() && adaptation.later.sizes().leads == leads(),
              "the rungs of a ladder do not fit together");
    }
  }

 private:
  [[nodiscard]] Index total(Index EstimatorSizes::* size) const {
    Index sum = first_.sizes().*size;
    for (const Adaptation& adaptation : adaptations_) {
      sum += adaptation.later.sizes().*size;
    }
    return sum;
  }

  [[nodiscard]] Index largest(Index EstimatorSizes::* size) const {
    Index most = first_.sizes().*size;
    for (const Adaptation& adaptation : adaptations_) {
      most = std::max(most, adaptation.later.sizes().*size);
    }
    return most;
  }

  void estimate(Pass pass, Run run, Input inputs, Output& outputs) const {
    if (!first_.run(pass, run, inputs, outputs)) {
      for (Index t = 0; t < outputs.cols(); ++t) {
        call(kernels::fill, run.scratch, 0.0, outputs.rows(), column_of(outputs, t));
      }
    }
    for (const Adaptation& adaptation : adaptations_) {
      adaptation.run(pass, run, inputs, outputs);
    }
  }

  WeightedRungs first_;
  std::vector<Adaptation> adaptations_;
};

}  // namespace predstate::detail
