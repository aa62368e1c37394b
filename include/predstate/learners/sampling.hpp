#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/train/problem.hpp"

namespace predstate::detail {

/// The number of an example.
using Row = std::int32_t;

/// The examples that have any weight.
template <PREDSTATE_DEFERRED>
std::vector<Row> weighted_rows(const Examples& examples) {
  require(examples.size() < std::numeric_limits<Row>::max() / 2, examples.size(), " examples are too many");
  std::vector<Row> rows(examples.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::erase_if(rows, [&](Row row) { return examples.weights(row) <= 0; });
  return rows;
}

/// At most `most` of them, drawn at random and ascending.
template <PREDSTATE_DEFERRED>
std::vector<Row> sample_rows(const Examples& examples, Index most, std::uint64_t seed) {
  std::vector<Row> rows = weighted_rows(examples);
  if (std::ssize(rows) > most) {
    Random(seed).shuffle(rows);
    rows.resize(most);
    std::sort(rows.begin(), rows.end());
  }
  return rows;
}

template <PREDSTATE_DEFERRED>
Examples sample_examples(const Examples& examples, Index most, std::uint64_t seed) {
  const std::vector<Row> rows = sample_rows(examples, most, seed);
  const Index count = std::ssize(rows);
  Examples sample{Matrix(examples.inputs.rows(), count), Matrix(examples.targets.rows(), count),
                  Vector(count)};
  for (Index i = 0; i < count; ++i) {
    sample.inputs.col(i) = examples.inputs.col(rows[i]);
    sample.targets.col(i) = examples.targets.col(rows[i]);
    sample.weights(i) = examples.weights(rows[i]);
  }
  return sample;
}

/// The mean weight of the examples that have any.
template <PREDSTATE_DEFERRED>
double unit_weight(const Examples& examples) {
  return examples.weights.sum() / static_cast<double>((examples.weights.array() > 0).count());
}

/// The weighted mean of the inputs, and their total variance, which is 1 if they are constant.
struct InputSpread {
  Vector mean;
  double variance = 0;

  template <PREDSTATE_DEFERRED>
  explicit InputSpread(const Examples& examples)
      : mean(examples.inputs * examples.weights / examples.weights.sum()) {
    for (Index i = 0; i < examples.size(); ++i) {
      variance += examples.weights(i) * (examples.inputs.col(i) - mean).squaredNorm();
    }
    variance /= examples.weights.sum();
    variance = variance > 1e-24 * mean.squaredNorm() ? variance : 1;
  }
};

}  // namespace predstate::detail
