#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "predstate/features/centre_features.hpp"
#include "predstate/features/fourier_features.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/features/product_features.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/learners/chain.hpp"
#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "predstate/run/history.hpp"
#include "predstate/spectral/tagger.hpp"

namespace predstate {

namespace detail {

/// Both filters and the heads have one kind of predictor.
template <Transform Predictor>
using ClosedFormSmoother =
    Smoother<PredictiveFilter<Predictor>, PredictiveFilter<Predictor>, Predictor, Identity>;

using LinearSmoother = ClosedFormSmoother<Affine>;
using BilinearSmoother = ClosedFormSmoother<Chain<ProductFeatures, Affine>>;
using KernelSmoother = ClosedFormSmoother<Chain<FourierFeatures, Affine>>;
using TreeSmoother = Smoother<History, History, TreeEnsemble, Identity>;

/// The order is part of the file format: add new kinds at the end.
using Rung = std::variant<LinearSmoother, BilinearSmoother, KernelSmoother, GatedSmoother, TreeSmoother,
                          SpectralTagger<CentreFeatures<>>>;

}  // namespace detail

/// The estimator that `fit` returns: a weighted sum of rungs.
class Ladder {
 public:
  static constexpr std::string_view saved_name = "ladder";

  struct Member {
    detail::Rung rung;
    /// One for each target row. A rung is not run for a pass whose weights are all 0.
    Vector smoothed_weights;
    Vector causal_weights;

    [[nodiscard]] const Vector& weights(bool smoothed) const {
      return smoothed ? smoothed_weights : causal_weights;
    }
    static void fields(auto& self, auto& archive) {
      archive(self.rung, self.smoothed_weights, self.causal_weights);
    }
  };

  Ladder() = default;
  explicit Ladder(std::vector<Member> members) : members_(std::move(members)) { validate(); }
  /// One rung alone.
  explicit Ladder(detail::Rung rung) {
    const Vector ones = Vector::Ones(sizes_of(rung).outputs);
    members_.push_back({std::move(rung), ones, ones});
  }

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

  [[nodiscard]] Index input_size() const {
    Index rows = 0;
    for (const Member& member : members_) {
      rows = std::max(rows, sizes_of(member.rung).inputs);
    }
    return rows;
  }
  [[nodiscard]] Index output_size() const { return members_.front().smoothed_weights.size(); }
  [[nodiscard]] Index leads() const { return sizes_of(members_.front().rung).leads; }
  [[nodiscard]] Index forward_size() const { return total(&Sizes::forward); }
  [[nodiscard]] Index backward_size() const { return total(&Sizes::backward); }

  void smooth(const Run& run, Input inputs, Output outputs) const { add_up(true, run, inputs, outputs); }
  void filter(const Run& run, Input inputs, Output outputs) const { add_up(false, run, inputs, outputs); }

  static void fields(auto& self, auto& archive) { archive(self.members_); }

  void validate() const {
    require(!members_.empty(), "a ladder has no rungs");
    for (const Member& member : members_) {
      const Sizes sizes = sizes_of(member.rung);
      require(sizes.outputs == output_size() && sizes.leads == leads() &&
                  member.smoothed_weights.size() == sizes.outputs &&
                  member.causal_weights.size() == sizes.outputs,
              "the rungs of a ladder do not fit together");
    }
  }

 private:
  struct Sizes {
    Index inputs;
    Index outputs;
    Index leads;
    Index forward;
    Index backward;
  };

  static Sizes sizes_of(const detail::Rung& rung) {
    return std::visit(
        [](const auto& r) {
          return Sizes{r.input_size(), r.output_size(), r.leads(), r.forward_size(), r.backward_size()};
        },
        rung);
  }

  [[nodiscard]] Index total(Index Sizes::*size) const {
    Index sum = 0;
    for (const Member& member : members_) {
      sum += sizes_of(member.rung).*size;
    }
    return sum;
  }

  void add_up(bool smoothed, const Run& run, Input inputs, Output& outputs) const {
    // Filtering without outputs is the first half of smoothing.
    const bool for_smoothing = smoothed || outputs.cols() == 0;
    Run own = run;
    Temporary part(run.scratch, outputs.rows(), outputs.cols());
    bool is_first = true;
    for (const Member& member : members_) {
      const Vector& weights = member.weights(for_smoothing);
      const bool is_used =
          std::any_of(weights.begin(), weights.end(), [](double weight) { return weight != 0; });
      std::visit(
          [&](const auto& rung) {
            if (is_used) {
              smoothed ? rung.smooth(own, inputs, part) : rung.filter(own, inputs, part);
            }
            own.forward = own.forward.from_row(rung.forward_size());
            own.backward = own.backward.from_row(rung.backward_size());
          },
          member.rung);
      for (Index row = 0; is_used && row < outputs.rows(); ++row) {
        const double weight = weights(row % weights.size());
        for (Index t = 0; t < outputs.cols(); ++t) {
          outputs(row, t) = (is_first ? 0 : outputs(row, t)) + weight * part(row, t);
        }
      }
      is_first = is_first && !is_used;
    }
    if (is_first) {
      outputs.setZero();
    }
  }

  std::vector<Member> members_;
};

}  // namespace predstate
