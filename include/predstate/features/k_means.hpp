#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/features/centres.hpp"
#include "predstate/train/problem.hpp"

namespace predstate::detail {

/// k-means++ (Arthur and Vassilvitskii, 2007). It stops early once every point is a centre.
template <PREDSTATE_DEFERRED>
Matrix seed_centres(const Matrix& points, Index count, Random& random) {
  Matrix centres(points.rows(), std::min(count, points.cols()));
  Vector distances = Vector::Constant(points.cols(), std::numeric_limits<double>::infinity());
  Index chosen = random.below(points.cols());
  for (Index found = 0; found < centres.cols();) {
    centres.col(found++) = points.col(chosen);
    for (Index i = 0; i < points.cols(); ++i) {
      distances(i) = std::min(distances(i), (points.col(i) - points.col(chosen)).squaredNorm());
    }
    const double total = distances.sum();
    if (!(total > 0)) {
      return centres.leftCols(found);
    }
    double remaining = random.uniform() * total;
    for (chosen = 0; chosen + 1 < points.cols() && remaining >= distances(chosen);) {
      remaining -= distances(chosen++);
    }
  }
  return centres;
}

/// At most `count` centres of the columns, by a few of Lloyd's rounds; fewer if fewer points differ. A
/// centre that loses all its points stays where it is.
template <PREDSTATE_DEFERRED>
Matrix k_means(const Matrix& points, Index count, Random random) {
  require(count > 0 && points.cols() > 0, "k-means needs at least one centre and one point");
  constexpr int rounds = 12;
  Matrix centres = seed_centres(points, count, random);
  Scratch scratch;
  for (int round = 0; round < rounds; ++round) {
    Matrix sums = Matrix::Zero(centres.rows(), centres.cols());
    Vector sizes = Vector::Zero(centres.cols());
    Centres(centres).measure(points, scratch, [&](Index i, auto distances) {
      const Index owner = nearest(distances.data(), centres.cols());
      sums.col(owner) += points.col(i);
      ++sizes(owner);
    });
    for (Index centre = 0; centre < centres.cols(); ++centre) {
      if (sizes(centre) > 0) {
        centres.col(centre) = sums.col(centre) / sizes(centre);
      }
    }
  }
  return centres;
}
PREDSTATE_PRECOMPILED(k_means);

/// The training inputs of each tag.
template <PREDSTATE_DEFERRED>
std::vector<Matrix> inputs_by_tag(const Problem& problem) {
  const Examples& examples = problem.training;
  std::vector<Matrix> groups;
  for (Index tag = 0; tag < problem.layout.classes; ++tag) {
    Matrix& group =
        groups.emplace_back(problem.input_size(), (examples.targets.row(tag).array() > 0.5).count());
    for (Index i = 0, taken = 0; taken < group.cols(); ++i) {
      if (examples.targets(tag, i) > 0.5) {
        group.col(taken++) = examples.inputs.col(i);
      }
    }
  }
  return groups;
}
PREDSTATE_PRECOMPILED(inputs_by_tag);

/// `count` centres in all, an equal share within each tag. What a rare tag cannot use goes to the others.
template <PREDSTATE_DEFERRED>
Matrix k_means_by_tag(const Problem& problem, Index count) {
  std::vector<Matrix> groups = inputs_by_tag(problem);
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Matrix& a, const Matrix& b) { return a.cols() < b.cols(); });
  std::vector<Index> shares;
  for (const Matrix& group : groups) {
    shares.push_back(std::min(group.cols(), count / (std::ssize(groups) - std::ssize(shares))));
    count -= shares.back();
  }
  problem.executor.for_each(std::ssize(groups), [&](Index i) {
    groups[i] = shares[i] > 0 ? k_means(groups[i], shares[i], Random(problem.seed).fork(i))
                              : Matrix(problem.input_size(), 0);
  });
  return side_by_side(groups);
}
PREDSTATE_PRECOMPILED(k_means_by_tag);

}  // namespace predstate::detail
