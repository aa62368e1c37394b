#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/core/random.hpp"
#include "predstate/train/problem.hpp"
#include "support/matrices.hpp"

/// Writes an example's targets, which start at zero.
using Teacher = std::function<void(const Vector& input, Eigen::Ref<Vector> target, ps::Random& random)>;

/// Standard normal inputs and unit weights.
inline ps::Examples taught(Index count, Index inputs, Index targets, std::uint64_t seed,
                           const Teacher& teacher) {
  ps::Random random(seed);
  ps::Examples examples{random.normal(inputs, count), Matrix::Zero(targets, count), Vector::Ones(count)};
  for (Index i = 0; i < count; ++i) {
    teacher(examples.inputs.col(i), examples.targets.col(i), random);
  }
  return examples;
}

inline ps::Examples unevenly_weighted(ps::Examples examples) {
  ps::Random random(11);
  for (double& weight : examples.weights) {
    weight = random.uniform(0.2, 3);
  }
  return examples;
}

inline constexpr double wave_noise = 0.1;

/// Target k is a wave in input k, with noise of deviation `wave_noise`.
inline void waves(const Vector& input, Eigen::Ref<Vector> target, ps::Random& random) {
  for (Index k = 0; k < target.size(); ++k) {
    target(k) = 5 + std::sin(2 * input(k % input.size())) + wave_noise * random.normal();
  }
}

/// Class k has a probability proportional to exp(2 * input k).
inline void softmax_tag(const Vector& input, Eigen::Ref<Vector> target, ps::Random& random) {
  Vector noisy = 2 * input.head(target.size());
  for (double& score : noisy) {
    score -= std::log(-std::log(random.uniform()));
  }
  Index tag = 0;
  noisy.maxCoeff(&tag);
  target(tag) = 1;
}

/// A baseline: for each input, the mean target of the `count` nearest examples.
inline Matrix nearest_neighbours(const ps::Examples& examples, const Matrix& inputs, Index count) {
  const Index size = inputs.rows();
  const double* known = examples.inputs.data();
  Matrix means = Matrix::Zero(examples.targets.rows(), inputs.cols());
  std::vector<std::pair<double, Index>> distances(examples.size());
  for (Index column = 0; column < inputs.cols(); ++column) {
    const double* input = &inputs(0, column);
    Index i = 0;
    for (auto& [distance, example] : distances) {
      distance = 0;
      example = i++;
      for (Index k = 0; k < size; ++k) {
        const double difference = known[example * size + k] - input[k];
        distance += difference * difference;
      }
    }
    std::partial_sort(distances.begin(), distances.begin() + count, distances.end());
    for (i = 0; i < count; ++i) {
      means.col(column) += examples.targets.col(distances[i].second) / static_cast<double>(count);
    }
  }
  return means;
}

inline double mean_squared_error(const Matrix& predicted, const ps::Examples& examples) {
  return (predicted - examples.targets).squaredNorm() / static_cast<double>(predicted.size());
}

inline double error_rate(const Matrix& scores, const ps::Examples& examples) {
  double wrong = 0;
  for (Index i = 0; i < scores.cols(); ++i) {
    Index tag = 0;
    scores.col(i).maxCoeff(&tag);
    wrong += 1 - examples.targets(tag, i);
  }
  return wrong / static_cast<double>(scores.cols());
}

/// The inputs less their weighted mean, over the root of their total variance.
inline Matrix standardised(const Matrix& inputs, const ps::Examples& examples) {
  const Vector shares = examples.weights / examples.weights.sum();
  const Vector mean = examples.inputs * shares;
  const double variance = (examples.inputs.colwise() - mean).colwise().squaredNorm().dot(shares);
  return (inputs.colwise() - mean) / std::sqrt(variance);
}

inline Matrix gaussian_kernel(const Matrix& a, const Matrix& b, double deviation) {
  Matrix kernel(a.cols(), b.cols());
  for (Index i = 0; i < a.cols(); ++i) {
    for (Index j = 0; j < b.cols(); ++j) {
      kernel(i, j) = std::exp(-(a.col(i) - b.col(j)).squaredNorm() / (2 * deviation * deviation));
    }
  }
  return kernel;
}
