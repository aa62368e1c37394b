#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "predstate/learners/chain.hpp"
#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

PREDSTATE_KERNEL(mix_in, (const real* part, real share, real kept, integer count, real* sum))
({
  for (integer i = 0; i < count; ++i) {
    sum[i] = kept * sum[i] + share * part[i];
  }
});

PREDSTATE_KERNEL(undo_weights, (const real* weights, integer count, real* probabilities))
({
  real total = 0;
  for (integer i = 0; i < count; ++i) {
    probabilities[i] /= weights[i];
    total += probabilities[i];
  }
  for (integer i = 0; i < count; ++i) {
    probabilities[i] /= total;
  }
});

}  // namespace kernels

/// From band features to estimates: a linear or softmax regression, and trees where they add to it.
struct BandHead {
  Chain<Affine, Probabilities> linear{};
  std::optional<TreeEnsemble> trees{};
  double linear_share = 1;
  double tree_share = 0;
  /// The weight that each tag had in training, if any. It is divided out of the probabilities.
  std::vector<double> tag_weights{};

  [[nodiscard]] Index input_size() const { return linear.input_size(); }
  [[nodiscard]] Index output_size() const { return linear.output_size(); }

  template <class = void>
  void apply(Input features, Output outputs, Scratch& scratch) const {
    linear.apply(features, outputs, scratch);
    if (trees) {
      Temporary own(scratch, outputs.rows(), outputs.cols());
      trees->apply(features, own, scratch);
      for (Index t = 0; t < outputs.cols(); ++t) {
        call(kernels::mix_in, scratch, column_of(own, t), tree_share, linear_share, outputs.rows(),
             column_of(outputs, t));
      }
    }
    for (Index t = 0; !tag_weights.empty() && t < outputs.cols(); ++t) {
      call(kernels::undo_weights, scratch, tag_weights, outputs.rows(), column_of(outputs, t));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.linear, self.trees, self.linear_share, self.tree_share, self.tag_weights);
  }
  void validate() const {
    require((!trees || (trees->input_size() == input_size() && trees->output_size() == output_size())) &&
                (tag_weights.empty() || std::ssize(tag_weights) == output_size()) &&
                std::all_of(tag_weights.begin(), tag_weights.end(), [](double weight) { return weight > 0; }),
            "the parts of a band head do not fit together");
  }
};

}  // namespace predstate::detail
