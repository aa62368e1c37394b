#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "predstate/learners/conformance/fixtures.hpp"

// What feature maps and learners both promise.

namespace predstate::detail::conformance {

template <class = void>
void expect_finite(const AnyTransform& transform) {
  require(transform(probes()).allFinite(), "an output is not finite, or was not written");
}

/// Also passes views with a stride, and looks for writes outside them.
template <class = void>
void check_batching(const AnyTransform& transform) {
  const Matrix inputs = probes();
  Matrix framed_inputs = Matrix::Constant(inputs.rows() + 3, inputs.cols(), missing);
  framed_inputs.middleRows(1, inputs.rows()) = inputs;
  Matrix expected = Matrix::Zero(transform.outputs + 3, inputs.cols());
  expected.middleRows(1, transform.outputs) = transform(inputs);
  Scratch scratch;
  for (const Index batch : {1, 3, 17, 100}) {
    Matrix framed = Matrix::Zero(expected.rows(), expected.cols());
    for (Index first = 0; first < inputs.cols(); first += batch) {
      const Index count = std::min(batch, inputs.cols() - first);
      transform.apply(framed_inputs.block(1, first, inputs.rows(), count),
                      framed.block(1, first, transform.outputs, count), scratch);
    }
    require(framed == expected, "results differ in batches of ", batch, " columns");
  }
}

template <class = void>
void check_allocations(const AnyTransform& transform, const std::function<Index()>& allocations) {
  const Matrix inputs = probes();
  Matrix outputs(transform.outputs, inputs.cols());
  for (const Index count : {Index{1}, inputs.cols()}) {
    Scratch scratch;
    transform.apply(inputs.leftCols(count), outputs.leftCols(count), scratch);
    const Index before = allocations();
    transform.apply(inputs.rightCols(count), outputs.leftCols(count), scratch);
    const Index made = allocations() - before;
    require(made == 0, "a warm apply made ", made, " allocations");
  }
}

/// A changed byte must be refused with an `Error`, or leave something that is safe to run. A sanitizer makes
/// this check much sharper.
template <class = void>
void check_damage(const AnyTransform& transform) {
  Random random(4);
  const Index size = std::ssize(transform.bytes);
  for (int trial = 0; trial < 300 && size > 0; ++trial) {
    std::string bytes = transform.bytes;
    // Sizes tend to come first.
    bytes[random.below(trial % 2 == 0 ? size : std::min<Index>(size, 256))] =
        static_cast<char>(random.bits());
    AnyTransform loaded;
    try {
      loaded = transform.load(bytes);
    } catch (const Error&) {
      continue;
    }
    require(
        std::min(loaded.inputs, loaded.outputs) >= 0 && std::max(loaded.inputs, loaded.outputs) <= max_rows,
        "a damaged model was loaded with ", loaded.inputs, " inputs and ", loaded.outputs, " outputs");
    loaded(Matrix::Ones(loaded.inputs, loaded.inputs > 1000 ? 1 : 20));
  }
}

template <class = void>
void check_transforms(const Fit& fit, const std::function<Index()>& allocations, Report& report) {
  AnyTransform fitted;
  report.check("fitting", [&] {
    AnyTransform candidate = fit(mixed_problem());
    expect_finite(candidate);
    fitted = std::move(candidate);
  });
  if (!fitted.apply) {
    return;
  }
  report.check("batching", [&] { check_batching(fitted); });
  if (allocations) {
    report.check("allocations", [&] { check_allocations(fitted, allocations); });
  }
  if (fitted.load) {
    report.check("saving", [&] {
      require(fitted.load(fitted.bytes)(probes()) == fitted(probes()), "the loaded copy gives other results");
    });
    report.check("damaged files", [&] { check_damage(fitted); });
  }
  report.check("threads", [&] {
    Problem problem = mixed_problem(5000);
    const Matrix alone = fit(problem)(probes());
    problem.executor = Executor(3);
    require(fit(problem)(probes()) == alone, "the same seed gives other results on three threads");
  });
  report.check("one example", [&] {
    Problem problem = mixed_problem(1);
    expect_finite(fit(problem));
    problem.validation = {};
    expect_finite(fit(problem));
  });
  report.check("constant inputs", [&] {
    Problem problem = mixed_problem(50);
    problem.training.inputs.setConstant(0.1);
    expect_finite(fit(problem));
  });
}
PREDSTATE_PRECOMPILED(check_transforms);

}  // namespace predstate::detail::conformance
