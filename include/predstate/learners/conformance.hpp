#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/detail/archive.hpp"
#include "predstate/learners/conformance/learning.hpp"
#include "predstate/learners/conformance/transforms.hpp"

namespace predstate {

struct ConformanceOptions {
  /// Returns how many allocations the program has made. If given, a warm `apply` must make none.
  std::function<Index()> allocations{};
};

namespace detail::conformance {

template <Transform T>
AnyTransform erased(T transform) {
  AnyTransform any{transform.input_size(), transform.output_size()};
  if constexpr (Saveable<T>) {
    ArchiveWriter writer;
    writer(transform);
    any.bytes = std::move(writer).take();
    any.load = [](std::string_view bytes) {
      T loaded;
      ArchiveReader reader(bytes);
      reader(loaded);
      return erased(std::move(loaded));
    };
  }
  any.apply = [held = std::move(transform)](Input inputs, Output outputs, Scratch& scratch) {
    held.apply(inputs, outputs, scratch);
  };
  return any;
}

template <Learner T>
Fit erased_fit(const T& learner) {
  return [&learner](const Problem& problem) { return erased(learner.fit(problem)); };
}

template <StatisticsLearner T>
void check_statistics(const T& learner) {
  const Problem problem = mixed_problem();
  const auto solver = learner.solver(problem);
  const Index size = problem.training.size();
  const Matrix whole = solver.statistics(problem.training);
  const Matrix merged = solver.statistics(part_of(problem.training, 0, size / 3)) +
                        solver.statistics(part_of(problem.training, size / 3, size - size / 3));
  require((merged - whole).norm() <= 1e-6 * whole.norm(),
          "the parts' statistics do not add up to the whole's");
  expect_learned(erased(solver.solve(merged, solver.statistics(problem.validation))), problem.layout);
  expect_learned(erased(solver.solve(merged, Matrix())), problem.layout);
}

}  // namespace detail::conformance

/// Checks what the library relies on in a feature map: results that depend on neither threads nor batching,
/// finite outputs for degenerate examples, and, if the fitted map can be saved, safe loading. Returns a line
/// for each failure.
template <FeatureMap T>
[[nodiscard]] std::vector<std::string> check_feature_map(const T& map,
                                                         const ConformanceOptions& options = {}) {
  namespace checks = detail::conformance;
  checks::Report report;
  checks::check_transforms(checks::erased_fit(map), options.allocations, report);
  return report.failures;
}

/// Checks the same of a learner, and that it learns easy values and tags, honours weights, refuses an empty
/// problem and, if it offers statistics, that they add up.
template <Learner T>
[[nodiscard]] std::vector<std::string> check_learner(const T& learner,
                                                     const ConformanceOptions& options = {}) {
  namespace checks = detail::conformance;
  checks::Report report{check_feature_map(learner, options)};
  checks::check_learning(checks::erased_fit(learner), report);
  if constexpr (StatisticsLearner<T>) {
    report.check("statistics", [&] { checks::check_statistics(learner); });
  }
  return report.failures;
}

}  // namespace predstate
