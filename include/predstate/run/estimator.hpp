#pragma once

#include <concepts>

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

// clang-format off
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
// clang-format on

}  // namespace predstate
