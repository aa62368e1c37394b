#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/detail/product.hpp"
#include "predstate/learners/trees/best_first.hpp"
#include "predstate/learners/trees/boosting_loss.hpp"

namespace predstate {

struct BoostingProgress {
  /// The number of rounds done.
  Index rounds = 0;
  /// Cross-entropy of the tag groups plus half the squared error of the values; NaN without validation.
  double validation_loss = missing;
};

struct BoostedTreesOptions {
  /// The most rounds. A round adds one shared tree, or one tree for each target.
  Index rounds = 300;
  double learning_rate = 0.1;
  Index max_leaves = 31;
  Index max_depth = 12;
  /// The fewest examples in a leaf.
  Index min_leaf = 20;
  /// Shrinks a leaf as this many examples with no error would.
  double penalty = 1;
  /// The shares of the examples and of the inputs that a round draws.
  double row_fraction = 0.5;
  double input_fraction = 1;
  /// For each input, up to 256. By default one for every 200 examples, between 63 and 255. Thresholds are not
  /// confined to the edges of bins.
  std::optional<Index> bins{};
  /// Whether all targets share each tree, whose leaves then hold vectors. Much faster with many targets.
  bool shared_trees = true;
  /// Stops after this many rounds without a lower validation loss. The best round is the one returned.
  Index patience = 20;
  /// Called after each round. Returning false ends the training.
  std::function<bool(const BoostingProgress&)> keep_going{};
};

namespace detail::trees {

/// One run of boosting.
template <PREDSTATE_DEFERRED>
class Booster {
 public:
  Booster(const Problem& problem, const BoostedTreesOptions& options)
      : problem_(problem),
        options_(options),
        binned_(problem, problem.validation.inputs,
                options.bins.value_or(std::clamp<Index>(problem.training.size() / 200, 63, 255))),
        inputs_(binned_.varying()),
        loss_(problem),
        grower_(binned_, channels_,
                {options.max_leaves, options.max_depth, options.min_leaf, options.penalty}, problem.executor),
        random_(problem.seed) {}

  TreeEnsemble run() {
    const Index targets = problem_.target_size();
    double least = loss_.validated() ? loss_.validation_loss() : missing;
    Index best_round = 0;
    const Index width = options_.shared_trees ? targets : 1;
    std::vector<Tree> trees;
    for (Index round = 1; round <= options_.rounds && round - best_round <= options_.patience; ++round) {
      draw_inputs(round);
      draw_rows();
      loss_.differentiate();
      for (Index first = 0; first < targets; first += width) {
        trees.push_back(fit_tree(first, width));
      }
      const double loss = loss_.validated() ? loss_.validation_loss() : missing;
      if (!loss_.validated() || loss < least) {
        least = loss;
        best_round = round;
      }
      if (options_.keep_going && !options_.keep_going({round, loss})) {
        break;
      }
    }
    trees.resize(best_round * (targets / width));
    return {problem_.input_size(), loss_.base(), std::move(trees),
            Probabilities(targets, problem_.layout.classes, problem_.layout.tag_groups)};
  }

 private:
  void draw_inputs(Index round) {
    // A bundle costs the same however full it is.
    const auto wanted =
        static_cast<Index>(std::ceil(options_.input_fraction * static_cast<double>(inputs_.size())));
    const Index count = std::min(std::ssize(inputs_), round_up(wanted, bundle_size));
    if (count < std::ssize(inputs_)) {
      random_.shuffle(inputs_);
    } else if (round > 1) {
      return;
    }
    grower_.use_inputs(std::span(inputs_).first(count), problem_.training.size());
  }

  void draw_rows() {
    fitted_.resize(binned_.size());
    others_.resize(binned_.size());
    const Vector& weights = problem_.training.weights;
    const double fraction = options_.row_fraction;
    Index drawn = 0;
    for (Row row = 0, end = static_cast<Row>(binned_.size()); row < end; ++row) {
      fitted_[drawn] = row;
      others_[row - drawn] = row;
      if (row < weights.size() && weights(row) > 0) {
        drawn += fraction >= 1 || random_.uniform() < fraction;
      }
    }
    fitted_.resize(drawn);
    others_.resize(binned_.size() - drawn);
  }

  void fill_channels(Index first_output, Index width) {
    if (width == 1) {
      channels_.resize(2, problem_.training.size());
      for (const Row row : fitted_) {
        channels_(0, row) = loss_.curvatures()(first_output, row);
        channels_(1, row) = loss_.descents()(first_output, row);
      }
      return;
    }
    MatrixXf projection = channel_projection(width, problem_.layout, random_);
    channels_.resize(channels_for(width, problem_.layout), problem_.training.size());
    detail::multiply(projection, loss_.descents(), channels_);
    projection.row(0).setConstant(1 / static_cast<float>(width));
    detail::multiply(projection, loss_.curvatures(), channels_.topRows(1));
  }

  Tree fit_tree(Index first_output, Index width) {
    fill_channels(first_output, width);
    Tree tree{.first_output = first_output, .width = width};
    // Each tree starts from ascending rows, which read memory in order.
    std::vector<Row> fitted = fitted_;
    std::vector<Row> others = others_;
    const auto leaves = grower_.grow(tree, fitted, others);
    tree.leaves.resize(leaves.size() * width);
    for (Index i = 0; i < std::ssize(leaves); ++i) {
      leaves[i].branch.end(tree, i * width);
    }
    problem_.executor.for_each(std::ssize(leaves), [&](Index i) {
      const auto values = std::span(tree.leaves).subspan(i * width, width);
      loss_.newton_step(leaves[i].fitted, first_output, options_.learning_rate, options_.penalty, values);
      loss_.advance(leaves[i].fitted, first_output, values);
      loss_.advance(leaves[i].others, first_output, values);
    });
    return tree;
  }

  const Problem& problem_;
  const BoostedTreesOptions& options_;
  BinnedInputs<> binned_;
  std::vector<Index> inputs_;
  BoostingLoss<> loss_;
  MatrixXf channels_;
  BestFirstGrower<> grower_;
  Random random_;
  std::vector<Row> fitted_;
  std::vector<Row> others_;
};

template <class = void>
TreeEnsemble fit_boosted_trees(const Problem& problem, const BoostedTreesOptions& options) {
  problem.validate();
  return Booster<>(problem, options).run();
}
PREDSTATE_PRECOMPILED(fit_boosted_trees);

}  // namespace detail::trees

/// Gradient-boosted trees on histograms: squared error for values, cross-entropy for tags.
class BoostedTrees {
 public:
  BoostedTrees() = default;
  explicit BoostedTrees(BoostedTreesOptions options) : options_(std::move(options)) {
    const BoostedTreesOptions& o = options_;
    require(std::min({o.rounds, o.max_depth, o.min_leaf, o.patience}) > 0 && o.max_leaves > 1,
            "boosted trees need positive rounds, max_depth, min_leaf and patience, and two leaves or more");
    for (const double share : {o.learning_rate, o.row_fraction, o.input_fraction}) {
      require(share > 0 && share <= 1, "learning_rate, row_fraction and input_fraction must be in (0, 1]");
    }
    require(o.penalty >= 0, "the penalty of boosted trees must not be negative");
    require(o.bins.value_or(2) > 1 && o.bins.value_or(2) <= detail::trees::max_bins, "trees take 2 to ",
            detail::trees::max_bins, " bins");
  }

  template <class = void>
  [[nodiscard]] TreeEnsemble fit(const Problem& problem) const {
    return detail::trees::fit_boosted_trees(problem, options_);
  }

 private:
  BoostedTreesOptions options_;
};

}  // namespace predstate
