#pragma once

#include <concepts>
#include <utility>

#include "predstate/core/estimates.hpp"
#include "predstate/core/executor.hpp"
#include "predstate/run/roll_out.hpp"

namespace predstate {

/// One run of an estimator over packed steps.
struct Run {
  const detail::Packing& packing;
  Scratch& scratch;
  const Executor& executor;
  detail::Carry forward{};
  detail::Carry backward{};
};

/// The core of a sequence model, between encoded inputs and encoded outputs. It reads the leading
/// `input_size` rows of the inputs.
///
/// - `smooth` writes as many leading columns as `outputs` has.
/// - `filter` writes the causal estimate, and below it the forecast of each further lead, `leads` in all.
///   With no output columns it only moves the forward carry on.
template <class T>
concept Estimator = requires(const T& estimator, const Run& run, Input inputs, Output outputs) {
  { estimator.input_size() } -> std::convertible_to<Index>;
  { estimator.output_size() } -> std::convertible_to<Index>;
  { estimator.leads() } -> std::convertible_to<Index>;
  { estimator.forward_size() } -> std::convertible_to<Index>;
  { estimator.backward_size() } -> std::convertible_to<Index>;
  estimator.smooth(run, inputs, outputs);
  estimator.filter(run, inputs, outputs);
};

namespace detail {

/// The sizes of an `Estimator`.
struct EstimatorSizes {
  Index inputs = 0;
  Index outputs = 0;
  Index leads = 0;
  Index forward = 0;
  Index backward = 0;
  Index memory = 0;
};

/// An estimator whose type is known only at run time, so that what runs it is compiled once.
class AnyEstimator {
 public:
  virtual ~AnyEstimator() = default;

  [[nodiscard]] virtual EstimatorSizes sizes() const = 0;
  /// Its `smooth` or its `filter`.
  virtual void run(Pass pass, const Run& run, Input inputs, Output outputs) const = 0;
};

/// Gives `Base`, which derives from `AnyEstimator`, an estimator to run.
template <Estimator Core, class Base = AnyEstimator>
struct WithCore : Base {
  Core core;

  WithCore() = default;
  explicit WithCore(Core estimator) : core(std::forward<Core>(estimator)) {}

  [[nodiscard]] EstimatorSizes sizes() const final {
    return {core.input_size(),   core.output_size(),   core.leads(),
            core.forward_size(), core.backward_size(), memory_of(core)};
  }

  void run(Pass pass, const Run& run, Input inputs, Output outputs) const final {
    if (pass == Pass::smoothed) {
      core.smooth(run, inputs, outputs);
    } else {
      core.filter(run, inputs, outputs);
    }
  }

  static void fields(auto& self, auto& archive) { archive(self.core); }
};

}  // namespace detail

}  // namespace predstate
