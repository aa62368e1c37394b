#pragma once

#include <span>
#include <string_view>

#include "predstate/detail/vector_kernels.hpp"
#include "predstate/spectral/bilinear_map.hpp"

namespace predstate::detail {

namespace kernels {

/// Moves a state towards the mean state of the same total weight, and returns that weight.
PREDSTATE_FUNCTION(number, forget_state, (dot_product),
                   (const number* mean, const number* opposite, integer size, number memory, number* state))
({
  const number weight = dot_product(state, opposite, size);
  if (memory != 1) {
    const number pull = (1 - memory) * weight;
    integer i = 0;
    for (; i + block_size <= size; i += block_size) {
      store(state + i, memory * load(state + i) + pull * load(mean + i));
    }
    for (; i < size; ++i) {
      state[i] = memory * state[i] + pull * mean[i];
    }
  }
  return weight;
});

/// `state` is used up.
PREDSTATE_FUNCTION(void, normalise_state, (forget_state, dot_product, scale_into),
                   (const number* mean, const number* opposite, integer size, number memory, bool restarts,
                    number* state, number* next))
({
  const number weight = forget_state(mean, opposite, size, memory, state);
  const number length = (number)sqrt(dot_product(state, state, size));
  if ((weight > 0 || !restarts) && isnormal(length)) {
    scale_into(state, size, 1 / length, next);
  } else {
    scale_into(mean, size, (number)1, next);
  }
});

}  // namespace kernels

/// The forward or the backward recursion of a weighted automaton, summed over the tags. It reads each
/// step's operator coefficients. States are kept at unit length, since only their direction matters.
template <class Number>
struct Recursion {
  using Scalar = Number;
  using State = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  static constexpr std::string_view saved_name = "spectral recursion";

  /// From a state and the coefficients to the next state.
  BilinearMap<Scalar> operators;
  State first;
  /// The mean state, and that of the other direction, whose product with a state is its total weight.
  State mean;
  State opposite;
  Scalar memory = 1;
  /// Whether a state whose total weight is not positive is replaced by the mean.
  bool restarts = false;

  [[nodiscard]] Index input_size() const { return operators.right_size(); }
  [[nodiscard]] Index state_size() const { return first.size(); }

  void start(InputOf<Scalar> /*coefficients*/, OutputOf<Scalar> states, Scratch& scratch) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      copy_values(first.data(), state_size(), column_of(states, lane).data(), scratch);
    }
  }

  void step(Index /*t*/, InputOf<Scalar> states, InputOf<Scalar> coefficients, OutputOf<Scalar> next,
            Scratch& scratch) const {
    operators.for_each(states, coefficients, scratch, [&](Index lane, std::span<Scalar> state) {
      call(kernels::normalise_state, scratch, mean, opposite, state_size(), memory, restarts, state,
           column_of(next, lane));
    });
  }

  void forget(State& state) const {
    kernels::forget_state(mean.data(), opposite.data(), state_size(), memory, state.data());
  }

  static void fields(auto& self, auto& archive) {
    archive(self.operators, self.first, self.mean, self.opposite, self.memory, self.restarts);
  }

  void validate() const {
    const Index size = state_size();
    require(operators.left_size() == size && operators.output_size() == size && mean.size() == size &&
                opposite.size() == size,
            "the parts of a spectral recursion do not fit together");
  }
};

}  // namespace predstate::detail
