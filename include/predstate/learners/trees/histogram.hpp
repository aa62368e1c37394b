#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>

#include "predstate/learners/trees/binned_inputs.hpp"

// An example brings 2, 4 or 8 channels to a tree: its weight, then its weighted targets. A histogram sums
// them for a bundle of eight inputs, as [bin][input][channel], so that one pass over the bins searches all
// eight.

namespace predstate::detail::trees {

inline constexpr Index bundle_size = 8;
inline constexpr Index most_channels = 8;

using ChannelSums = std::array<float, most_channels>;
/// One example's bins in a bundle.
using BundleCodes = std::array<std::uint8_t, bundle_size>;

/// Up to `bundle_size` inputs. Spare places repeat the last.
struct Bundle {
  std::array<Index, bundle_size> inputs{};
  std::array<const std::uint8_t*, bundle_size> codes{};
  Index bins = 0;

  template <class = void>
  Bundle(const BinnedInputs<>& binned, std::span<const Index> chosen) {
    for (Index i = 0; i < bundle_size; ++i) {
      inputs[i] = chosen[std::min(i, std::ssize(chosen) - 1)];
      codes[i] = binned.codes(inputs[i]);
      bins = std::max(bins, std::ssize(binned.edges(inputs[i])) + 1);
    }
  }

  void read(Row row, BundleCodes& to) const {
    BundleCodes found;
#pragma GCC unroll 8
    for (Index i = 0; i < bundle_size; ++i) {
      found[i] = codes[i][row];
    }
    to = found;
  }
};

/// A cut between a bin and the next.
struct Cut {
  /// The fall in weighted squared error; zero if there is no cut.
  float gain = 0;
  Index input = 0;
  Index bin = 0;
  ChannelSums below{};
};

/// What a node's cuts are judged by.
struct Criterion {
  ChannelSums total{};
  /// Each side must weigh more than this.
  float least_weight = 0;
  /// Added to each side's weight.
  float penalty = 0;

  /// The gain of a cut whose lower side has this weight, and target sums this far (squared) from their share
  /// of the total.
  [[nodiscard]] float gain(float weight, float squared_excess) const {
    const float other = total[0] - weight;
    const float allowed = std::min(weight, other) > least_weight ? 1.0F : 0.0F;
    return allowed * squared_excess * (total[0] + 2 * penalty) /
           std::max((weight + penalty) * (other + penalty), 1e-30F);
  }
};

/// Calls `task` with the number of channels as a compile-time constant.
template <class Task>
auto with_channels(Index channels, const Task& task) {
  if (channels == 2) {
    return task(std::integral_constant<int, 2>());
  }
  return channels == 4 ? task(std::integral_constant<int, 4>()) : task(std::integral_constant<int, 8>());
}

/// Adds examples to a histogram. `values` has one column of channels for each of `codes`.
template <int Channels>
void accumulate(std::span<const BundleCodes> codes, const float* values, float* histogram) {
  using Value = Eigen::Array<float, Channels, 1>;
  for (const BundleCodes& example : codes) {
    const Value value = Value::Map(values);
    values += Channels;
#pragma GCC unroll 8
    for (Index i = 0; i < bundle_size; ++i) {
      float* sums = histogram + (example[i] * bundle_size + i) * Channels;
      const Value sum = Value::Map(sums) + value;
      Value::Map(sums) = sum;
    }
  }
}

/// 0, 1, 2 and so on.
inline std::span<const std::uint8_t> first_bins(Index count) {
  static const auto all = [] {
    std::array<std::uint8_t, max_bins> bins{};
    std::iota(bins.begin(), bins.end(), 0);
    return bins;
  }();
  return {all.data(), static_cast<std::size_t>(count)};
}

/// The best cut of a bundle. `bins` ascend, and hold all that are not empty.
template <int Channels, class Lanes = Eigen::Array<float, bundle_size, 1>>
Cut best_cut(const Bundle& bundle, const float* histogram, std::span<const std::uint8_t> bins,
             const Criterion& criterion) {
  constexpr Index stride = bundle_size * Channels;
  const float total = criterion.total[0];
  const float least = criterion.least_weight;
  const float penalty = criterion.penalty;
  std::array<float, Channels> means{};
  for (int c = 1; c < Channels; ++c) {
    means[c] = criterion.total[c] / total;
  }
  std::array<Lanes, Channels> below;
  below.fill(Lanes::Zero());
  std::array<Lanes, max_bins> gains;
  Lanes best = Lanes::Zero();
  for (Index b = 0; b + 1 < std::ssize(bins); ++b) {
    const float* sums = histogram + bins[b] * stride;
    std::array<Lanes, Channels> added;
    for (Index i = 0; i < bundle_size; ++i) {
#pragma GCC unroll 8
      for (int c = 0; c < Channels; ++c) {
        added[c][i] = sums[i * Channels + c];
      }
    }
    below[0] += added[0];
    Lanes excess = Lanes::Zero();
#pragma GCC unroll 8
    for (int c = 1; c < Channels; ++c) {
      below[c] += added[c];
      excess += (below[c] - means[c] * below[0]).square();
    }
    // `Criterion::gain` for eight inputs, up to a factor. A side that is too light makes it negative.
    const Lanes above = total - below[0];
    const Lanes gain = excess / ((below[0] + penalty) * (above + penalty)).max(1e-30F);
    gains[b] = gain.min((below[0].min(above) - least) * 1e30F);
    best = best.max(gains[b]);
  }
  Index lane = 0;
  const float top = best.maxCoeff(&lane);
  Cut cut;
  if (top > 0) {
    cut = {top * (total + 2 * penalty), bundle.inputs[lane]};
    for (Index b = 0; b == 0 || gains[b - 1][lane] != top; ++b) {
      cut.bin = bins[b];
      for (int c = 0; c < Channels; ++c) {
        cut.below[c] += histogram[cut.bin * stride + lane * Channels + c];
      }
    }
  }
  return cut;
}

}  // namespace predstate::detail::trees
