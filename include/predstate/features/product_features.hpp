#pragma once

#include <string_view>
#include <utility>

#include "predstate/run/affine.hpp"

namespace predstate::detail {

/// The inputs, then every product of a factor of their leading rows with a factor of the other rows.
class ProductFeatures {
 public:
  static constexpr std::string_view saved_name = "products";

  ProductFeatures() = default;
  ProductFeatures(Affine leading, Affine trailing)
      : leading_(std::move(leading)), trailing_(std::move(trailing)) {}

  [[nodiscard]] Index input_size() const { return leading_.input_size() + trailing_.input_size(); }
  [[nodiscard]] Index output_size() const {
    return input_size() + leading_.output_size() * trailing_.output_size();
  }

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    Temporary left(scratch, leading_.output_size(), inputs.cols());
    Temporary right(scratch, trailing_.output_size(), inputs.cols());
    leading_.apply(inputs.topRows(leading_.input_size()), left);
    trailing_.apply(inputs.bottomRows(trailing_.input_size()), right);
    outputs.topRows(input_size()) = inputs;
    for (Index column = 0; column < inputs.cols(); ++column) {
      for (Index i = 0; i < left.rows(); ++i) {
        outputs.col(column).segment(input_size() + i * right.rows(), right.rows()) =
            right.col(column) * left(i, column);
      }
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.leading_, self.trailing_); }

 private:
  Affine leading_;
  Affine trailing_;
};

}  // namespace predstate::detail
