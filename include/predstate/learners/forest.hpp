#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "predstate/detail/product.hpp"
#include "predstate/learners/trees/splitter.hpp"

namespace predstate {

struct ForestOptions {
  Index trees = 100;
  Index max_depth = 30;
  /// The fewest examples in a leaf. By default 1 if all targets are tags, else 5.
  std::optional<Index> min_leaf{};
  /// The inputs that each split draws. By default the root of their number if all targets are tags, else a
  /// third.
  std::optional<Index> inputs_per_split{};
  /// Whether each tree draws its examples with replacement.
  bool bootstrap = true;
};

namespace detail::trees {

/// Grows one deep tree. Every node draws its own inputs, so no histogram outlives its node.
template <PREDSTATE_DEFERRED>
class ForestGrower {
 public:
  /// `targets` are the problem's, less their mean. No option is left to its default.
  ForestGrower(const Problem& problem, const BinnedInputs<>& binned, const MatrixXf& targets,
               const ForestOptions& options, Random random)
      : problem_(problem),
        binned_(binned),
        targets_(targets),
        options_(options),
        random_(random),
        inputs_(binned.varying()),
        splitter_(binned, channels_, *options.min_leaf, 0),
        codes_(binned.size()),
        histogram_(VectorXf::Zero(max_bins * bundle_size * most_channels)) {}

  Tree grow() {
    std::vector<Row> drawn = draw_rows();
    Tree tree{.width = targets_.rows()};
    std::vector<std::pair<Branch, std::span<Row>>> open{{{}, drawn}};
    while (!open.empty()) {
      const auto [branch, rows] = open.back();
      open.pop_back();
      const bool pure = is_pure(rows);
      const bool may_split =
          !pure && branch.depth < options_.max_depth && std::ssize(rows) >= 2 * *options_.min_leaf;
      const std::optional<Rule> rule = may_split ? best_rule(rows) : std::nullopt;
      const Index down = rule ? splitter_.partition(*rule, rows) : 0;
      if (down == 0 || down == std::ssize(rows)) {
        branch.end(tree, add_leaf(tree, rows, pure));
        continue;
      }
      const auto branches = branch.split(tree, *rule);
      open.emplace_back(branches[1], rows.subspan(down));
      open.emplace_back(branches[0], rows.first(down));
    }
    return tree;
  }

 private:
  std::vector<Row> draw_rows() {
    const Vector& weights = problem_.training.weights;
    std::vector<Row> rows = weighted_rows(problem_.training);
    VectorXf draws = VectorXf::Constant(weights.size(), options_.bootstrap ? 0 : 1);
    for (Index i = 0; options_.bootstrap && i < std::ssize(rows); ++i) {
      ++draws(rows[random_.below(std::ssize(rows))]);
    }
    std::erase_if(rows, [&](Row row) { return draws(row) == 0; });
    const MatrixXf projection = channel_projection(targets_.rows(), problem_.layout, random_);
    channels_.resize(channels_for(targets_.rows(), problem_.layout), weights.size());
    detail::multiply(projection, targets_, channels_);
    channels_.row(0).setOnes();
    const double unit = weights.maxCoeff();
    for (const Row row : rows) {
      channels_.col(row) *= draws(row) * static_cast<float>(std::max(1e-12, weights(row) / unit));
    }
    return rows;
  }

  [[nodiscard]] bool is_pure(std::span<const Row> rows) const {
    const float* first = &targets_(0, rows[0]);
    return std::all_of(rows.begin() + 1, rows.end(), [&](Row row) {
      return std::equal(first, first + targets_.rows(), &targets_(0, row));
    });
  }

  /// Draws more inputs than asked only while none of them can be cut.
  std::optional<Rule> best_rule(std::span<const Row> rows) {
    const Criterion criterion = splitter_.criterion(splitter_.gather(rows), std::ssize(rows));
    const Index available = std::ssize(inputs_);
    const Index wanted = *options_.inputs_per_split;
    Cut best;
    for (Index first = 0; first < available && (first < wanted || best.gain <= 0);) {
      const Index end = std::min({available, first + bundle_size, first < wanted ? wanted : available});
      for (Index i = first; i < end; ++i) {
        std::swap(inputs_[i], inputs_[i + random_.below(available - i)]);
      }
      const Bundle bundle(binned_, std::span(inputs_).subspan(first, end - first));
      const Cut cut = with_channels(channels_.rows(),
                                    [&](auto channels) { return search<channels>(bundle, rows, criterion); });
      best = cut.gain > best.gain ? cut : best;
      first = end;
    }
    return best.gain > 0 ? std::optional(splitter_.refine(best, criterion, rows)) : std::nullopt;
  }

