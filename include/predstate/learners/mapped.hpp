#pragma once

#include <algorithm>
#include <utility>

#include "predstate/learners/chain.hpp"
#include "predstate/learners/ridge.hpp"

namespace predstate {

/// Any learner behind any feature map: `Mapped{RandomFourier{}, Ridge{}}`. It offers statistics if the
/// learner does.
template <FeatureMap Map, Learner Inner>
class Mapped {
 public:
  using Predictor = Chain<Fitted<Map>, Fitted<Inner>>;

  template <class InnerSolver>
  struct Solver {
    Fitted<Map> features;
    InnerSolver inner;

    [[nodiscard]] Matrix statistics(const Examples& examples) const {
      return inner.statistics(mapped(features, examples));
    }
    [[nodiscard]] Predictor solve(const Matrix& training, const Matrix& validation) const {
      return {features, inner.solve(training, validation)};
    }
  };

  Mapped(Map map, Inner inner) : map_(std::move(map)), inner_(std::move(inner)) {}

  [[nodiscard]] auto solver(const Problem& sample) const
    requires StatisticsLearner<Inner>
  {
    auto features = map_.fit(sample);
    auto inner = inner_.solver(mapped(features, sample, /*most=*/1024));
    return Solver<decltype(inner)>{std::move(features), std::move(inner)};
  }

  [[nodiscard]] Predictor fit(const Problem& problem) const {
    problem.validate();
    if constexpr (StatisticsLearner<Inner>) {
      return detail::solve_from_rows(solver(problem), problem);
    } else {
      auto features = map_.fit(problem);
      auto predictor =
          inner_.fit(mapped(features, problem, problem.training.size() + problem.validation.size()));
      return {std::move(features), std::move(predictor)};
    }
  }

 private:
  static Examples mapped(const Fitted<Map>& features, const Examples& examples) {
    if (examples.size() == 0) {
      return {Matrix(features.output_size(), 0), examples.targets, {}};
    }
    return {applied(features, examples.inputs), examples.targets, examples.weights};
  }

  /// The problem in feature space, thinned evenly to at most `most` examples of each kind.
  static Problem mapped(const Fitted<Map>& features, const Problem& problem, Index most) {
    const auto thinned = [&](const Examples& examples) {
      if (examples.size() <= most) {
        return mapped(features, examples);
      }
      const auto kept = Eigen::seqN(0, most, examples.size() / most);
      const auto every = [](const Matrix& matrix) { return Eigen::seqN(0, matrix.rows()); };
      return mapped(features, {examples.inputs(every(examples.inputs), kept),
                               examples.targets(every(examples.targets), kept), examples.weights(kept)});
    };
    Layout layout = problem.layout;
    layout.state_rows = 0;
    return {thinned(problem.training), thinned(problem.validation), layout, problem.executor, problem.seed};
  }

  Map map_;
  Inner inner_;
};

}  // namespace predstate
