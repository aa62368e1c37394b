#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/detail/scratch.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

namespace detail {

/// For each input, an indicator of the nearest of its known levels.
class OneHotFeatures {
 public:
  static constexpr std::string_view saved_name = "one-hot";

  OneHotFeatures() = default;
  /// Each input's levels, ascending.
  explicit OneHotFeatures(std::vector<std::vector<double>> levels) : levels_(std::move(levels)) {}

  [[nodiscard]] Index input_size() const { return std::ssize(levels_); }
  [[nodiscard]] Index output_size() const {
    Index size = 0;
    for (const auto& levels : levels_) {
      size += std::ssize(levels);
    }
    return size;
  }

  template <class = void>
  void apply(Input inputs, Output outputs, Scratch& /*scratch*/) const {
    outputs.setZero();
    for (Index column = 0; column < inputs.cols(); ++column) {
      for (Index i = 0, row = 0; i < input_size(); row += std::ssize(levels_[i++])) {
        const auto& levels = levels_[i];
        const double value = inputs(i, column);
        auto nearest = std::lower_bound(levels.begin(), levels.end() - 1, value);
        if (nearest != levels.begin() && value - nearest[-1] < *nearest - value) {
          --nearest;
        }
        outputs(row + (nearest - levels.begin()), column) = 1;
      }
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.levels_); }

  void validate() const {
    for (const auto& levels : levels_) {
      require(!levels.empty(), "a one-hot input has no levels");
    }
  }

 private:
  std::vector<std::vector<double>> levels_;
};

}  // namespace detail

/// One-hot coding of discrete inputs. An input with more than `max_levels` values is cut at quantiles.
struct OneHot {
  Index max_levels = 32;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] detail::OneHotFeatures fit(const Problem& problem) const {
    require(max_levels > 0 && problem.training.size() > 0, "one-hot coding needs levels and examples");
    std::vector<std::vector<double>> all;
    for (const auto& row : problem.training.inputs.rowwise()) {
      std::vector<double> values(row.begin(), row.end());
      std::sort(values.begin(), values.end());
      std::vector<double> levels = values;
      if (std::unique(levels.begin(), levels.end()) - levels.begin() > max_levels) {
        levels.clear();
        for (Index i = 0; i < max_levels; ++i) {
          levels.push_back(values[(2 * i + 1) * std::ssize(values) / (2 * max_levels)]);
        }
        values = levels;
      }
      values.erase(std::unique(values.begin(), values.end()), values.end());
      all.push_back(std::move(values));
    }
    return detail::OneHotFeatures(std::move(all));
  }
};

}  // namespace predstate
