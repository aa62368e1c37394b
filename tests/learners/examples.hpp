#pragma once

#include <functional>

#include "predstate/core/concepts.hpp"
#include "predstate/core/random.hpp"
#include "predstate/train/problem.hpp"

namespace ps = predstate;
using ps::Index;
using ps::Matrix;
using ps::Vector;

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

/// Target k is a wave in input k, with noise of deviation 0.1.
inline void waves(const Vector& input, Eigen::Ref<Vector> target, ps::Random& random) {
  for (Index k = 0; k < target.size(); ++k) {
    target(k) = 5 + std::sin(2 * input(k % input.size())) + 0.1 * random.normal();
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

inline double largest_difference(const Matrix& a, const Matrix& b) {
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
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
