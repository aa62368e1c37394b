#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/detail/kernel.hpp"
#include "predstate/detail/polymorphic.hpp"
#include "predstate/run/estimator.hpp"

namespace predstate::detail {

/// A trained estimator of any kind that `fit` can put into a model.
using Rung = Polymorphic<AnyEstimator>;

/// `kind` must outlive the rung.
template <Estimator Core>
  requires Saveable<Core>
Rung rung_of(Core estimator, std::string_view kind = Core::saved_name) {
  return {WithCore<Core>(std::move(estimator)), kind};
}

template <Estimator Core>
Rung read_own(ArchiveReader& archive, std::type_identity<Core> /*kind*/) {
  return Rung::read<WithCore<Core>>(archive, Core::saved_name);
}

/// Reads a rung whose kind has been read: see rung_kinds.hpp.
template <class = void>
Rung read_rung(ArchiveReader& archive, std::string_view kind);

/// A number for each target row, in the smoothed estimate and in the causal one.
struct RowWeights {
  std::vector<double> smoothed{};
  std::vector<double> causal{};

  static RowWeights all(Index rows, double weight) {
    return {std::vector<double>(rows, weight), std::vector<double>(rows, weight)};
  }

  [[nodiscard]] const std::vector<double>& of(Pass pass) const {
    return pass == Pass::smoothed ? smoothed : causal;
  }
  [[nodiscard]] bool are_zero(Pass pass) const {
    return std::all_of(of(pass).begin(), of(pass).end(), [](double weight) { return weight == 0; });
  }
  [[nodiscard]] bool are_zero() const { return are_zero(Pass::smoothed) && are_zero(Pass::causal); }
  [[nodiscard]] bool have_rows(Index rows) const {
    return std::ssize(smoothed) == rows && std::ssize(causal) == rows;
  }

  /// `combine(own, other)` for each pair of weights.
  template <class Combine>
  [[nodiscard]] RowWeights with(const RowWeights& others, const Combine& combine) const {
    RowWeights result = *this;
    std::transform(smoothed.begin(), smoothed.end(), others.smoothed.begin(), result.smoothed.begin(),
                   combine);
    std::transform(causal.begin(), causal.end(), others.causal.begin(), result.causal.begin(), combine);
    return result;
  }

  static void fields(auto& self, auto& archive) { archive(self.smoothed, self.causal); }
};

namespace kernels {

// The weights repeat for each lead. The first part replaces the sum.
PREDSTATE_KERNEL(add_weighted, (const real* part, const real* weights, integer size, integer leads,
                                bool is_first, real* sum))
({
  for (integer lead = 0; lead < leads; ++lead, part += size, sum += size) {
    for (integer row = 0; row < size; ++row) {
      sum[row] = (is_first ? 0 : sum[row]) + weights[row] * part[row];
    }
  }
});

}  // namespace kernels

/// A weighted sum of rungs, as an estimator.
class WeightedRungs {
 public:
  struct Member {
    Rung rung;
    /// It is not run for a pass whose weights are all 0.
    RowWeights weights;
    /// The member whose errors it has learned, or -1 if it estimates by itself.
    Index base = -1;

    static void fields(const Member& self, ArchiveWriter& archive) {
      self.rung.write(archive);
      archive(self.weights, self.base);
    }
    template <std::same_as<ArchiveReader> Reader>
    static void fields(Member& self, Reader& archive) {
      std::string kind;
      archive(kind);
      self.rung = read_rung(archive, kind);
      archive(self.weights, self.base);
    }
  };

  WeightedRungs() = default;

  /// One that `only_filters` gives its causal estimate for the smoothed one too.
  explicit WeightedRungs(std::vector<Member> members, bool only_filters = false)
      : members_(std::move(members)), only_filters_(only_filters) {
    require(!members_.empty(), "a ladder has no rungs");
    total_ = members_.front().rung->sizes();
    total_.forward = total_.backward = 0;
    require(!only_filters || total_.leads > 0, "a ladder that only filters has no causal estimate");
    for (const Member& member : members_) {
      const EstimatorSizes& own = sizes_.emplace_back(member.rung->sizes());
      require(own.outputs == total_.outputs && own.leads == total_.leads &&
                  member.weights.have_rows(own.outputs) && member.base < std::ssize(members_),
              "the rungs of a ladder do not fit together");
      total_.inputs = std::max(total_.inputs, own.inputs);
      total_.memory = std::max(total_.memory, own.memory);
      total_.forward += own.forward;
      total_.backward += own.backward;
    }
  }

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] bool only_filters() const { return only_filters_; }
  [[nodiscard]] const EstimatorSizes& sizes() const { return total_; }

  /// Moves the run's carries on past its own states. Returns false, and writes nothing, if it has no weight.
  bool run(Pass pass, Run& run, Input inputs, Output outputs) const {
    if (only_filters_ && pass == Pass::smoothed) {
      Temporary leads(run.scratch, total_.leads * total_.outputs, inputs.cols());
      const bool has_weight = this->run(Pass::causal, run, inputs, leads);
      copy_columns(leads.topLeftCorner(outputs.rows(), has_weight ? outputs.cols() : 0),
                   outputs.leftCols(has_weight ? outputs.cols() : 0));
      return has_weight;
    }
    // Filtering without outputs is the first half of smoothing.
    const Pass weighed_as = outputs.cols() == 0 && !only_filters_ ? Pass::smoothed : pass;
    const Index leads = outputs.rows() / total_.outputs;
    Temporary part(run.scratch, outputs.rows(), outputs.cols());
    bool is_first = true;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (const Member& member = members_[i]; !member.weights.are_zero(weighed_as)) {
        member.rung->run(pass, run, inputs, part);
        for (Index t = 0; t < outputs.cols(); ++t) {
          call(kernels::add_weighted, run.scratch, column_of(part, t), member.weights.of(pass),
               total_.outputs, leads, is_first, column_of(outputs, t));
        }
        is_first = false;
      }
      run.forward = run.forward.from_row(sizes_[i].forward);
      run.backward = run.backward.from_row(sizes_[i].backward);
    }
    return !is_first;
  }

  static void fields(const WeightedRungs& self, ArchiveWriter& archive) {
    archive(self.members_, self.only_filters_);
  }
  template <std::same_as<ArchiveReader> Reader>
  static void fields(WeightedRungs& self, Reader& archive) {
    std::vector<Member> members;
    bool only_filters = false;
    archive(members, only_filters);
    self = WeightedRungs(std::move(members), only_filters);
  }

 private:
  std::vector<Member> members_;
  std::vector<EstimatorSizes> sizes_;
  EstimatorSizes total_;
  bool only_filters_ = false;
};

}  // namespace predstate::detail

#ifndef PREDSTATE_COMPILED
#include "predstate/automatic/rung_kinds.hpp"
#endif
