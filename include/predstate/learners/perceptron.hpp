#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/learners/probabilities.hpp"
#include "predstate/run/layers.hpp"

namespace predstate {

/// Layers with GELU between them, in single precision, and a softmax on any tag groups.
class Perceptron {
 public:
  static constexpr std::string_view saved_name = "perceptron";

  Perceptron() = default;
  Perceptron(std::vector<detail::Dense> layers, Probabilities link)
      : layers_(std::move(layers)), link_(link) {
    validate();
  }

  [[nodiscard]] Index input_size() const { return layers_.front().input_size(); }
  [[nodiscard]] Index output_size() const { return layers_.back().output_size(); }
  [[nodiscard]] const std::vector<detail::Dense>& layers() const { return layers_; }
  std::vector<detail::Dense>& layers() { return layers_; }
  [[nodiscard]] const Probabilities& link() const { return link_; }

  /// The scores before the softmax: see layers.hpp.
  template <class Context>
  void forward(InputOf<float> inputs, OutputOf<float> scores, Context& context) const {
    Index hidden_rows = 0;
    for (std::size_t i = 1; i < layers_.size(); ++i) {
      hidden_rows += layers_[i].input_size();
    }
    auto hidden = context.buffer(hidden_rows, inputs.cols());
    Index row = 0;
    const auto run = [&](const detail::Dense& layer, InputOf<float> given) {
      if (&layer == &layers_.back()) {
        detail::dense(layer, given, scores, context);
        return;
      }
      const OutputOf<float> units = hidden.middleRows(row, layer.output_size());
      detail::dense(layer, given, units, context);
      detail::gelu(units, context);
      row += layer.output_size();
    };
    run(layers_.front(), inputs);
    for (std::size_t i = 1; i < layers_.size(); ++i) {
      run(layers_[i], hidden.middleRows(row - layers_[i].input_size(), layers_[i].input_size()));
    }
  }

  template <class = void>
  [[gnu::flatten, gnu::noinline]] void apply(InputOf<float> inputs, Output outputs, Scratch& scratch) const {
    // The hidden units of this many columns stay in the first cache.
    constexpr Index block = 32;
    detail::Inference context(scratch);
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      Temporary<float> scores(scratch, output_size(), count);
      forward(inputs.middleCols(first, count), scores, context);
      detail::copy_columns(scores, outputs.middleCols(first, count), scratch);
      link_.apply_in_place(outputs.middleCols(first, count), scratch);
    }
  }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    Temporary<float> narrow(scratch, inputs.rows(), inputs.cols());
    detail::copy_columns(inputs, narrow, scratch);
    apply(Eigen::Ref<const detail::Floats>(narrow), outputs, scratch);
  }

  static void fields(auto& self, auto& archive) { archive(self.layers_, self.link_); }

  void validate() const {
    bool fits = !layers_.empty() && link_.input_size() == output_size();
    for (std::size_t i = 1; i < layers_.size(); ++i) {
      fits = fits && layers_[i].input_size() == layers_[i - 1].output_size() &&
             layers_[i].input_size() % detail::unit_block == 0;
    }
    require(fits, "the layers of a network do not fit together");
  }

 private:
  std::vector<detail::Dense> layers_;
  Probabilities link_;
};

}  // namespace predstate
