#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/learners/trees/histogram.hpp"

namespace predstate::detail::trees {

/// The second of two classes only mirrors the first, and needs no channel.
inline Index mirrored_targets(const Layout& layout) { return layout.classes == 2 ? layout.tag_groups : 0; }

inline Index channels_for(Index targets, const Layout& layout) {
  const Index distinct = targets - mirrored_targets(layout);
  return distinct < 2 ? 2 : distinct < 4 ? 4 : most_channels;
}

/// A padded map from targets to channels, whose row for the weight is zero. With more targets than channels,
/// each tree judges its cuts along random directions; its leaves still fit every target.
template <PREDSTATE_DEFERRED>
MatrixXf channel_projection(Index targets, const Layout& layout, Random& random) {
  const Index mirrored = mirrored_targets(layout);
  const Index distinct = targets - mirrored;
  MatrixXf projection = MatrixXf::Zero(row_padding<float>, targets);
  for (Index i = 0; i < distinct; ++i) {
    const Index target = i < mirrored ? 2 * i : i + mirrored;
    if (distinct < most_channels) {
      projection(i + 1, target) = 1;
    } else {
      projection.col(target).segment(1, most_channels - 1) =
          Matrix(random.normal(most_channels - 1, 1)).template cast<float>();
    }
  }
  return projection;
}

/// Sends an example up if its input exceeds the threshold.
struct Rule {
  Index input = 0;
  float threshold = 0;
  /// Bins above this one go up.
  int bin = 0;
  /// Whether the threshold lies inside that bin, so that its examples go by their values.
  bool inside = false;
};

/// The steps on one node that forests and boosted trees share. It holds buffers, so a thread needs its own.
template <PREDSTATE_DEFERRED>
class Splitter {
 public:
  /// `channels` has a column for each training example.
  Splitter(const BinnedInputs<>& binned, const MatrixXf& channels, Index min_leaf, double penalty)
      : binned_(binned),
        channels_(channels),
        min_leaf_(static_cast<float>(min_leaf)),
        penalty_(static_cast<float>(penalty)),
        spare_(binned.size() + 1),
        codes_(binned.size()),
        gathered_(most_channels * binned.size()) {}

  [[nodiscard]] const float* gathered() const { return gathered_.data(); }

  /// Copies the channels of `rows` side by side into `gathered()`, and returns their sums.
  ChannelSums gather(std::span<const Row> rows) {
    return with_channels(channels_.rows(), [&](auto channels) {
      using Value = Eigen::Array<float, channels, 1>;
      Eigen::Array<double, channels, 1> sum = Eigen::Array<double, channels, 1>::Zero();
      float* to = gathered_.data();
      for (const Index row : rows) {
        const Value value = Value::Map(channels_.data() + row * channels);
        Value::Map(to) = value;
        to += channels;
        sum += value.template cast<double>();
      }
      ChannelSums total{};
      Value::Map(total.data()) = sum.template cast<float>();
      return total;
    });
  }

  /// Histograms hold no counts, so the least leaf is measured in examples of the node's mean weight.
  [[nodiscard]] Criterion criterion(const ChannelSums& total, Index count) const {
    return {total, total[0] * std::max((min_leaf_ - 0.99F) / static_cast<float>(count), 1e-5F), penalty_};
  }

  /// Turns a cut between bins into the best threshold among the values in the two bins beside it.
  Rule refine(const Cut& cut, const Criterion& criterion, std::span<const Row> rows) {
    const std::vector<float>& edges = binned_.edges(cut.input);
    const std::uint8_t* all_codes = binned_.codes(cut.input);
    std::uint8_t* codes = codes_.data();
    const Index count = std::ssize(rows);
    // Distances to the nearest bins in use; those on the wrong side wrap around and lose.
    const auto bin = static_cast<unsigned>(cut.bin);
    unsigned down = bin;
    auto up = static_cast<unsigned>(std::max<Index>(0, std::ssize(edges) - cut.bin - 1));
    for (Index i = 0; i < count; ++i) {
      const unsigned code = codes[i] = all_codes[rows[i]];
      down = std::min(down, bin - code);
      up = std::min(up, code - bin - 1);
    }
    const unsigned low = bin - down;
    const unsigned high = bin + 1 + up;
    const Index middle = std::min<Index>((low + high - 1) / 2, std::ssize(edges) - 1);
    const Rule coarse{cut.input, edges[middle], static_cast<int>(middle)};
    constexpr Index few_levels = 12;
    if (std::ssize(edges) < few_levels) {
      return coarse;
    }
    Index near = 0;
    for (Index i = 0; i < count; ++i) {
      spare_[near] = rows[i];
      near += codes[i] - low <= high - low;
    }
    if (near > std::max<Index>(256, count / 4)) {
      return coarse;
    }
    ChannelSums below = cut.below;
    nearby_.resize(near);
    for (Index i = 0; i < near; ++i) {
      nearby_[i] = {binned_.value(cut.input, spare_[i]), spare_[i]};
      add(below, spare_[i], all_codes[spare_[i]] == low ? -1 : 0);
    }
    std::sort(nearby_.begin(), nearby_.end());
    return best_nearby(coarse, below, criterion);
  }

