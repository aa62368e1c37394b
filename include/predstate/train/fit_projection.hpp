#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/run/affine.hpp"
#include "predstate/train/encoded_steps.hpp"
#include "predstate/train/split.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// Chooses at most 256 linear functions of wide inputs, in time linear in their number: the principal
/// components, the single rows that correlate most with the labels, and the categories' mean labels.
template <PREDSTATE_DEFERRED>
class ProjectionSurvey {
 public:
  /// `encode` gives a segment's `rows` wide inputs, of which the last `indicators` are categories.
  ProjectionSurvey(const SequenceSource& source, const Split& split, const Executor& executor,
                   std::function<EncodedSteps(const Segment&)> encode, Index rows, Index indicators)
      : source_(source),
        split_(split),
        executor_(executor),
        encode_(std::move(encode)),
        rows_(rows),
        indicators_(indicators) {}

  /// `segments` are those that have labels.
  [[nodiscard]] Affine fit(const std::vector<Segment>& segments, Index targets, Random random) const {
    const std::vector<Segment> pieces = cut_up(segments, 128);
    const Matrix mixes =
        targets <= most_mixes
            ? Matrix(Matrix::Identity(targets, targets))
            : Matrix(random.normal(most_mixes, targets) / std::sqrt(static_cast<double>(targets)));
    const Matrix sums = label_sums(sample_segments(pieces, 131'072, random.fork(labelled_sample)), mixes);
    const Index count = mixes.rows();
    const double steps = std::max(sums(rows_, count), 1.0);
    const Vector totals = sums.col(count).head(rows_);
    const Matrix cross = sums.topLeftCorner(rows_, count) - totals * sums.row(rows_).head(count) / steps;
    const Vector spreads = sums.col(count + 1).head(rows_) - totals.cwiseAbs2() / steps;

    const Matrix weights =
        side_by_side({principal_directions(sample_segments(pieces, 4096, random.fork(input_sample)),
                                           random.fork(first_basis)),
                      best_rows(cross.rowwise().squaredNorm().array() / (spreads.array().max(0) + 1)),
                      category_means(cross, totals)});
    return {weights.transpose(), Vector::Zero(weights.cols())};
  }

 private:
  enum Draw : Index { labelled_sample, input_sample, first_basis };

  static constexpr Index components = 128;
  static constexpr Index single_rows = 96;
  static constexpr Index most_mixes = 32;

  [[nodiscard]] Matrix sum(const std::vector<Segment>& pieces,
                           const std::function<predstate::Matrix(const Segment&)>& of) const {
    return sum_over_segments(source_, pieces, executor_, of);
  }

  /// Over the labelled training steps, the sum of [inputs; 1] [mixed targets; 1]^T, and then a column
  /// with the sum of the inputs' squares.
  [[nodiscard]] Matrix label_sums(const std::vector<Segment>& pieces, const Matrix& mixes) const {
    return sum(pieces, [&](const Segment& piece) {
      Deferred<EncodedSteps, Matrix> steps = encode_(piece);
      split_.for_each_held(piece, [&](Index first, Index end) {
        steps.targets.middleCols(first - piece.position, end - first).setConstant(missing);
      });
      const Matrix known = (!steps.targets.array().isNaN()).colwise().any().template cast<double>();
      const Matrix targets = steps.targets.array().isNaN().select(0, steps.targets);
      const Matrix inputs = stacked(steps.inputs.topRows(rows_), known);
      return side_by_side({inputs * Matrix(stacked(mixes * targets, known).transpose()),
                           Matrix(inputs.cwiseAbs2()) * Matrix(known.transpose())});
    });
  }

  /// By randomised subspace iteration. The first has unit variance, and the others are half whitened.
  [[nodiscard]] Matrix principal_directions(const std::vector<Segment>& pieces, Random random) const {
    const auto steps = static_cast<double>(total_steps(pieces));
    Matrix basis = random.normal(rows_, components);
    ArrayXd variances;
    for (int round = 0; round < 3; ++round) {
      const Matrix across = basis.transpose();
      const Matrix image = sum(pieces, [&](const Segment& piece) {
        const Matrix inputs = encode_(piece).inputs.topRows(rows_);
        return Matrix(inputs * Matrix((across * inputs).transpose() / steps));
      });
      const auto gram = spectrum(Matrix(Matrix(image.transpose()) * image));
      variances = gram.values.array().max(1e-12 * gram.values(0) + 1e-24).sqrt();
      basis = image * Matrix(gram.vectors * variances.inverse().matrix().asDiagonal());
    }
    return basis * (variances * variances(0)).sqrt().rsqrt().matrix().asDiagonal();
  }

  [[nodiscard]] Matrix best_rows(const ArrayXd& scores) const {
    std::vector<Index> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return scores(a) > scores(b); });
    Matrix picks = Matrix::Zero(rows_, single_rows);
    for (Index i = 0; i < single_rows; ++i) {
      picks(order[i], i) = 1;
    }
    return picks;
  }

  /// A rare category's mean is shrunk, as if it had also been seen on a few average steps.
  [[nodiscard]] Matrix category_means(const Matrix& cross, const Vector& counts) const {
    constexpr double average_steps = 4;
    Matrix means = Matrix::Zero(rows_, indicators_ > 0 ? cross.cols() : 0);
    for (Index row = rows_ - indicators_; row < rows_; ++row) {
      means.row(row) = cross.row(row) / (counts(row) + average_steps);
    }
    return means;
  }

  const SequenceSource& source_;
  const Split& split_;
  const Executor& executor_;
  std::function<EncodedSteps(const Segment&)> encode_;
  Index rows_;
  Index indicators_;
};

}  // namespace predstate::detail
