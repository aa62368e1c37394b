#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <type_traits>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/run/layers.hpp"

namespace predstate::detail {

/// Uniform weights that give each output about `gain` times the inputs' deviation, and no bias.
inline Dense random_dense(Index outputs, Index inputs, double gain, Random& random) {
  Dense layer(outputs, inputs);
  const double reach = gain * std::sqrt(3.0 / static_cast<double>(std::max<Index>(inputs, 1)));
  for (Index j = 0; j < inputs; ++j) {
    for (Index i = 0; i < outputs; ++i) {
      layer.parameters()(i, j) = static_cast<float>(random.uniform(-reach, reach));
    }
  }
  return layer;
}

/// Walks a network's `fields` as an archive would, so that what is saved is also trained.
struct DenseFinder {
  std::vector<Dense*> found;

  template <class... Members>
  void operator()(Members&... members) {
    (visit(members), ...);
  }

  template <class T>
  void visit(T& member) {
    if constexpr (std::is_same_v<T, Dense>) {
      if (member.output_size() > 0) {
        found.push_back(&member);
      }
    } else if constexpr (std::ranges::range<T>) {
      for (auto& item : member) {
        visit(item);
      }
    } else if constexpr (std::is_class_v<T>) {
      T::fields(member, *this);
    }
  }
};

template <class Network>
std::vector<Dense*> dense_layers(Network& network) {
  DenseFinder finder;
  finder(network);
  return finder.found;
}

/// The layers under training, with the transposed weights that gradients flow back through.
class Parameters {
 public:
  /// The network must stay where it is.
  template <class Network>
  explicit Parameters(Network* network) : layers_(dense_layers(*network)), transposed_(layers_.size()) {
    for (Index i = 0; i < count(); ++i) {
      offsets_.push_back(offsets_.back() + layers_[i]->parameters().size());
      transposed_[i].setZero(round_up(layers_[i]->input_size(), unit_block), layers_[i]->output_size());
      refresh(i);
    }
  }

  [[nodiscard]] Index count() const { return std::ssize(layers_); }
  [[nodiscard]] Dense& layer(Index i) const { return *layers_[i]; }
  [[nodiscard]] Index index_of(const Dense& layer) const {
    return std::find(layers_.begin(), layers_.end(), &layer) - layers_.begin();
  }
  [[nodiscard]] const Floats& transposed(const Dense& layer) const { return transposed_[index_of(layer)]; }

  /// A gradient is one vector that holds each layer's `parameters()` in turn.
  [[nodiscard]] Index size() const { return offsets_.back(); }
  template <class Flat>
  [[nodiscard]] auto part(Flat& flat, Index i) const {
    const Floats& shape = layers_[i]->parameters();
    return std::remove_const_t<Flat>::Map(flat.data() + offsets_[i], shape.rows(), shape.cols());
  }

  /// Call after changing a layer.
  template <class = void>
  void refresh(Index i) {
    transposed_[i].topRows(layers_[i]->input_size()) = layers_[i]->weights().transpose();
  }

 private:
  std::vector<Dense*> layers_;
  std::vector<Floats> transposed_;
  std::vector<Index> offsets_{0};
};

}  // namespace predstate::detail