  /// Moves the rows that go down to the front, in order, and returns their number.
  Index partition(const Rule& rule, std::span<Row> rows) {
    const std::uint8_t* codes = binned_.codes(rule.input);
    const int bin = rule.bin;
    const int divided_bin = rule.inside ? bin : -1;
    Row* spare = spare_.data();
    Index down = 0;
    Index up = 0;
    for (const Row row : rows) {
      const int code = codes[row];
      Index goes_up = code > bin;
      if (code == divided_bin) [[unlikely]] {
        goes_up = binned_.value(rule.input, row) > rule.threshold;
      }
      rows[down] = row;
      spare[up] = row;
      up += goes_up;
      down += 1 - goes_up;
    }
    std::copy_n(spare, up, rows.begin() + down);
    return down;
  }

 private:
  void add(ChannelSums& sums, Row row, float factor) const {
    for (Index c = 0; c < channels_.rows(); ++c) {
      sums[c] += factor * channels_(c, row);
    }
  }

  /// `below` sums the examples under all of `nearby_`.
  [[nodiscard]] Rule best_nearby(Rule rule, ChannelSums below, const Criterion& criterion) const {
    float best = 0;
    for (Index i = 0; i + 1 < std::ssize(nearby_); ++i) {
      add(below, nearby_[i].second, 1);
      const float share = below[0] / criterion.total[0];
      float squared_excess = 0;
      for (Index c = 1; c < channels_.rows(); ++c) {
        const float excess = below[c] - share * criterion.total[c];
        squared_excess += excess * excess;
      }
      const float gain = criterion.gain(below[0], squared_excess);
      if (gain > best && nearby_[i].first < nearby_[i + 1].first) {
        best = gain;
        rule.threshold = midway(nearby_[i].first, nearby_[i + 1].first);
        rule.inside = true;
      }
    }
    const std::vector<float>& edges = binned_.edges(rule.input);
    rule.bin = static_cast<int>(std::lower_bound(edges.begin(), edges.end(), rule.threshold) - edges.begin());
    return rule;
  }

  const BinnedInputs<>& binned_;
  const MatrixXf& channels_;
  float min_leaf_;
  float penalty_;
  std::vector<Row> spare_;
  std::vector<std::uint8_t> codes_;
  VectorXf gathered_;
  std::vector<std::pair<float, Row>> nearby_;
};

/// Where a node hangs in a tree under construction.
struct Branch {
  /// Negative for the root.
  Index parent = -1;
  int side = 0;
  Index depth = 0;

  /// Hangs a split here, and returns its two branches.
  template <class = void>
  std::array<Branch, 2> split(Tree& tree, const Rule& rule) const {
    const Index place = std::ssize(tree.splits);
    if (parent >= 0) {
      tree.splits[parent].children[side] = static_cast<std::int32_t>(place);
    }
    tree.splits.push_back({static_cast<std::int32_t>(rule.input), rule.threshold});
    return {{{place, 0, depth + 1}, {place, 1, depth + 1}}};
  }

  /// Hangs here the leaf whose values begin at `place`.
  template <class = void>
  void end(Tree& tree, Index place) const {
    require(place < std::numeric_limits<std::int32_t>::max(), "a tree has too many leaves");
    if (parent < 0) {
      tree.splits.emplace_back();
    } else {
      tree.splits[parent].children[side] = ~static_cast<std::int32_t>(place);
    }
  }
};

}  // namespace predstate::detail::trees
