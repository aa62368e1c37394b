#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "predstate/core/random.hpp"
#include "predstate/detail/scratch.hpp"
#include "predstate/train/problem.hpp"

namespace predstate::detail::conformance {

/// Any transform, so that the checks are compiled once.
struct AnyTransform {
  Index inputs = 0;
  Index outputs = 0;
  std::function<void(Input, Output, Scratch&)> apply{};
  /// Both are empty unless the transform can be saved.
  std::string bytes{};
  std::function<AnyTransform(std::string_view)> load{};

  /// What it fails to write stays NaN.
  template <class = void>
  Matrix operator()(Input columns) const {
    require(columns.rows() == inputs, "input_size() is ", inputs, " instead of ", columns.rows());
    Matrix results = Matrix::Constant(outputs, columns.cols(), missing);
    Scratch scratch;
    apply(columns, results, scratch);
    return results;
  }
};

using Fit = std::function<AnyTransform(const Problem&)>;

struct Report {
  std::vector<std::string> failures{};

  /// A check fails by throwing.
  void check(std::string_view name, const std::function<void()>& run) {
    try {
      run();
    } catch (const std::exception& problem) {
      failures.push_back(concatenate(name, ": ", problem.what()));
    }
  }
};

inline constexpr Index easy_inputs = 4;

/// Tags and values that are linear in the inputs, with uneven weights.
template <class = void>
Examples easy_examples(Index count, const Layout& layout, Index values, std::uint64_t seed) {
  Random random(seed);
  Examples examples{random.normal(easy_inputs, count), Matrix::Zero(layout.tag_rows() + values, count),
                    Vector(count)};
  for (Index i = 0; i < count; ++i) {
    const double* input = &examples.inputs(0, i);
    for (Index group = 0; group < layout.tag_groups; ++group) {
      const Index tag = std::max_element(input + group, input + group + layout.classes) - (input + group);
      examples.targets(group * layout.classes + tag, i) = 1;
    }
    for (Index k = 0; k < values; ++k) {
      examples.targets(layout.tag_rows() + k, i) = 3 + input[k] - input[k + 1] / 2;
    }
    examples.weights(i) = random.uniform(0.5, 1.5);
  }
  return examples;
}

template <class = void>
Problem easy_problem(const Layout& layout, Index values, Index count = 400) {
  return {easy_examples(count, layout, values, 1), easy_examples(100, layout, values, 2), layout, {}, 7};
}

/// As a filter step gets: a state among the inputs, and several tag groups followed by values.
template <class = void>
Problem mixed_problem(Index count = 400) {
  return easy_problem({.state_rows = 2, .classes = 3, .tag_groups = 2}, 2, count);
}
PREDSTATE_PRECOMPILED(mixed_problem);

template <class = void>
Examples part_of(const Examples& examples, Index first, Index count) {
  return {examples.inputs.middleCols(first, count), examples.targets.middleCols(first, count),
          examples.weights.segment(first, count)};
}
PREDSTATE_PRECOMPILED(part_of);

/// New inputs. Their number is no multiple of a likely block.
template <class = void>
Matrix probes() {
  return Random(3).normal(easy_inputs, 157);
}

}  // namespace predstate::detail::conformance
