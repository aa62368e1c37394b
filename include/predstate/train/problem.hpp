#pragma once

#include <cstdint>

#include "predstate/core/error.hpp"
#include "predstate/core/executor.hpp"

namespace predstate {

/// One column an example. No value is NaN, and no weight is negative.
struct Examples {
  Matrix inputs{};
  Matrix targets{};
  Vector weights{};

  [[nodiscard]] Index size() const { return inputs.cols(); }
};

/// What is known about the rows of the examples. A learner may ignore it.
struct Layout {
  /// The inputs begin with this many rows of filter state.
  Index state_rows = 0;
  /// The targets begin with `tag_groups` one-hot groups of `classes` rows each, and the rest are values.
  /// For such a group a predictor gives scores that approximate probabilities.
  Index classes = 0;
  Index tag_groups = 0;

  [[nodiscard]] Index tag_rows() const { return classes * tag_groups; }

  static void fields(auto& self, auto& archive) { archive(self.state_rows, self.classes, self.tag_groups); }
};

/// All that a learner or a feature map is given.
struct Problem {
  Examples training{};
  /// For choosing settings and stopping. May be empty.
  Examples validation{};
  Layout layout{};
  Executor executor{};
  std::uint64_t seed = 0;

  [[nodiscard]] Index input_size() const { return training.inputs.rows(); }
  [[nodiscard]] Index target_size() const { return training.targets.rows(); }

  /// Throws unless there is something to learn from and all sizes agree.
  void validate() const {
    require(training.size() > 0 && training.weights.sum() > 0, "there are no training examples");
    for (const Examples* part : {&training, &validation}) {
      require(part->targets.cols() == part->size() && part->weights.size() == part->size(), "there are ",
              part->size(), " inputs, ", part->targets.cols(), " targets and ", part->weights.size(),
              " weights; each example must be a column");
    }
    require(validation.size() == 0 ||
                (validation.inputs.rows() == input_size() && validation.targets.rows() == target_size()),
            "validation examples have ", validation.inputs.rows(), " inputs and ", validation.targets.rows(),
            " targets, but training examples have ", input_size(), " and ", target_size());
    require(layout.tag_rows() <= target_size(), "the layout names ", layout.tag_rows(),
            " tag rows, but there are ", target_size(), " targets");
  }
};

}  // namespace predstate
