#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/learners/network.hpp"
#include "predstate/train/descent.hpp"

namespace predstate::detail {

/// Hidden sizes are rounded up to whole blocks, and those of 0 are left out.
inline Perceptron random_perceptron(Index inputs, const std::vector<Index>& hidden, Index outputs,
                                    const Layout& layout, Random& random) {
  // Hidden units start where GELU bends, and the outputs near zero.
  constexpr double hidden_gain = 0.6;
  constexpr double output_gain = 0.1;
  std::vector<Dense> layers;
  for (const Index units : hidden) {
    if (units > 0) {
      layers.push_back(random_dense(round_up(units, unit_block), inputs, hidden_gain, random));
      inputs = layers.back().output_size();
    }
  }
  layers.push_back(random_dense(outputs, inputs, output_gain, random));
  return {std::move(layers), Probabilities(outputs, layout.classes, layout.tag_groups)};
}

/// A loss summed over examples, and how many terms it has.
struct LossSum {
  double total = 0;
  double terms = 0;

  [[nodiscard]] double mean() const { return terms > 0 ? total / terms : 0; }
};

/// Runs a perceptron, and returns its cross-entropy for tag groups plus half its squared error for values. A
/// target that is NaN counts for nothing. The gradient will be that of `weight` times the loss.
template <class = void>
LossSum supervise(const Perceptron& network, InputOf<float> inputs, const Matrix& targets, float weight,
                  Backpropagation& context) {
  constexpr float least_probability = 1e-6F;
  const Probabilities& link = network.link();
  const Index tag_rows = link.classes() * link.groups();
  OutputOf<float> scores = context.buffer(network.output_size(), inputs.cols());
  network.forward(inputs, scores, context);
  softmax_groups(scores, link.classes(), link.groups(), context.scratch());
  OutputOf<float> slopes = context.slopes(scores);
  LossSum loss;
  for (Index column = 0; column < targets.cols(); ++column) {
    for (Index row = 0; row < targets.rows(); ++row) {
      const auto target = static_cast<float>(targets(row, column));
      const float error = std::isnan(target) ? 0 : scores(row, column) - target;
      if (row >= tag_rows && !std::isnan(target)) {
        loss.total += error * error / 2;
        loss.terms += 1;
      } else if (target > 0.5F) {
        loss.total -= std::log(scores(row, column) + least_probability);
        loss.terms += 1;
      }
      slopes(row, column) = weight * error;
    }
  }
  return loss;
}

/// Descends on batches that are drawn in proportion to the examples' weights. Targets for training may be
/// NaN. On a cluster, each rank brings examples of its own, or none.
template <class = void>
Perceptron train_perceptron(Perceptron first, const Problem& problem, const NetworkOptions& options,
                            Random random, const Executor& executor) {
  const Examples& examples = problem.training;
  std::vector<double> totals(examples.size());
  std::partial_sum(examples.weights.begin(), examples.weights.end(), totals.begin());
  Floats inputs(first.input_size(), options.batch);
  Matrix targets(first.output_size(), options.batch);
  const auto forward = [&](const Perceptron& network, Index /*update*/, Index /*shard*/,
                           Backpropagation& context) {
    if (examples.size() > 0) {
      for (Index i = 0; i < options.batch; ++i) {
        const Index drawn =
            std::upper_bound(totals.begin(), totals.end() - 1, random.uniform() * totals.back()) -
            totals.begin();
        copy_values(examples.inputs.col(drawn).data(), inputs.rows(), inputs.col(i).data(),
                    context.scratch());
        copy_columns(examples.targets.col(drawn), targets.col(i));
      }
      supervise(network, inputs, targets, 1, context);
    }
    return Matrix();
  };
  const auto validation_loss = [&held_out = problem.validation](const Perceptron& network,
                                                                Index /*updates*/) {
    if (held_out.size() == 0) {
      return 0.0;
    }
    return (applied(network, held_out.inputs) - held_out.targets)
        .colwise()
        .squaredNorm()
        .dot(held_out.weights);
  };
  return descend(std::move(first), {forward, validation_loss}, options.schedule, executor).best;
}

template <class>
Perceptron fit_network(const Problem& problem, const NetworkOptions& options) {
  problem.validate();
  Random random(problem.seed);
  Perceptron first =
      random_perceptron(problem.input_size(), options.units, problem.target_size(), problem.layout, random);
  return train_perceptron(std::move(first), problem, options, random, problem.executor.local());
}

}  // namespace predstate::detail
