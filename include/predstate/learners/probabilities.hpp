#pragma once

#include <algorithm>
#include <string_view>

#include "predstate/core/error.hpp"
#include "predstate/detail/product.hpp"
#include "predstate/detail/scratch.hpp"

namespace predstate {

namespace detail {

/// Exponentiates a multiple of `row_padding<float>` values. Every value takes the vector path, so its result
/// does not depend on its place. Results stay clear of subnormal numbers, which are slow.
inline void exponentiate(float* values, Index count) {
  for (Index i = 0; i < count; i += row_padding<float>) {
    auto chunk = Eigen::Array<float, row_padding<float>, 1>::Map(values + i);
    chunk = chunk.max(-40.0F).exp();
  }
}

/// Replaces each of the leading groups of `classes` rows by its softmax.
template <class Scores>
void softmax_groups(Scores&& scores, Index classes, Index groups, Scratch& scratch) {
  const Index size = classes * groups * scores.cols();
  if (size == 0) {
    return;
  }
  Temporary<float> powers(scratch, round_up(size, row_padding<float>), 1);
  std::fill(powers.data() + size, powers.data() + powers.size(), 0.0F);
  const auto for_each_group = [&](const auto& visit) {
    float* power = powers.data();
    for (Index column = 0; column < scores.cols(); ++column) {
      for (Index group = 0; group < groups; ++group, power += classes) {
        visit(&scores(group * classes, column), power);
      }
    }
  };
  for_each_group([&](const auto* score, float* power) {
    auto top = score[0];
    for (Index i = 1; i < classes; ++i) {
      top = std::max(top, score[i]);
    }
    for (Index i = 0; i < classes; ++i) {
      power[i] = static_cast<float>(score[i] - top);
    }
  });
  exponentiate(powers.data(), powers.size());
  for_each_group([&]<class Scalar>(Scalar* score, const float* power) {
    Scalar total = 0;
    for (Index i = 0; i < classes; ++i) {
      total += power[i];
    }
    const Scalar share = 1 / total;
    for (Index i = 0; i < classes; ++i) {
      score[i] = power[i] * share;
    }
  });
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

  void apply(Input inputs, Output outputs, Scratch& scratch) const {
    outputs = inputs;
    apply_in_place(outputs, scratch);
  }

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
