#pragma once

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/features/centre_features.hpp"
#include "predstate/features/k_means.hpp"

namespace predstate {

struct CentreOptions {
  /// tau, as a share of half the mean distance between two inputs: for `Euclidean`, of their total variance.
  std::optional<double> width{};
  CentreShape shape = CentreShape::normalised;
  /// Where the targets are tags, gives each an equal share of the centres.
  bool by_tag = true;
};

/// Features exp(-D(centre, input) / tau) around centres found by k-means.
template <Distance D = Manhattan>
class RbfCentres {
 public:
  /// A count of 0 and an unset width are left open: see `candidates`.
  explicit RbfCentres(Index count = 0, CentreOptions options = {}, D distance = {})
      : count_(count), options_(options), distance_(std::move(distance)) {
    require(count >= 0, "the number of centres is ", count, "; it must not be negative");
    require(options.width.value_or(1) > 0 && std::isfinite(options.width.value_or(1)),
            "the width of the centres must be positive");
  }

  /// The number of centres that was asked for.
  [[nodiscard]] Index count() const { return count_; }

  /// What is open becomes 100 centres and a width of 0.3.
  [[nodiscard]] CentreFeatures<D> fit(const Problem& problem) const {
    return fit_each(problem, {100}, {0.3}).front();
  }

  /// A fitted map for each setting worth trying, for a trainer that can tell which is best: by rising
  /// count, and for each count by falling width.
  [[nodiscard]] std::vector<CentreFeatures<D>> candidates(const Problem& problem) const {
    if (options_.shape == CentreShape::normalised) {
      return fit_each(problem, {60, 150, 400, 1000}, {3, 1, 0.3, 0.1, 0.03, 0.01});
    }
    return fit_each(problem, {10, 30, 100, 400},
                    options_.shape == CentreShape::hard ? std::vector{1.0} : std::vector{3.0, 1.0, 0.3, 0.1});
  }

 private:
  [[nodiscard]] std::vector<CentreFeatures<D>> fit_each(const Problem& problem,
                                                        const std::vector<Index>& counts,
                                                        const std::vector<double>& widths) const {
    problem.validate();
    const double unit = distance_unit(problem.training.inputs, Random(problem.seed));
    std::vector<CentreFeatures<D>> maps;
    for (const Index count : count_ > 0 ? std::vector{count_} : counts) {
      const bool by_tag = options_.by_tag && problem.layout.tag_rows() > 0 && count >= problem.layout.classes;
      const detail::Centres<D> centres(
          by_tag ? detail::k_means_by_tag(problem, count)
                 : detail::k_means(problem.training.inputs, count, Random(problem.seed)),
          distance_);
      for (const double width : options_.width ? std::vector{*options_.width} : widths) {
        maps.emplace_back(centres, options_.shape, width, unit);
      }
      if (centres.count() == problem.training.size()) {
        break;
      }
    }
    return maps;
  }

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] double distance_unit(const Matrix& inputs, Random random) const {
    constexpr Index pairs = 4096;
    const Vector mean = inputs.rowwise().mean();
    const auto draw = [&] {
      return VectorXf((inputs.col(random.below(inputs.cols())) - mean).template cast<float>());
    };
    double total = 0;
    for (Index i = 0; i < pairs; ++i) {
      const VectorXf first = draw();
      total += distance_(first, draw());
    }
    require(std::isfinite(total), "the distances between inputs are not finite");
    return total > 1e-20 ? total / (2 * pairs) : 1;
  }

  Index count_;
  CentreOptions options_;
  D distance_;
};

}  // namespace predstate
