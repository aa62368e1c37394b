#pragma once

#include <string_view>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/detail/scratch.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// The inputs, then each product of two of them: the sufficient statistics of a Gaussian. It is its own
/// fitted form.
class Moments {
 public:
  static constexpr std::string_view saved_name = "moments";

  [[nodiscard]] static Moments fit(const Problem& problem) {
    Moments fitted;
    fitted.size_ = problem.input_size();
    fitted.validate();
    return fitted;
  }

  [[nodiscard]] Index input_size() const { return size_; }
  [[nodiscard]] Index output_size() const { return size_ * (size_ + 3) / 2; }

  template <PREDSTATE_DEFERRED>
  void apply(Input inputs, Output outputs, Scratch& /*scratch*/) const {
    detail::copy_columns(inputs, outputs.topRows(size_));
    for (Index column = 0; column < inputs.cols(); ++column) {
      for (Index i = 0, row = size_; i < size_; row += ++i) {
        Vector::Map(&outputs(row, column), i + 1) =
            Vector::Map(inputs.col(column).data(), i + 1) * inputs(i, column);
      }
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.size_); }

  void validate() const {
    constexpr Index most = 120;
    require(size_ >= 0 && size_ <= most, "second moments of ", size_, " inputs are too many; the limit is ",
            most, " inputs");
  }

 private:
  Index size_ = 0;
};

}  // namespace predstate
