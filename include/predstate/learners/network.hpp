#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/learners/descent.hpp"

namespace predstate {

struct NetworkOptions {
  /// Hidden layers, each rounded up to a multiple of 16 units.
  std::vector<Index> units{64};
  Index batch = 256;
  Schedule schedule{.updates = 600, .weight_decay = 0.03};
};

/// A small feed-forward network: squared error for values, cross-entropy for tags. It expects inputs and
/// values of about unit size, as a smoother gives them.
class Network {
 public:
  Network() = default;
  explicit Network(NetworkOptions options) : options_(std::move(options)) {
    require(options_.batch > 0 && options_.schedule.updates > 0,
            "a network needs a positive batch and updates");
  }

  [[nodiscard]] Perceptron fit(const Problem& problem) const {
    problem.validate();
    Random random(problem.seed);
    Perceptron network = detail::random_perceptron(problem.input_size(), options_.units,
                                                   problem.target_size(), problem.layout, random);
    Perceptron average = network;
    Perceptron best = network;
    detail::Parameters parameters(detail::layers_of(network));
    detail::Descent descent(parameters, detail::layers_of(average), options_.schedule);
    detail::Backpropagation gradient(parameters);

    // Examples are drawn in proportion to their weights.
    std::vector<double> totals(problem.training.size());
    std::partial_sum(problem.training.weights.begin(), problem.training.weights.end(), totals.begin());
    detail::Floats inputs(problem.input_size(), options_.batch);
    Matrix targets(problem.target_size(), options_.batch);
    while (!descent.finished()) {
      for (Index i = 0; i < options_.batch; ++i) {
        const Index drawn =
            std::upper_bound(totals.begin(), totals.end() - 1, random.uniform() * totals.back()) -
            totals.begin();
        inputs.col(i) = problem.training.inputs.col(drawn).cast<float>();
        targets.col(i) = problem.training.targets.col(drawn);
      }
      gradient.reset();
      gradient.through(network, inputs, {targets, problem.layout}, inputs.topRows(0));
      descent.update(gradient.gradient().cast<double>(), problem.executor);
      if (descent.wants_check() && descent.check(loss(average, problem.validation))) {
        best = average;
      }
    }
    return best;
  }

 private:
  static double loss(const Perceptron& network, const Examples& examples) {
    if (examples.size() == 0) {
      return 0;
    }
    return (applied(network, examples.inputs) - examples.targets)
        .colwise()
        .squaredNorm()
        .dot(examples.weights);
  }

  NetworkOptions options_;
};

}  // namespace predstate
