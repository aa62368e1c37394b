#pragma once

#include <functional>
#include <vector>

#include "papers/tagged_logs.hpp"
#include "predstate/spectral/discrete.hpp"
#include "robots/hidden_markov.hpp"
#include "support/catch.hpp"
#include "support/matrices.hpp"

using ps::papers::smoothing_error;
using ps::papers::tags_of;
using Word = std::vector<Index>;

/// Calls `visit` with every word of `length` letters below `letters`.
inline void for_each_word(Index letters, Index length, const std::function<void(const Word&)>& visit) {
  for (Word word(length, 0);;) {
    visit(word);
    auto place = word.begin();
    for (; place != word.end() && ++*place == letters; ++place) {
      *place = 0;
    }
    if (place == word.end()) {
      return;
    }
  }
}

inline Matrix indicators(const Word& word, Index letters) {
  Matrix columns = Matrix::Zero(letters, std::ssize(word));
  for (Index t = 0; t < columns.cols(); ++t) {
    columns(word[t], t) = 1;
  }
  return columns;
}

/// A stationary hidden Markov model whose states each emit a symbol and a tag together.
struct DiscreteSystem {
  static constexpr Index states = 3;
  static constexpr Index symbols = 4;
  Index tags;
  /// From the column's state to the row's.
  Matrix transitions{{0.7, 0.1, 0.25}, {0.2, 0.8, 0.05}, {0.1, 0.1, 0.7}};
  /// For each state, a column with the probability of each pair, at symbol + symbols * tag.
  Matrix emissions;
  Vector stationary = Vector::Constant(states, 1.0 / states);

  explicit DiscreteSystem(Index tag_count) : tags(tag_count), emissions(symbols * tags, states) {
    ps::Random random(5);
    for (Index state = 0; state < states; ++state) {
      for (Index pair = 0; pair < emissions.rows(); ++pair) {
        emissions(pair, state) = random.uniform(0.2, 1) * (pair % symbols == state ? 6 : 1) *
                                 (pair / symbols == state % tags ? 3 : 1);
      }
      emissions.col(state) /= emissions.col(state).sum();
    }
    for (int round = 0; round < 200; ++round) {
      stationary = transitions * stationary;
    }
  }

  /// That a sequence begins so, as a sum over all paths of states.
  [[nodiscard]] double probability(const Word& inputs, const Word& outputs) const {
    double total = 0;
    for_each_word(states, std::ssize(inputs), [&](const Word& path) {
      double product = 1;
      for (std::size_t t = 0; t < path.size(); ++t) {
        product *= (t == 0 ? stationary(path[0]) : transitions(path[t], path[t - 1])) *
                   emissions(inputs[t] + symbols * outputs[t], path[t]);
      }
      total += product;
    });
    return total;
  }

  [[nodiscard]] double probability(const Word& inputs) const {
    double total = 0;
    for_each_word(tags, std::ssize(inputs),
                  [&](const Word& outputs) { total += probability(inputs, outputs); });
    return total;
  }
};

/// A trainer that leaves only the cheap settings open.
inline ps::Cfst<> quick_cfst(ps::CfstOptions options = {}) {
  return ps::Cfst{ps::RbfCentres{30, {.width = 0.3}}, options};
}
