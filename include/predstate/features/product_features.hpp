#pragma once

#include <string_view>
#include <utility>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/vector_kernels.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_FUNCTION(void, outer_product, (scale_into),
                   (const number* left, integer left_count, const number* right, integer right_count,
                    number* products))
({
  for (integer i = 0; i < left_count; ++i) {
    scale_into(right, right_count, left[i], products + i * right_count);
  }
});

}  // namespace kernels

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

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    Temporary left(scratch, leading_.output_size(), inputs.cols());
    Temporary right(scratch, trailing_.output_size(), inputs.cols());
    leading_.apply(inputs.topRows(leading_.input_size()), left, scratch);
    trailing_.apply(inputs.bottomRows(trailing_.input_size()), right, scratch);
    copy_columns(inputs, outputs.topRows(input_size()), scratch);
    for (Index column = 0; column < inputs.cols(); ++column) {
      call(kernels::outer_product, scratch, column_of(left, column), left.rows(), column_of(right, column),
           right.rows(), column_of(outputs, column).subspan(input_size()));
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.leading_, self.trailing_); }

 private:
  Affine leading_;
  Affine trailing_;
};

}  // namespace predstate::detail
