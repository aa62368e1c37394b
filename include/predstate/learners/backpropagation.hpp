#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/learners/perceptron.hpp"
#include "predstate/train/problem.hpp"

namespace predstate::detail {

using Floats = Eigen::MatrixXf;

/// Uniform weights that give each output about `gain` times the inputs' deviation, and no bias.
inline Layer random_layer(Index outputs, Index inputs, double gain, Random& random) {
  Layer layer(outputs, inputs);
  const double reach = gain * std::sqrt(3.0 / static_cast<double>(std::max<Index>(inputs, 1)));
  for (Index j = 0; j < inputs; ++j) {
    for (Index i = 0; i < outputs; ++i) {
      layer.parameters()(i, j) = static_cast<float>(random.uniform(-reach, reach));
    }
  }
  return layer;
}

/// Hidden sizes are rounded up to whole blocks, and those of 0 are left out. The outputs start near zero.
inline Perceptron random_perceptron(Index inputs, const std::vector<Index>& hidden, Index outputs,
                                    const Layout& layout, Random& random) {
  std::vector<Layer> layers;
  for (const Index units : hidden) {
    if (units > 0) {
      layers.push_back(random_layer(round_up(units, unit_block), inputs, 0.6, random));
      inputs = layers.back().output_size();
    }
  }
  layers.push_back(random_layer(outputs, inputs, 0.1, random));
  return {std::move(layers), Probabilities(outputs, layout.classes, layout.tag_groups)};
}

inline std::vector<Layer*> layers_of(Perceptron& network) {
  std::vector<Layer*> layers;
  layers.reserve(network.layers().size());
  for (Layer& layer : network.layers()) {
    layers.push_back(&layer);
  }
  return layers;
}

/// The layers under training, with the transposed weights that gradients flow back through.
class Parameters {
 public:
  explicit Parameters(std::vector<Layer*> layers) : layers_(std::move(layers)), transposed_(layers_.size()) {
    for (Index i = 0; i < count(); ++i) {
      offsets_.push_back(offsets_.back() + layers_[i]->parameters().size());
      transposed_[i].setZero(round_up(layers_[i]->input_size(), unit_block), layers_[i]->output_size());
      refresh(i);
    }
  }

  [[nodiscard]] Index count() const { return std::ssize(layers_); }
  [[nodiscard]] Layer& layer(Index i) const { return *layers_[i]; }
  [[nodiscard]] Index index_of(const Layer& layer) const {
    return std::find(layers_.begin(), layers_.end(), &layer) - layers_.begin();
  }
  [[nodiscard]] const Floats& transposed(const Layer& layer) const { return transposed_[index_of(layer)]; }

  /// A gradient is one vector that holds each layer's `parameters()` in turn.
  [[nodiscard]] Index size() const { return offsets_.back(); }
  template <class Flat>
  [[nodiscard]] auto part(Flat& flat, Index i) const {
    const Floats& shape = layers_[i]->parameters();
    return std::remove_const_t<Flat>::Map(flat.data() + offsets_[i], shape.rows(), shape.cols());
  }

  /// Call after changing a layer.
  void refresh(Index i) {
    transposed_[i].topRows(layers_[i]->input_size()) = layers_[i]->weights().transpose();
  }

 private:
  std::vector<Layer*> layers_;
  std::vector<Floats> transposed_;
  std::vector<Index> offsets_{0};
};

/// Targets for a network's outputs, and how much each counts.
struct Supervision {
  /// NaN where there is none. Leading rows are one-hot groups, as `layout` says.
  const Matrix& targets;
  Layout layout;
  float weight = 1;
};

/// A loss summed over examples, and how many terms it has.
struct LossSum {
  double total = 0;
  double terms = 0;

  [[nodiscard]] double mean() const { return terms > 0 ? total / terms : 0; }
};

/// Cross-entropy for tag groups and squared error for values. Replaces `scores` by the loss's gradient.
inline LossSum differentiate_loss(OutputOf<float> scores, const Supervision& wanted, Scratch& scratch) {
  const Matrix& targets = wanted.targets;
  const Index tag_rows = wanted.layout.tag_rows();
  softmax_groups(scores, wanted.layout.classes, wanted.layout.tag_groups, scratch);
  LossSum loss;
  for (Index column = 0; column < targets.cols(); ++column) {
    for (Index row = 0; row < targets.rows(); ++row) {
      const auto target = static_cast<float>(targets(row, column));
      const float error = std::isnan(target) ? 0 : scores(row, column) - target;
      if (row >= tag_rows && !std::isnan(target)) {
        loss.total += error * error / 2;
        loss.terms += 1;
      } else if (target > 0.5F) {
        loss.total -= std::log(scores(row, column) + 1e-6F);
        loss.terms += 1;
      }
      scores(row, column) = wanted.weight * error;
    }
  }
  return loss;
}

/// Adds up the gradient of one shard of a batch. Every `slopes` argument is the loss's gradient with respect
/// to a layer's outputs, with padded rows.
class Backpropagation {
 public:
  explicit Backpropagation(const Parameters& parameters)
      : parameters_(parameters), gradient_(parameters.size(), 1) {}

  void reset() { gradient_.setZero(); }
  [[nodiscard]] const Floats& gradient() const { return gradient_; }
  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  Scratch& scratch() { return scratch_; }

  void accumulate(const Layer& layer, InputOf<float> slopes, InputOf<float> inputs) {
    auto gradient = parameters_.part(gradient_, parameters_.index_of(layer));
    if (ones_.rows() < slopes.cols()) {
      ones_.setOnes(slopes.cols(), 1);
    }
    multiply(slopes, inputs.transpose(), gradient.leftCols(inputs.rows()), Write::add);
    multiply(slopes, ones_.topRows(slopes.cols()), gradient.rightCols(1), Write::add);
  }

  /// Trains a network on `inputs`, and adds the loss's gradient with respect to them to `input_slopes`,
  /// which must be readable a block of units past its end, or have no rows.
  LossSum through(const Perceptron& network, InputOf<float> inputs, const Supervision& wanted,
                  OutputOf<float> input_slopes) {
    return through(network.layers(), 0, inputs, wanted, input_slopes, Write::add);
  }

 private:
  LossSum through(const std::vector<Layer>& layers, std::size_t i, InputOf<float> inputs,
                  const Supervision& wanted, OutputOf<float> input_slopes, Write write) {
    const Layer& layer = layers[i];
    Temporary<float> values(scratch_, layer.parameters().rows(), inputs.cols());
    auto outputs = values.topRows(layer.output_size());
    LossSum loss;
    if (i + 1 == layers.size()) {
      values.setZero();
      layer.apply(inputs, outputs);
      loss = differentiate_loss(outputs, wanted, scratch_);
    } else {
      Temporary<float> derivatives(scratch_, values.rows(), values.cols());
      layer.apply(inputs, outputs);
      activate(values.data(), values.size(), derivatives.data());
      // The next layer's input slopes overwrite its inputs, which it has used by then.
      loss = through(layers, i + 1, values, wanted, values, Write::replace);
      values.array() *= derivatives.array();
    }
    accumulate(layer, values, inputs);
    if (input_slopes.rows() > 0) {
      multiply(parameters_.transposed(layer), outputs, input_slopes, write);
    }
    return loss;
  }

  const Parameters& parameters_;
  Floats gradient_;
  Floats ones_;
  Scratch scratch_;
};

}  // namespace predstate::detail
