#pragma once

#include <cstdint>
#include <string>

#include "predstate/core/dataset.hpp"
#include "predstate/core/random.hpp"

namespace predstate::robots {

/// Three tags with two hidden states each, seen through two noisy channels. The states of a tag lie opposite
/// each other on a circle, and a tag's first state tends to lead to its second and that to the next tag, so
/// neither one observation nor the last tag says what comes next.
class HiddenMarkov {
 public:
  static constexpr Index states = 6;

  HiddenMarkov();

  [[nodiscard]] Dataset<Tags> simulate(Index sequences, Index steps, std::uint64_t seed) const;

  /// Each step's most probable tag under the true model, by the forward-backward algorithm.
  [[nodiscard]] Tags::Labels smooth(const Matrix& observations) const;

  /// A place in `probabilities`, which sum to 1.
  static Index draw(const Vector& probabilities, Random& random);

 private:
  static constexpr double deviation = 0.6;

  static Index tag_of(Index state) { return state / 2; }
  static std::string name(Index tag) { return {static_cast<char>('A' + tag)}; }

  /// From the column's state to the row's.
  Matrix transitions_;
  Matrix means_;
};

}  // namespace predstate::robots
