#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "predstate/learners/trees/splitter.hpp"

namespace predstate::detail::trees {

/// Grows small trees, always splitting the leaf that gains most. Only the smaller child of a split is
/// summed; the other's histograms are what remains of the parent's.
template <PREDSTATE_DEFERRED>
class BestFirstGrower {
 public:
  struct Limits {
    Index leaves;
    Index depth;
    Index min_leaf;
    double penalty;
  };

  struct Leaf {
    Branch branch{};
    /// The examples that the tree is fitted to, and those that only follow its rules.
    std::span<Row> fitted{};
    std::span<Row> others{};
    Criterion criterion{};
    Cut cut{};
    Index histogram = 0;
  };

  BestFirstGrower(const BinnedInputs<>& binned, const MatrixXf& channels, Limits limits,
                  const Executor& executor)
      : binned_(binned),
        channels_(channels),
        limits_(limits),
        executor_(executor),
        splitter_(binned, channels, limits.min_leaf, limits.penalty) {}

  /// Chooses the inputs that trees may cut, of the first `rows` examples.
  void use_inputs(std::span<const Index> inputs, Index rows) {
    bundles_.clear();
    for (std::size_t first = 0; first < inputs.size(); first += bundle_size) {
      bundles_.emplace_back(binned_, inputs.subspan(first));
    }
    codes_.resize(bundles_.size());
    executor_.for_each(std::ssize(bundles_), [&](Index i) {
      const Bundle bundle = bundles_[i];
      codes_[i].resize(rows);
      BundleCodes* codes = codes_[i].data();
      for (Row row = 0; row < rows; ++row) {
        bundle.read(row, codes[row]);
      }
    });
  }

  /// Adds splits to an empty tree, and returns its leaves for the caller to fill. Reorders both lists.
  std::vector<Leaf> grow(Tree& tree, std::span<Row> fitted, std::span<Row> others) {
    std::vector<Leaf> leaves{{{}, fitted, others}};
    search(leaves[0], nullptr);
    while (std::ssize(leaves) < limits_.leaves) {
      Leaf& parent = *std::max_element(leaves.begin(), leaves.end(),
                                       [](const Leaf& a, const Leaf& b) { return a.cut.gain < b.cut.gain; });
      if (parent.cut.gain <= 0) {
        break;
      }
      const Rule rule = splitter_.refine(parent.cut, parent.criterion, parent.fitted);
      const Index down = splitter_.partition(rule, parent.fitted);
      if (down == 0 || down == std::ssize(parent.fitted)) {
        parent.cut = {};
        continue;
      }
      const Index others_down = splitter_.partition(rule, parent.others);
      const auto branches = parent.branch.split(tree, rule);
      Leaf small{branches[0], parent.fitted.first(down), parent.others.first(others_down)};
      Leaf large{branches[1], parent.fitted.subspan(down), parent.others.subspan(others_down)};
      if (small.fitted.size() > large.fitted.size()) {
        std::swap(small, large);
      }
      small.histogram = std::ssize(leaves);
      large.histogram = parent.histogram;
      large.criterion = parent.criterion;
      if (std::ssize(leaves) + 1 < limits_.leaves && can_split(large)) {
        search(small, &large);
      }
      parent = large;
      leaves.push_back(small);
    }
    return leaves;
  }

 private:
  [[nodiscard]] bool can_split(const Leaf& leaf) const {
    return leaf.branch.depth < limits_.depth && std::ssize(leaf.fitted) >= 2 * limits_.min_leaf;
  }

  /// Finds the best cuts of a leaf and of its sibling, which comes with their parent's sums.
  void search(Leaf& leaf, Leaf* sibling) {
    const Index count = std::ssize(leaf.fitted);
    const Index bundles = std::ssize(bundles_);
    if (count == 0) {
      return;
    }
    leaf.criterion = splitter_.criterion(splitter_.gather(leaf.fitted), count);
    if (sibling) {
      ChannelSums rest = sibling->criterion.total;
      for (Index c = 0; c < most_channels; ++c) {
        rest[c] -= leaf.criterion.total[c];
      }
      sibling->criterion = splitter_.criterion(rest, std::ssize(sibling->fitted));
    }
    histograms_.resize(std::max(std::ssize(histograms_), leaf.histogram + 1));
    histograms_[leaf.histogram].resize(max_bins * bundle_size * channels_.rows(), bundles);
    cuts_.assign(bundles, {});
    const auto search_one = [&](Index i) {
      with_channels(channels_.rows(), [&](auto channels) { search_bundle<channels>(i, leaf, sibling); });
    };
    // Handing out less work than this costs more than it saves.
    constexpr Index worth_sharing = 16'000;
    ((count + max_bins) * bundles < worth_sharing ? Executor() : executor_).for_each(bundles, search_one);
    for (const auto& [own, siblings] : cuts_) {
      leaf.cut = own.gain > leaf.cut.gain ? own : leaf.cut;
      if (sibling && siblings.gain > sibling->cut.gain) {
        sibling->cut = siblings;
      }
    }
  }

  template <int Channels>
  void search_bundle(Index i, const Leaf& leaf, const Leaf* sibling) {
    const Bundle& bundle = bundles_[i];
    const Index size = bundle.bins * bundle_size * Channels;
    auto histogram = histograms_[leaf.histogram].col(i).head(size);
    histogram.setZero();
    // Fetching codes in a loop of their own lets many cache misses overlap.
    constexpr std::size_t chunk = 256;
    std::array<BundleCodes, chunk> codes;
    const BundleCodes* all_codes = codes_[i].data();
    for (std::size_t first = 0; first < leaf.fitted.size(); first += chunk) {
      const auto rows = leaf.fitted.subspan(first, std::min(chunk, leaf.fitted.size() - first));
      std::transform(rows.begin(), rows.end(), codes.begin(), [&](Row row) { return all_codes[row]; });
      accumulate<Channels>({codes.data(), rows.size()}, splitter_.gathered() + first * Channels,
                           histogram.data());
    }
    if (can_split(leaf)) {
      cuts_[i].first = best_cut<Channels>(bundle, histogram.data(), first_bins(bundle.bins), leaf.criterion);
    }
    if (sibling) {
      auto rest = histograms_[sibling->histogram].col(i).head(size);
      rest -= histogram;
      cuts_[i].second = best_cut<Channels>(bundle, rest.data(), first_bins(bundle.bins), sibling->criterion);
    }
  }

  const BinnedInputs<>& binned_;
  const MatrixXf& channels_;
  Limits limits_;
  Executor executor_;
  Splitter<> splitter_;
  std::vector<Bundle> bundles_;
  std::vector<std::vector<BundleCodes>> codes_;
  /// For each leaf, a column for each bundle.
  std::vector<MatrixXf> histograms_;
  std::vector<std::pair<Cut, Cut>> cuts_;
};

}  // namespace predstate::detail::trees
