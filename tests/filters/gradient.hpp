#pragma once

#include "predstate/train/backpropagation.hpp"
#include "support/catch.hpp"
#include "support/matrices.hpp"

/// Moves every weight away from zero, where some gradients vanish.
template <class Network>
void shake(Network& network, ps::Random& random) {
  for (ps::detail::Dense* layer : ps::detail::dense_layers(network)) {
    layer->weights() += 0.15F * random.normal(layer->output_size(), layer->input_size()).cast<float>();
  }
}

/// Compares the gradient of each `Dense` in a network with central differences. `forward(context)` runs the
/// network, sets its outputs' slopes and returns the loss.
template <class Network, class Forward>
void check_gradient(Network& network, const Forward& forward) {
  const ps::detail::Parameters parameters(&network);
  ps::detail::Backpropagation context(parameters);
  forward(context);
  const Eigen::MatrixXf gradient = context.finish();
  const auto loss = [&] {
    ps::detail::Backpropagation unfinished(parameters);
    return forward(unfinished);
  };

  ps::Random random(1);
  REQUIRE(parameters.count() > 0);
  for (Index i = 0; i < parameters.count(); ++i) {
    Eigen::MatrixXf& values = parameters.layer(i).parameters();
    const Eigen::MatrixXf original = values;
    const Eigen::MatrixXf own = parameters.part(gradient, i);
    // Along the gradient itself, and along random directions.
    for (int trial = 0; trial < 4; ++trial) {
      Eigen::MatrixXf direction = trial == 0 ? own : random.normal(own.rows(), own.cols()).cast<float>();
      direction.normalize();
      constexpr float step = 0.02F;
      values = original + step * direction;
      const double above = loss();
      values = original - step * direction;
      const double below = loss();
      values = original;
      CAPTURE(i, trial);
      CHECK(own.norm() > 0.01);
      CHECK((above - below) / (2 * step) ==
            Approx(own.cwiseProduct(direction).sum()).margin(1e-3 * own.norm() + 3e-4));
    }
  }
}
