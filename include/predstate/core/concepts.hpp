#pragma once

#include <concepts>
#include <utility>

#include "predstate/core/matrix.hpp"
#include "predstate/detail/scratch.hpp"

namespace predstate {

struct Examples;
struct Problem;

/// An immutable function from a block of columns to a block of columns, written into the caller's buffer.
/// Temporaries come from the `Scratch`, so that a stream step allocates nothing.
template <class T, class From = double, class To = double>
concept Transform = std::copyable<T> && requires(const T& transform, InputOf<From> inputs,
                                                 OutputOf<To> outputs, Scratch& scratch) {
  { transform.input_size() } -> std::convertible_to<Index>;
  { transform.output_size() } -> std::convertible_to<Index>;
  transform.apply(inputs, outputs, scratch);
};

/// A hypothesis class: weighted examples in, a predictor out.
template <class T>
concept Learner = std::copyable<T> && requires(const T& learner, const Problem& problem) {
  { learner.fit(problem) } -> Transform;
};

/// Fitted like a learner, usually on the inputs alone.
template <class T>
concept FeatureMap = Learner<T>;

/// What a learner or a feature map returns.
template <Learner T>
using Fitted = decltype(std::declval<const T&>().fit(std::declval<const Problem&>()));

/// A learner that needs only a sum over the examples, so that no rows are kept. `solver` sees a sample,
/// `statistics` is additive over examples, and `solve` takes the training and validation sums.
template <class T>
concept StatisticsLearner = Learner<T> && requires(const T& learner, const Problem& sample,
                                                   const Examples& examples, const Matrix& sums) {
  { learner.solver(sample).statistics(examples) } -> std::same_as<Matrix>;
  { learner.solver(sample).solve(sums, sums) } -> std::same_as<Fitted<T>>;
};

/// A recursion over observations, for a batch of sequences with one column each. It knows nothing of
/// direction: `t` counts the steps already read. See also `memory_of`.
template <class T>
concept Filter = std::copyable<T> && requires(const T& filter, Index t, InputOf<typename T::Scalar> given,
                                              OutputOf<typename T::Scalar> written, Scratch& scratch) {
  { filter.input_size() } -> std::convertible_to<Index>;
  { filter.state_size() } -> std::convertible_to<Index>;
  filter.start(/*first observations*/ given, /*states*/ written, scratch);
  filter.step(t, /*states*/ given, /*observations*/ given, /*next states*/ written, scratch);
};

/// The memory of a filter that never forgets its start, such as an integrator.
inline constexpr Index unlimited_memory = Index{1} << 40;

/// A filter or an estimator that is slow to forget its start says how many steps it takes, in a member
/// `memory()`. It is then trained on and judged with that many steps around the labelled ones.
template <class T>
Index memory_of(const T& recursion) {
  if constexpr (requires { recursion.memory(); }) {
    return recursion.memory();
  } else {
    return 0;
  }
}

/// A transform's outputs as a new matrix.
template <Transform T>
Matrix applied(const T& transform, Input inputs) {
  Matrix outputs(transform.output_size(), inputs.cols());
  Scratch scratch;
  transform.apply(inputs, outputs, scratch);
  return outputs;
}

}  // namespace predstate
