#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/run/estimator.hpp"
#include "predstate/train/lesson.hpp"

namespace predstate::detail {

/// An estimator's outputs for each column of a batch.
using Evaluation = std::function<Matrix(const Batch&, Pass)>;

template <class = void>
void smooth_in_pieces(const AnyEstimator& estimator, const Batch& batch, Matrix& outputs, Scratch& scratch) {
  Vector state(estimator.sizes().forward);
  for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
    Matrix inputs(batch.inputs.rows(), batch.packing.length(lane));
    Matrix own(outputs.rows(), inputs.cols());
    batch.packing.unpack(lane, batch.inputs, inputs);
    for (Index first = 0; first < inputs.cols(); first += batch.future_limit) {
      const Index count = std::min(batch.future_limit, inputs.cols() - first);
      estimator.run(Pass::smoothed, {Packing(1, count), scratch, Executor(), {state.data(), first}},
                    inputs.middleCols(first, count), own.middleCols(first, count));
    }
    batch.packing.pack(lane, own, outputs);
  }
}

template <class = void>
Matrix outputs_for(const AnyEstimator& estimator, const Batch& batch, Pass pass) {
  Scratch scratch;
  const EstimatorSizes sizes = estimator.sizes();
  Matrix outputs(sizes.outputs * (pass == Pass::smoothed ? 1 : sizes.leads), batch.inputs.cols());
  if (pass == Pass::smoothed && batch.future_limit > 0) {
    smooth_in_pieces(estimator, batch, outputs, scratch);
  } else {
    estimator.run(pass, {batch.packing, scratch, Executor()}, batch.inputs, outputs);
  }
  return outputs;
}
PREDSTATE_PRECOMPILED(outputs_for);

/// The result refers to `estimator`.
template <Estimator Core>
Evaluation evaluation_of(const Core& estimator) {
  return [&estimator](const Batch& batch, Pass pass) {
    return outputs_for(WithCore<const Core&>(estimator), batch, pass);
  };
}

/// The held-out examples of a lesson in the order of their steps, or the training ones if there are none.
/// Some of an example's targets may be NaN.
template <class = void>
Examples held_out_examples(const Corpus& validation, const Lesson& lesson) {
  Problem problem = gather_problem(validation, lesson, {}, validation.steps(), {.needed = Known::any});
  return std::move(problem.validation.size() > 0 ? problem.validation : problem.training);
}

/// The sum over a lesson's rows of the mean squared distance between inputs and targets, on its held-out
/// examples, or on the training ones if there are none. Infinite if it is not a number.
template <PREDSTATE_DEFERRED>
double held_out_loss(const Corpus& validation, const Lesson& lesson) {
  // Sums of squares for training and held-out steps, then their counts.
  const Matrix sums = validation.sum([&](const Batch& batch) {
    const Rows rows = lesson(batch);
    Matrix totals = Matrix::Zero(rows.targets.rows(), 4);
    for (Index t = 0; t < rows.targets.cols(); ++t) {
      const Index part = rows.held_out[t] != 0 ? 1 : 0;
      for (Index row = 0; row < totals.rows(); ++row) {
        if (const double target = rows.targets(row, t); !std::isnan(target)) {
          totals(row, part) += (rows.inputs(row, t) - target) * (rows.inputs(row, t) - target);
          totals(row, 2 + part) += 1;
        }
      }
    }
    return totals;
  });
  const Index part = sums.col(3).sum() > 0 ? 1 : 0;
  const double loss = sums.col(part).cwiseQuotient(sums.col(2 + part).cwiseMax(1)).sum();
  return std::isnan(loss) ? std::numeric_limits<double>::infinity() : loss;
}
PREDSTATE_PRECOMPILED(held_out_loss);

/// The steps on which a fit's candidates and its final model are scored.
template <class = void>
Corpus scored_steps(const Corpus& corpus) {
  return corpus.validation(32'768);
}

/// The outputs for the current step as inputs, beside the true targets.
template <PREDSTATE_DEFERRED>
Examples held_out_outputs(const Corpus& validation, const Evaluation& evaluate, Pass pass) {
  return held_out_examples(validation, [&](const Batch& batch) {
    return Rows{evaluate(batch, pass).topRows(batch.targets.rows()), batch.targets, batch.held_out};
  });
}
PREDSTATE_PRECOMPILED(held_out_outputs);

/// For each label, the steps at which it is known, and its errors there in the user's units.
struct LabelErrors {
  std::vector<Index> steps;
  std::vector<double> errors;
};

/// After those of the label rows come the errors of each direction and quaternion, as angles in degrees.
template <class = void>
std::vector<LabelErrors> label_errors(const LabelCoder& labels, Input outputs, Input targets,
                                      double power = 1) {
  const Matrix estimates = labels.decoded(outputs, power);
  Matrix truths = labels.decoded(targets);
  std::vector<LabelErrors> all(labels.label_rows());
  for (const std::vector<Index>& rows : labels.units()) {
    LabelErrors& angles = all.emplace_back();
    for (Index t = 0, target = labels.first_target(rows.front()); t < truths.cols(); ++t) {
      if (!std::isnan(targets(target, t))) {
        angles.steps.push_back(t);
        angles.errors.push_back(align_truth(rows, &estimates(0, t), &truths(0, t)));
      }
    }
  }
  for (Index row = 0; row < truths.rows(); ++row) {
    const LabelCodec& codec = labels.codec(row);
    for (Index t = 0, target = labels.first_target(row); t < truths.cols(); ++t) {
      if (!std::isnan(targets(target, t))) {
        all[row].steps.push_back(t);
        all[row].errors.push_back(codec.distance(estimates(row, t), truths(row, t)));
      }
    }
  }
  return all;
}

/// Root mean square errors, or the share of wrong tags.
struct Score {
  /// NaN for a label that is known at none of the steps.
  std::vector<double> by_label{};
  /// With equal weight for each label.
  double overall = missing;
  /// See `Summary::angle_errors`.
  std::vector<double> angles{};
};

template <class = void>
Score score_of(const LabelCoder& labels, const Examples& outputs, double power = 1) {
  const auto reported = [&](double mean_square) {
    return labels.has_tags() ? mean_square : std::sqrt(mean_square);
  };
  Score score;
  double sum = 0;
  double scored = 0;
  for (const auto& [steps, errors] : label_errors(labels, outputs.inputs, outputs.targets, power)) {
    const double mean_square = std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                               static_cast<double>(errors.size());
    if (std::ssize(score.by_label) == labels.label_rows()) {
      score.angles.push_back(reported(mean_square));
      continue;
    }
    score.by_label.push_back(reported(mean_square));
    sum += errors.empty() ? 0 : mean_square;
    scored += errors.empty() ? 0 : 1;
  }
  score.overall = reported(sum / scored);
  return score;
}
PREDSTATE_PRECOMPILED(score_of);

}  // namespace predstate::detail
