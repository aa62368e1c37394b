#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "predstate/core/concepts.hpp"
#include "predstate/core/error.hpp"

namespace predstate {

/// A predictor behind a fitted feature map.
template <Transform First, Transform Second>
class Chain {
 public:
  static constexpr std::string_view saved_name = "chain";

  Chain() = default;
  Chain(First first, Second second) : first_(std::move(first)), second_(std::move(second)) { validate(); }

  [[nodiscard]] const First& first() const { return first_; }

  [[nodiscard]] Index input_size() const { return first_.input_size(); }
  [[nodiscard]] Index output_size() const { return second_.output_size(); }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    constexpr Index block = 64;
    for (Index first = 0; first < inputs.cols(); first += block) {
      const Index count = std::min(block, inputs.cols() - first);
      Temporary features(scratch, first_.output_size(), count);
      first_.apply(inputs.middleCols(first, count), features, scratch);
      second_.apply(features, outputs.middleCols(first, count), scratch);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.first_, self.second_); }

  void validate() const {
    require(first_.output_size() == second_.input_size(), "a feature map gives ", first_.output_size(),
            " features, but its predictor takes ", second_.input_size());
  }

 private:
  First first_;
  Second second_;
};

}  // namespace predstate
