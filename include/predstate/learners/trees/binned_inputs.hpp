#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "predstate/learners/sampling.hpp"

namespace predstate::detail::trees {

inline constexpr Index max_bins = 256;

/// A threshold that `low` does not exceed and `high` does.
inline float midway(float low, float high) {
  const float middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

/// Every input of the training examples, then of any further ones, as the number of its quantile bin.
/// The examples must outlive it.
template <PREDSTATE_DEFERRED>
class BinnedInputs {
 public:
  BinnedInputs(const Problem& problem, const Matrix& further, Index bins)
      : training_(problem.training.inputs),
        further_(further),
        codes_(round_up(size(), block), training_.rows()),
        edges_(training_.rows()) {
    require(inputs() > 0 && problem.target_size() > 0, "trees need at least one input and one target");
    // A small sample is enough, since a chosen cut is then refined on the values themselves.
    const std::vector<Row> sample = sample_rows(problem.training, 2048, problem.seed);
    // A band of inputs fills a cache line of each example.
    constexpr Index band = 8;
    problem.executor.for_each(divide_up(inputs(), band), [&](Index i) {
      const Index first = i * band;
      MatrixXf values(codes_.rows(), std::min(band, inputs() - first));
      values.bottomRows(codes_.rows() - size()).setZero();
      for (Index row = 0; row < size(); ++row) {
        const double* from = example(row) + first;
        for (Index j = 0; j < values.cols(); ++j) {
          values(row, j) = static_cast<float>(from[j]);
        }
      }
      require(!values.hasNaN(), "trees cannot learn from inputs that are NaN");
      for (Index j = 0; j < values.cols(); ++j) {
        edges_[first + j] =
            quantile_edges({&values(0, j), static_cast<std::size_t>(training_.cols())}, sample, bins);
        encode(first + j, &values(0, j));
      }
    });
  }

  [[nodiscard]] Index size() const { return training_.cols() + further_.cols(); }
  [[nodiscard]] Index inputs() const { return training_.rows(); }
  /// Bin b holds the values above edge b - 1 and up to edge b.
  [[nodiscard]] const std::vector<float>& edges(Index input) const { return edges_[input]; }
  [[nodiscard]] const std::uint8_t* codes(Index input) const { return &codes_(0, input); }
  [[nodiscard]] float value(Index input, Row row) const { return static_cast<float>(example(row)[input]); }

  /// The inputs that take more than one value.
  [[nodiscard]] std::vector<Index> varying() const {
    std::vector<Index> found;
    for (Index input = 0; input < inputs(); ++input) {
      if (!edges_[input].empty()) {
        found.push_back(input);
      }
    }
    return found;
  }

 private:
  static constexpr Index block = 8;

  [[nodiscard]] const double* example(Index row) const {
    return row < training_.cols() ? &training_(0, row) : &further_(0, row - training_.cols());
  }

  static std::vector<float> quantile_edges(std::span<const float> values, const std::vector<Row>& sample,
                                           Index bins) {
    // The extremes keep a rare value from being missed.
    const auto all = VectorXf::Map(values.data(), std::ssize(values));
    std::vector<float> sorted{all.minCoeff(), all.maxCoeff()};
    for (const Row row : sample) {
      sorted.push_back(values[row]);
    }
    std::sort(sorted.begin(), sorted.end());
    std::vector<Index> rises;
    for (Index i = 1; i < std::ssize(sorted); ++i) {
      if (sorted[i] > sorted[i - 1]) {
        rises.push_back(i);
      }
    }
    std::vector<float> edges;
    for (Index i = 0, start = 0; i < std::ssize(rises); ++i) {
      const Index bins_left = bins - std::ssize(edges);
      if (std::ssize(rises) - i < bins_left || (rises[i] - start) * bins_left >= std::ssize(sorted) - start) {
        start = rises[i];
        edges.push_back(midway(sorted[start - 1], sorted[start]));
      }
    }
    return edges;
  }

  /// Binary searches without branches, `block` side by side.
  void encode(Index input, const float* values) {
    std::array<float, max_bins> edges{};
    edges.fill(std::numeric_limits<float>::infinity());
    std::copy(edges_[input].begin(), edges_[input].end(), edges.begin());
    Index first_step = 1;
    while (2 * first_step <= std::ssize(edges_[input])) {
      first_step *= 2;
    }
    std::uint8_t* codes = &codes_(0, input);
    for (Index first = 0, end = codes_.rows(); first < end; first += block) {
      std::array<Index, block> found{};
      for (Index step = first_step; step > 0; step /= 2) {
#pragma GCC unroll 8
        for (Index i = 0; i < block; ++i) {
          found[i] += step & -static_cast<Index>(values[first + i] > edges[found[i] + step - 1]);
        }
      }
#pragma GCC unroll 8
      for (Index i = 0; i < block; ++i) {
        codes[first + i] = static_cast<std::uint8_t>(found[i]);
      }
    }
  }

  const Matrix& training_;
  const Matrix& further_;
  MatrixOf<std::uint8_t> codes_;
  std::vector<std::vector<float>> edges_;
};

}  // namespace predstate::detail::trees