  template <int Channels>
  Cut search(const Bundle& bundle, std::span<const Row> rows, const Criterion& criterion) {
    const std::span<BundleCodes> codes(codes_.data(), rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      bundle.read(rows[i], codes[i]);
    }
    accumulate<Channels>(codes, splitter_.gathered(), histogram_.data());
    // Most nodes are tiny, and leave most bins empty.
    const auto bins =
        std::ssize(rows) * bundle_size < bundle.bins ? bins_in_use(codes) : first_bins(bundle.bins);
    const Cut cut = best_cut<Channels>(bundle, histogram_.data(), bins, criterion);
    for (const Index bin : bins) {
      histogram_.template segment<bundle_size * Channels>(bin * bundle_size * Channels).setZero();
    }
    return cut;
  }

  std::span<const std::uint8_t> bins_in_use(std::span<const BundleCodes> codes) {
    std::array<std::uint64_t, max_bins / 64> marks{};
    for (const BundleCodes& example : codes) {
      for (const unsigned code : example) {
        marks[code / 64] |= std::uint64_t{1} << (code % 64);
      }
    }
    std::size_t count = 0;
    for (std::size_t word = 0; word < marks.size(); ++word) {
      for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
        bins_[count++] = static_cast<std::uint8_t>(64 * word + std::countr_zero(bits));
      }
    }
    return {bins_.data(), count};
  }

  /// Returns the leaf's place. Pure leaves with the same tags share one, which keeps the model small.
  Index add_leaf(Tree& tree, std::span<const Row> rows, bool pure) {
    const Index place = std::ssize(tree.leaves);
    if (pure && problem_.layout.tag_rows() == tree.width) {
      const std::string_view tags(reinterpret_cast<const char*>(&targets_(0, rows[0])),
                                  tree.width * sizeof(float));
      if (const auto [known, is_new] = pure_leaves_.emplace(tags, place); !is_new) {
        return known->second;
      }
    }
    sums_.setZero(tree.width);
    double weight = 0;
    for (const Row row : rows) {
      sums_ += channels_(0, row) * targets_.col(row).template cast<double>();
      weight += channels_(0, row);
    }
    for (const double sum : sums_) {
      tree.leaves.push_back(static_cast<float>(sum / (weight * static_cast<double>(options_.trees))));
    }
    return place;
  }

  const Problem& problem_;
  const BinnedInputs<>& binned_;
  const MatrixXf& targets_;
  const ForestOptions& options_;
  Random random_;
  std::vector<Index> inputs_;
  MatrixXf channels_;
  Splitter<> splitter_;
  std::vector<BundleCodes> codes_;
  VectorXf histogram_;
  std::array<std::uint8_t, max_bins> bins_{};
  Vector sums_;
  std::unordered_map<std::string_view, Index> pure_leaves_;
};

template <PREDSTATE_DEFERRED>
TreeEnsemble fit_forest(const Problem& problem, ForestOptions options) {
  problem.validate();
  const Matrix no_further_examples;
  const BinnedInputs<> binned(problem, no_further_examples, max_bins);
  const Index inputs = problem.input_size();
  const bool only_tags = problem.layout.tag_rows() == problem.target_size();
  options.min_leaf = options.min_leaf.value_or(only_tags ? 1 : 5);
  options.inputs_per_split = options.inputs_per_split.value_or(
      only_tags ? static_cast<Index>(std::sqrt(inputs)) : divide_up(inputs, 3));

  const Examples& training = problem.training;
  const Vector mean = training.targets * training.weights / training.weights.sum();
  const MatrixXf targets = (training.targets.colwise() - mean).template cast<float>();
  std::vector<Tree> trees(options.trees);
  problem.executor.for_each(options.trees, [&](Index i) {
    trees[i] = ForestGrower<>(problem, binned, targets, options, Random(problem.seed).fork(i)).grow();
  });
  return {inputs, mean, std::move(trees), Probabilities(problem.target_size())};
}
PREDSTATE_PRECOMPILED(fit_forest);

}  // namespace detail::trees

/// A random forest (Breiman, 2001) whose trees predict all targets. Splits lower the squared error, which
/// for tags is the Gini impurity.
class Forest {
 public:
  Forest() = default;
  explicit Forest(ForestOptions options) : options_(options) {
    require(std::min({options.trees, options.max_depth, options.min_leaf.value_or(1),
                      options.inputs_per_split.value_or(1)}) > 0,
            "a forest's trees, max_depth, min_leaf and inputs_per_split must be positive");
  }

  template <class = void>
  [[nodiscard]] TreeEnsemble fit(const Problem& problem) const {
    return detail::trees::fit_forest(problem, options_);
  }

 private:
  ForestOptions options_;
};

}  // namespace predstate
