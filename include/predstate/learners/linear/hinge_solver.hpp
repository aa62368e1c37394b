#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "predstate/learners/linear/tag_groups.hpp"

namespace predstate::detail {

/// The multi-class SVM of Crammer and Singer, by coordinate ascent on the dual:
///
///     minimise |W|^2 / 2 + cost * sum of weight * (max over classes of (score + [wrong]) - the tag's score)
///
/// An example spreads `cost * weight` over the classes, and W is the sum of its inputs times what it has
/// moved away from its own tag. Each round scores all examples at once, which gives the duality gap, and then
/// works on the few classes of each example that can still move.
template <PREDSTATE_DEFERRED>
class HingeSolver {
 public:
  HingeSolver(const TagGroup& group, double tolerance, Index max_passes)
      : group_(group),
        examples_(group.training),
        tolerance_(tolerance),
        max_passes_(max_passes),
        random_(group.seed),
        model_(MatrixXf::Zero(examples_.inputs.rows(), group.classes)),
        shares_(MatrixXf::Zero(group.classes, examples_.size())),
        norms_(examples_.inputs.colwise().squaredNorm()),
        weights_(examples_.size()),
        tags_(examples_.size()),
        proposed_(group.classes) {
    for (Index i = 0; i < examples_.size(); ++i) {
      weights_(i) = examples_.weights(i) * group.tags(examples_).col(i).maxCoeff(&tags_[i]);
    }
  }

  /// Starts from the last solution, whose cost must not be higher.
  Matrix solve(double cost) {
    for (Index i = 0; i < examples_.size(); ++i) {
      shares_(tags_[i], i) += static_cast<float>(cost - cost_) * weights_(i);
    }
    cost_ = cost;
    for (Index visits = 0; visits < max_passes_ * examples_.size();) {
      const auto [objective, gap] = survey();
      if (gap <= tolerance_ * objective || open_.empty()) {
        break;
      }
      visits += examples_.size() / 2 + improve(std::max(gap / 10, tolerance_ * objective / 2));
    }
    return model_.template cast<double>();
  }

 private:
  /// An example, and the part of `candidates_` that lists the classes it may move between.
  struct Open {
    Index row;
    Index first;
    Index count;
  };

  struct Survey {
    double objective;
    double gap;
  };

  Survey survey() {
    MatrixXf margins = group_.scores(Matrix(model_.template cast<double>()), examples_);
    Survey found{model_.template cast<double>().squaredNorm() / 2, 0};
    open_.clear();
    candidates_.clear();
    for (Index i = 0; i < examples_.size(); ++i) {
      float* margin = &margins(0, i);
      const float* share = &shares_(0, i);
      margin[tags_[i]] -= 1;
      const float top = margins.col(i).maxCoeff();
      float lowest_held = top;
      for (Index k = 0; k < group_.classes; ++k) {
        lowest_held = std::min(lowest_held, share[k] > 0 ? margin[k] : top);
        found.gap += share[k] * (top - margin[k]);
      }
      found.objective += cost_ * weights_(i) * (top - margin[tags_[i]]);
      // Classes that nearly compete are included, since they may before the next survey.
      constexpr float nearly = 0.1F;
      const Index first = std::ssize(candidates_);
      for (Index k = 0; k < group_.classes; ++k) {
        if (margin[k] >= lowest_held - nearly) {
          candidates_.push_back(static_cast<std::int32_t>(k));
        }
      }
      if (const Index count = std::ssize(candidates_) - first; count > 1 && weights_(i) > 0) {
        open_.push_back({i, first, count});
      }
    }
    return found;
  }

  /// Passes over the open examples until their gap is below `goal`, and returns the number of visits.
  Index improve(double goal) {
    Index visits = 0;
    for (double gap = 2 * goal; gap > goal && visits < 5 * examples_.size() && !open_.empty();) {
      random_.shuffle(open_);
      gap = 0;
      for (Open& example : open_) {
        gap += step(example);
      }
      visits += std::ssize(open_);
      std::erase_if(open_, [](const Open& example) { return example.count < 2; });
    }
    return visits;
  }

  /// Solves for one example's shares, drops the classes that are far from competing, and returns the gap
  /// that the example had.
  double step(Open& example) {
    const Index row = example.row;
    const auto input = examples_.inputs.col(row);
    const std::span<std::int32_t> classes(&candidates_[example.first], example.count);
    float* share = &shares_(0, row);
    const double total = cost_ * weights_(row);
    double top = -std::numeric_limits<double>::infinity();
    double held = 0;
    for (const Index k : classes) {
      const double margin = model_.col(k).dot(input) - (k == tags_[row] ? 1.0 : 0.0);
      top = std::max(top, margin);
      held += share[k] * margin;
      proposed_(k) = share[k] + margin / norms_(row);
    }
    const double level = simplex_level(classes, total);
    example.count = 0;
    for (const std::int32_t k : classes) {
      const auto next = static_cast<float>(std::max(0.0, proposed_(k) - level));
      if (next != share[k]) {
        model_.col(k) -= (next - share[k]) * input;
      }
      constexpr double far = 0.3;
      if (share[k] > 0 || (level - proposed_(k)) * norms_(row) < far) {
        classes[example.count++] = k;
      }
      share[k] = next;
    }
    return total * top - held;
  }

  /// The level above which the proposals sum to `total` (Michelot's projection on a simplex).
  [[nodiscard]] double simplex_level(std::span<const std::int32_t> classes, double total) const {
    double level = -std::numeric_limits<double>::infinity();
    for (Index last = std::ssize(classes) + 1;;) {
      double sum = 0;
      Index count = 0;
      for (const Index k : classes) {
        sum += proposed_(k) > level ? proposed_(k) : 0;
        count += proposed_(k) > level;
      }
      if (count >= last || count == 0) {
        return level;
      }
      last = count;
      level = (sum - total) / static_cast<double>(count);
    }
  }

  const TagGroup& group_;
  const ScaledExamples& examples_;
  double tolerance_;
  Index max_passes_;
  Random random_;
  double cost_ = 0;
  MatrixXf model_;
  MatrixXf shares_;
  VectorXf norms_;
  VectorXf weights_;
  std::vector<Index> tags_;
  std::vector<Open> open_;
  std::vector<std::int32_t> candidates_;
  Vector proposed_;
};

}  // namespace predstate::detail
