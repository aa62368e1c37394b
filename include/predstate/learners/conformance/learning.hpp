#pragma once

#include <cmath>

#include "predstate/learners/conformance/fixtures.hpp"

// What learners promise beyond feature maps.

namespace predstate::detail::conformance {

/// On new easy examples, each target must be predicted much better than by its mean.
template <class = void>
void expect_learned(const AnyTransform& predictor, const Layout& layout) {
  const Examples fresh = easy_examples(300, layout, predictor.outputs - layout.tag_rows(), 5);
  const Matrix predicted = predictor(fresh.inputs);
  for (Index k = 0; k < predictor.outputs; ++k) {
    const Vector truth = fresh.targets.row(k);
    const double share =
        (predicted.row(k).transpose() - truth).squaredNorm() / (truth.array() - truth.mean()).square().sum();
    require(share < 0.65, "target ", k, " has ", share, " times the squared error of its mean");
  }
  for (Index group = 0; group < layout.tag_groups; ++group) {
    const double total = predicted.middleRows(group * layout.classes, layout.classes).sum() /
                         static_cast<double>(fresh.size());
    require(std::abs(total - 1) < 0.1, "the scores of a tag group add up to ", total, " on average");
  }
}
PREDSTATE_PRECOMPILED(expect_learned);

/// Follows each example by three with its inputs, other examples' targets, and `factor` times its weight.
template <class = void>
Examples with_decoys(const Examples& examples, double factor, Index shift) {
  const Index size = examples.size();
  Examples all{Matrix(examples.inputs.rows(), 4 * size), Matrix(examples.targets.rows(), 4 * size),
               Vector(4 * size)};
  for (Index i = 0; i < all.size(); ++i) {
    const bool decoy = i % 4 != 0;
    all.inputs.col(i) = examples.inputs.col(i / 4);
    all.targets.col(i) = examples.targets.col(decoy ? (i / 4 + shift) % size : i / 4);
    all.weights(i) = examples.weights(i / 4) * (decoy ? factor : 1);
  }
  return all;
}

template <class = void>
void check_learning(const Fit& fit, Report& report) {
  const auto learns = [&](const Problem& problem) {
    const AnyTransform predictor = fit(problem);
    require(predictor.outputs == problem.target_size(), "output_size() is ", predictor.outputs,
            " instead of ", problem.target_size());
    expect_learned(predictor, problem.layout);
  };
  const auto decoyed = [](double factor, Index shift) {
    Problem problem = mixed_problem();
    problem.training = with_decoys(problem.training, factor, shift);
    problem.validation = with_decoys(problem.validation, factor, shift);
    return problem;
  };
  report.check("values", [&] { learns(easy_problem({.state_rows = 2}, 1)); });
  report.check("tags", [&] { learns(easy_problem({.state_rows = 2, .classes = 2, .tag_groups = 1}, 0)); });
  report.check("tags and values", [&] { learns(mixed_problem()); });
  report.check("no validation examples", [&] {
    Problem problem = mixed_problem();
    problem.validation = {};
    learns(problem);
  });
  report.check("weights", [&] { learns(decoyed(1e-3, 1)); });
  report.check("zero weights", [&] {
    const double change = (fit(decoyed(0, 1))(probes()) - fit(decoyed(0, 2))(probes())).norm();
    require(change < 1e-6, "the targets of examples without weight change the result");
  });
  report.check("absent class", [&] {
    Problem problem = mixed_problem();
    problem.training.targets.row(0) += problem.training.targets.row(1);
    problem.training.targets.row(1).setZero();
    require(fit(problem)(probes()).allFinite(), "an output is not finite");
  });
  report.check("no examples", [&] {
    try {
      fit(mixed_problem(0));
    } catch (const Error&) {
      return;
    }
    fail("fit must throw an Error; Problem::validate does");
  });
}
PREDSTATE_PRECOMPILED(check_learning);

}  // namespace predstate::detail::conformance
