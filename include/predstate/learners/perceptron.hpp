#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/learners/probabilities.hpp"
#include "predstate/run/affine.hpp"

namespace predstate {

namespace detail {

/// A layer of a network. Hidden layers have a multiple of `unit_block` units.
using Layer = AffineOf<float>;
inline constexpr Index unit_block = row_padding<float>;

/// One block of units, which Eigen keeps in vector registers.
using Units = Eigen::Array<float, unit_block, 1>;

EIGEN_ALWAYS_INLINE Units load_units(const float* from) { return Units::Map(from); }
EIGEN_ALWAYS_INLINE void store_units(float* to, const Units& units) { Units::Map(to) = units; }
EIGEN_ALWAYS_INLINE Units logistic(const Units& x) { return 0.5F + 0.5F * Units(0.5F * x).tanh(); }

/// GELU in its logistic form is x * logistic(steepness * x).
inline constexpr float gelu_steepness = 1.702F;

/// Applies GELU in place. If `slopes` is given, it gets the derivatives, in the same layout.
[[gnu::flatten]] inline void activate(float* values, Index count, float* slopes = nullptr) {
  for (Index i = 0; i < count; i += unit_block) {
    const Units x = load_units(values + i);
    const Units gate = logistic(gelu_steepness * x);
    store_units(values + i, x * gate);
    if (slopes != nullptr) {
      store_units(slopes + i, gate + gelu_steepness * x * gate * (1 - gate));
    }
  }
}

}  // namespace detail

/// Layers with GELU between them, in single precision, and a softmax on any tag groups.
class Perceptron {
 public:
  static constexpr std::string_view saved_name = "perceptron";

  Perceptron() = default;
  Perceptron(std::vector<detail::Layer> layers, Probabilities link)
      : layers_(std::move(layers)), link_(link) {
    validate();
  }

  [[nodiscard]] Index input_size() const { return layers_.front().input_size(); }
  [[nodiscard]] Index output_size() const { return layers_.back().output_size(); }
  [[nodiscard]] const std::vector<detail::Layer>& layers() const { return layers_; }
  std::vector<detail::Layer>& layers() { return layers_; }
  [[nodiscard]] const Probabilities& link() const { return link_; }

  void apply(InputOf<float> inputs, Output outputs, Scratch& scratch) const {
    constexpr Index block = 32;
    Index widest = 0;
    for (const detail::Layer& layer : layers_) {
      widest = std::max(widest, layer.output_size());
    }
    Temporary<float> buffers(
        scratch, detail::round_up(widest, detail::unit_block) * std::min(block, inputs.cols()), 2);
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      const auto result = [&](Index i) {
        return Eigen::MatrixXf::Map(buffers.col(i % 2).data(), layers_[i].output_size(), count);
      };
      layers_.front().apply(inputs.middleCols(first, count), result(0));
      for (Index i = 1; i < std::ssize(layers_); ++i) {
        detail::activate(result(i - 1).data(), result(i - 1).size());
        layers_[i].apply(result(i - 1), result(i));
      }
      outputs.middleCols(first, count) = result(std::ssize(layers_) - 1).cast<double>();
      link_.apply_in_place(outputs.middleCols(first, count), scratch);
    }
  }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    Temporary<float> narrow(scratch, inputs.rows(), inputs.cols());
    narrow = inputs.cast<float>();
    apply(Eigen::Ref<const Eigen::MatrixXf>(narrow), outputs, scratch);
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
  std::vector<detail::Layer> layers_;
  Probabilities link_;
};

}  // namespace predstate
