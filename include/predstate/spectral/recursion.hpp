#pragma once

#include <cmath>
#include <string_view>

#include "predstate/spectral/bilinear_map.hpp"

namespace predstate::detail {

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

  void start(InputOf<Scalar> /*coefficients*/, OutputOf<Scalar> states, Scratch& /*scratch*/) const {
    states.colwise() = first;
  }

  void step(Index /*t*/, InputOf<Scalar> states, InputOf<Scalar> coefficients, OutputOf<Scalar> next,
            Scratch& scratch) const {
    operators.for_each(states, coefficients, scratch, [&](Index lane, auto state) {
      const Scalar weight = forget(state);
      const Scalar length = state.norm();
      if ((weight > 0 || !restarts) && std::isnormal(length)) {
        next.col(lane) = state * (1 / length);
      } else {
        next.col(lane) = mean;
      }
    });
  }

  /// Moves a state towards the mean state of the same total weight, and returns that weight.
  template <class Values>
  Scalar forget(Values& state) const {
    const Scalar weight = state.dot(opposite);
    if (memory != 1) {
      state = memory * state + ((1 - memory) * weight) * mean;
    }
    return weight;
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
