#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

/// Predictors of the same inputs, with their outputs one above the other.
template <Transform Predictor>
struct RowStack {
  using StackedPart = Predictor;

  std::vector<Predictor> parts;

  [[nodiscard]] Index input_size() const { return parts.front().input_size(); }
  [[nodiscard]] Index output_size() const {
    Index rows = 0;
    for (const Predictor& part : parts) {
      rows += part.output_size();
    }
    return rows;
  }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    Index row = 0;
    for (const Predictor& part : parts) {
      part.apply(inputs, outputs.middleRows(row, part.output_size()), scratch);
      row += part.output_size();
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.parts); }
  void validate() const {
    require(!parts.empty(), "a predictor has no parts");
    for (const Predictor& part : parts) {
      require(part.input_size() == input_size() && part.output_size() <= max_rows,
              "the parts of a predictor do not fit together");
    }
  }
};

/// Affine maps stack into an affine map.
template <Transform Predictor>
using Stacked = std::conditional_t<std::same_as<Predictor, Affine>, Affine, RowStack<Predictor>>;

template <Transform Predictor>
Stacked<Predictor> stack_of(std::vector<Predictor> parts) {
  RowStack<Predictor> stack{std::move(parts)};
  if constexpr (std::same_as<Predictor, Affine>) {
    Affine all(stack.output_size(), stack.input_size());
    Index row = 0;
    for (const Affine& part : stack.parts) {
      all.parameters().middleRows(row, part.output_size()) = part.parameters().topRows(part.output_size());
      row += part.output_size();
    }
    return all;
  } else {
    return stack;
  }
}

}  // namespace predstate::detail
