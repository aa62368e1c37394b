#pragma once

#include <algorithm>
#include <string_view>

#include "predstate/core/error.hpp"
#include "predstate/detail/copy.hpp"
#include "predstate/detail/product.hpp"
#include "predstate/detail/vector_kernels.hpp"

namespace predstate {

namespace detail {

namespace kernels {

/// All groups of all columns are exponentiated at once, in `powers`, which is padded to whole blocks.
PREDSTATE_FUNCTION(void, softmax, (exponentiate),
                   (other * scores, integer stride, integer columns, integer classes, integer groups,
                    narrow* powers))
({
  narrow* power = powers;
  for (integer column = 0; column < columns; ++column) {
    for (integer group = 0; group < groups; ++group, power += classes) {
      const other* score = scores + column * stride + group * classes;
      other top = score[0];
      for (integer i = 1; i < classes; ++i) {
        top = larger(top, score[i]);
      }
      for (integer i = 0; i < classes; ++i) {
        power[i] = (narrow)(score[i] - top);
      }
    }
  }
  exponentiate(powers, columns * groups * classes);
  power = powers;
  for (integer column = 0; column < columns; ++column) {
    for (integer group = 0; group < groups; ++group, power += classes) {
      other* score = scores + column * stride + group * classes;
      other total = 0;
      for (integer i = 0; i < classes; ++i) {
        total += power[i];
      }
      const other share = 1 / total;
      for (integer i = 0; i < classes; ++i) {
        score[i] = power[i] * share;
      }
    }
  }
});

}  // namespace kernels

/// Replaces each of the leading groups of `classes` rows by its softmax.
template <class Scores>
void softmax_groups(Scores&& scores, Index classes, Index groups, Scratch& scratch) {
  if (const Index size = classes * groups * scores.cols(); size > 0) {
    Temporary<float> powers(scratch, round_up(size, row_padding<float>), 1);
    call(kernels::softmax, scratch, scores, scores.colStride(), scores.cols(), classes, groups, powers);
  }
}

}  // namespace detail

/// Turns the leading groups of scores into probabilities by a softmax, and passes the other rows on.
class Probabilities {
 public:
  static constexpr std::string_view saved_name = "probabilities";

  Probabilities() = default;
  explicit Probabilities(Index size, Index classes = 0, Index groups = 0)
      : size_(size), classes_(classes), groups_(groups) {
    validate();
  }

  [[nodiscard]] Index input_size() const { return size_; }
  [[nodiscard]] Index output_size() const { return size_; }
  [[nodiscard]] Index classes() const { return classes_; }
  [[nodiscard]] Index groups() const { return groups_; }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    detail::copy_columns(inputs, outputs, scratch);
    apply_in_place(outputs, scratch);
  }

  template <class = void>
  void apply_in_place(Output scores, Scratch& scratch) const {
    detail::softmax_groups(scores, classes_, groups_, scratch);
  }

  static void fields(auto& self, auto& archive) { archive(self.size_, self.classes_, self.groups_); }

  void validate() const {
    require(std::min({size_, classes_, groups_}) >= 0 &&
                std::max({size_, classes_, groups_}) <= detail::max_rows && classes_ * groups_ <= size_,
            "groups of probabilities do not fit their scores");
  }

 private:
  Index size_ = 0;
  Index classes_ = 0;
  Index groups_ = 0;
};

}  // namespace predstate
