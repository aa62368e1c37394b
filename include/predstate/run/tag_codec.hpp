#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/label_codec.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/detail/kernel.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(choose_tag, (const real* scores, integer count, wide* tag))
({
  integer best = 0;
  for (integer i = 1; i < count; ++i) {
    best = scores[i] > scores[best] ? i : best;
  }
  *tag = (wide)best;
});

PREDSTATE_KERNEL(weigh_scores,
                 (const real* scores, const real* weights, integer count, real power, real* weighted))
({
  for (integer i = 0; i < count; ++i) {
    weighted[i] = weights[i] * pow(larger(scores[i], (real)0), power);
  }
});

// Least-squares scores can be 0 or less, but no tag is impossible.
PREDSTATE_KERNEL(sharpen_scores, (const real* scores, integer count, real power, real* probabilities))
({
  const real least = (real)1e-4;
  real total = 0;
  for (integer i = 0; i < count; ++i) {
    const real score = scores[i] > least ? smaller(scores[i], 1 / least) : least;
    probabilities[i] = power == 1 ? score : pow(score, power);
    total += probabilities[i];
  }
  for (integer i = 0; i < count; ++i) {
    probabilities[i] /= total;
  }
});

}  // namespace kernels

/// Tags, as numbers into their sorted names, coded by an indicator each.
class TagCodec final : public LabelCodec {
 public:
  static constexpr std::string_view saved_name = "tag";

  TagCodec() = default;
  /// With weights, the decision takes the tag with the largest probability times weight.
  explicit TagCodec(std::vector<std::string> names, std::vector<double> weights = {})
      : names_(std::move(names)), weights_(std::move(weights)) {}

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] Index target_rows() const override { return std::ssize(names_); }
  [[nodiscard]] double scale() const override { return 1; }

  void encode(Input labels, Output targets) const override {
    for (Index t = 0; t < labels.cols(); ++t) {
      const bool is_known = labels(0, t) >= 0 && labels(0, t) < static_cast<double>(target_rows());
      for (Index tag = 0; tag < target_rows(); ++tag) {
        targets(tag, t) = !is_known ? missing : tag == static_cast<Index>(labels(0, t)) ? 1 : 0;
      }
    }
  }

  void decode(Input outputs, double power, Output labels, Scratch& scratch) const override {
    Temporary weighted(scratch, std::ssize(weights_), 1);
    for (Index t = 0; t < outputs.cols(); ++t) {
      if (!weights_.empty()) {
        call(kernels::weigh_scores, scratch, column_of(outputs, t), weights_, target_rows(), power,
             column_of(weighted, 0));
      }
      call(kernels::choose_tag, scratch,
           weights_.empty() ? column_of(outputs, t) : column_of(std::as_const(weighted), 0), target_rows(),
           column_of(labels, t));
    }
  }

  [[nodiscard]] double distance(double estimate, double truth) const override {
    return estimate == truth ? 0 : 1;
  }
  [[nodiscard]] double interpolate(double from, double to, double share) const override {
    return share < 0.5 ? from : to;
  }

  static void to_probabilities(Input scores, double power, Output probabilities,
                               const Scratch& scratch = {}) {
    for (Index t = 0; t < scores.cols(); ++t) {
      call(kernels::sharpen_scores, scratch, column_of(scores, t), scores.rows(), power,
           column_of(probabilities, t));
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.names_, self.weights_); }
  void validate() const {
    require(!names_.empty() && target_rows() <= max_tags &&
                (weights_.empty() || weights_.size() == names_.size()),
            "its tags are described wrongly");
  }

 private:
  std::vector<std::string> names_;
  std::vector<double> weights_;
};

}  // namespace predstate::detail
