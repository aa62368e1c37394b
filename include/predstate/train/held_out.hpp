#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "predstate/run/estimator.hpp"
#include "predstate/train/lesson.hpp"

namespace predstate::detail {

/// An estimator's outputs for each column of a batch.
using Evaluation = std::function<Matrix(const Batch&, Pass)>;

template <Estimator Core>
void smooth_in_pieces(const Core& estimator, const Batch& batch, Matrix& outputs, Scratch& scratch) {
  Vector state(estimator.forward_size());
  for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
    Matrix inputs(batch.inputs.rows(), batch.packing.length(lane));
    Matrix own(outputs.rows(), inputs.cols());
    batch.packing.unpack(lane, batch.inputs, inputs);
    for (Index first = 0; first < inputs.cols(); first += batch.future_limit) {
      const Index count = std::min(batch.future_limit, inputs.cols() - first);
      estimator.smooth({Packing(1, count), scratch, Executor(), {state.data(), first}},
                       inputs.middleCols(first, count), own.middleCols(first, count));
    }
    batch.packing.pack(lane, own, outputs);
  }
}

/// The result refers to `estimator`.
template <Estimator Core>
Evaluation evaluation_of(const Core& estimator) {
  return [&estimator](const Batch& batch, Pass pass) {
    Scratch scratch;
    const Executor serial;
    const Run run{batch.packing, scratch, serial};
    Matrix outputs(estimator.output_size() * (pass == Pass::smoothed ? 1 : estimator.leads()),
                   batch.inputs.cols());
    if (pass == Pass::smoothed && batch.future_limit > 0) {
      smooth_in_pieces(estimator, batch, outputs, scratch);
    } else if (pass == Pass::smoothed) {
      estimator.smooth(run, batch.inputs, outputs);
    } else {
      estimator.filter(run, batch.inputs, outputs);
    }
    return outputs;
  };
}

/// The held-out examples of a lesson in the order of their steps, or the training ones if there are none.
inline Examples held_out_examples(const Corpus& validation, const Lesson& lesson) {
  Problem problem = gather_problem(validation, lesson, {}, validation.steps());
  return std::move(problem.validation.size() > 0 ? problem.validation : problem.training);
}

/// The mean squared distance between a lesson's inputs and targets, on its held-out examples, or on the
/// training ones if there are none. Infinite if it is not a number.
inline double held_out_loss(const Corpus& validation, const Lesson& lesson) {
  const Matrix sums = validation.sum([&](const Batch& batch) {
    const Rows rows = lesson(batch);
    Matrix totals(2, 2);
    for (const Index held_out : {0, 1}) {
      const Examples examples = select_examples(rows, held_out == 1);
      totals(0, held_out) = (examples.inputs - examples.targets).squaredNorm();
      totals(1, held_out) = static_cast<double>(examples.size());
    }
    return totals;
  });
  const Index part = sums(1, 1) > 0 ? 1 : 0;
  const double loss = sums(0, part) / sums(1, part);
  return std::isnan(loss) ? std::numeric_limits<double>::infinity() : loss;
}

/// The outputs for the current step as inputs, beside the true targets.
inline Examples held_out_outputs(const Corpus& validation, const Evaluation& evaluate, Pass pass) {
  return held_out_examples(validation, [&](const Batch& batch) {
    return Rows{evaluate(batch, pass).topRows(batch.targets.rows()), batch.targets, batch.held_out};
  });
}

/// Each label's error at each step, in the user's units.
inline Matrix label_errors(const LabelCoder& labels, Input outputs, Input targets, double power = 1) {
  Matrix errors(labels.label_rows(), outputs.cols());
  Matrix truth(errors.rows(), errors.cols());
  labels.decode(outputs, power, errors);
  labels.decode(targets, 1, truth);
  for (Index i = 0; i < errors.size(); ++i) {
    errors(i) = labels.error(i % errors.rows(), errors(i), truth(i));
  }
  return errors;
}

/// The root mean square error, or the share of wrong tags.
inline double mean_error(const LabelCoder& labels, const Examples& outputs, double power = 1) {
  const Matrix errors = label_errors(labels, outputs.inputs, outputs.targets, power);
  const double mean = errors.squaredNorm() / static_cast<double>(errors.size());
  return labels.has_tags() ? mean : std::sqrt(mean);
}

}  // namespace predstate::detail
