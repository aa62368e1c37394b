#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/train/parameters.hpp"

namespace predstate::detail {

/// The context of a forward pass under training: see layers.hpp. It keeps every buffer and each layer's
/// backward pass until `finish` runs those in reverse. "Slopes" are the loss's gradient with respect to
/// values. A backward pass reads its outputs' slopes, and adds to its inputs'.
class Backpropagation {
 public:
  static constexpr bool trains = true;

  explicit Backpropagation(const Parameters& parameters) : parameters_(parameters) {}

  Scratch& scratch() { return scratch_; }

  /// Uninitialised memory that lasts until `finish`. Its values have no slopes.
  Eigen::Map<Floats> storage(Index rows, Index columns) {
    if (used_ == memory_.size()) {
      memory_.emplace_back();
    }
    Floats& memory = memory_[used_++];
    if (memory.size() < rows * columns) {
      memory.resize(rows, columns);
    }
    return {memory.data(), rows, columns};
  }

  /// For values that one layer writes and another reads. Their slopes begin at zero.
  OutputOf<float> buffer(Index rows, Index columns) {
    // Every column then begins on a whole vector, and no load straddles two cache lines.
    const Index stride = round_up(rows, packet_size<float>);
    float* values = storage(stride, columns).data();
    float* zeros = storage(stride, columns).data();
    std::fill_n(zeros, stride * columns, 0.0F);
    buffers_.push_back({values, zeros, stride * columns, std::vector<char>(stride)});
    return Floats::Map(values, rows, columns, Eigen::OuterStride<>(stride));
  }

  /// Takes the backward pass of a layer that has written `outputs`, which are rows of a `buffer`.
  void remember(InputOf<float> outputs, std::function<void()> backward) {
    if (const auto [buffer, row] = locate(outputs); buffer != nullptr) {
      std::fill_n(buffer->is_learned.begin() + row, outputs.rows(), 1);
      backward_passes_.push_back(std::move(backward));
    }
  }

  /// The slopes of `values`, but for trailing rows that depend on no parameter: those need none.
  [[nodiscard]] OutputOf<float> slopes(InputOf<float> values) {
    const auto [buffer, row] = locate(values);
    Index rows = buffer != nullptr ? values.rows() : 0;
    while (rows > 0 && buffer->is_learned[row + rows - 1] == 0) {
      --rows;
    }
    float* first = rows > 0 ? buffer->slopes + (values.data() - buffer->values) : nullptr;
    return Floats::Map(first, rows, values.cols(), Eigen::OuterStride<>(rows > 0 ? values.outerStride() : 0));
  }

  /// Adds to the gradient of a layer's weights and bias.
  template <class = void>
  void accumulate(const Dense& layer, InputOf<float> inputs, InputOf<float> output_slopes) {
    auto gradient = parameters_.part(gradient_, parameters_.index_of(layer));
    const Index rows = layer.output_size();
    if (ones_.rows() < inputs.cols()) {
      ones_.setOnes(inputs.cols(), 1);
    }
    multiply(output_slopes, inputs.transpose(), gradient.topLeftCorner(rows, inputs.rows()), Write::add);
    multiply(output_slopes, ones_.topRows(inputs.cols()), gradient.topRightCorner(rows, 1), Write::add);
  }

  /// Adds to the slopes of a layer's leading inputs, or replaces them.
  template <class = void>
  void pass_back(const Dense& layer, InputOf<float> output_slopes, OutputOf<float> input_slopes,
                 Write write = Write::add) const {
    if (input_slopes.size() > 0) {
      multiply(parameters_.transposed(layer), output_slopes, input_slopes, write);
    }
  }

  /// Runs the backward passes, and returns the gradient. Then another forward pass may begin.
  const Floats& finish() {
    gradient_.setZero(parameters_.size(), 1);
    for (; !backward_passes_.empty(); backward_passes_.pop_back()) {
      backward_passes_.back()();
    }
    buffers_.clear();
    used_ = 0;
    return gradient_;
  }

 private:
  struct Buffer {
    const float* values;
    float* slopes;
    Index size;
    /// For each row, whether a layer with a backward pass wrote it.
    std::vector<char> is_learned;
  };

  /// The buffer and the row at which `values` begin, if any.
  std::pair<Buffer*, Index> locate(InputOf<float> values) {
    const std::less<> is_before;
    for (Buffer& buffer : buffers_) {
      if (!is_before(values.data(), buffer.values) && is_before(values.data(), buffer.values + buffer.size)) {
        return {&buffer, (values.data() - buffer.values) % std::ssize(buffer.is_learned)};
      }
    }
    return {nullptr, 0};
  }

  const Parameters& parameters_;
  std::vector<Floats> memory_;
  std::size_t used_ = 0;
  std::vector<Buffer> buffers_;
  std::vector<std::function<void()>> backward_passes_;
  Floats gradient_;
  Floats ones_;
  Scratch scratch_;
};

}  // namespace predstate::detail
