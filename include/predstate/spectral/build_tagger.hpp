#pragma once

#include <utility>
#include <vector>

#include "predstate/spectral/automaton.hpp"
#include "predstate/spectral/tagger.hpp"

// Lays an automaton's operators out for each of the products that a tagger computes.

namespace predstate::detail {

/// For each coefficient, the sum of its terms over all tags.
template <PREDSTATE_DEFERRED>
Matrix summed_over_tags(const Automaton& automaton) {
  const Terms& terms = automaton.terms;
  Matrix sums = automaton.operators.leftCols(terms.coefficients());
  for (Index tag = 1; tag < terms.tags; ++tag) {
    sums.rightCols(terms.features) +=
        automaton.operators.middleCols(terms.first_feature(tag), terms.features);
  }
  return sums;
}

template <class Scalar, PREDSTATE_DEFERRED>
Recursion<Scalar> recursion_of(const Automaton& automaton, const Matrix& summed, Direction direction) {
  const bool forward = direction == Direction::forward;
  const SpectralSettings& settings = automaton.settings;
  Recursion<Scalar> recursion{{settings.states, settings.states, summed.cols()},
                              (forward ? automaton.start : automaton.end).cast<Scalar>(),
                              (forward ? automaton.mean_forward : automaton.mean_backward).cast<Scalar>(),
                              (forward ? automaton.mean_backward : automaton.mean_forward).cast<Scalar>(),
                              static_cast<Scalar>(settings.memory),
                              settings.form == SpectralForm::converging};
  for (Index j = 0; j < summed.cols(); ++j) {
    const Matrix term = automaton.square(summed, j);
    recursion.operators.set_slice(j, forward ? Matrix(term.transpose()) : term);
  }
  return recursion;
}

template <class Scalar>
MarginalScores<Scalar> marginals_of(const Automaton& automaton) {
  const Index states = automaton.settings.states;
  MarginalScores<Scalar> scores{automaton.terms, {automaton.terms.count(), states, states}};
  for (Index to = 0; to < states; ++to) {
    scores.operators.set_slice(to, automaton.operators.middleRows(to * states, states).transpose());
  }
  return scores;
}

/// The marginals of the current step with the mean backward state in place of the future.
template <class Scalar, PREDSTATE_DEFERRED>
CausalScores<Scalar> current_scores_of(const Automaton& automaton) {
  const Terms& terms = automaton.terms;
  const Index states = automaton.settings.states;
  CausalScores<Scalar> scores{{terms.tags, states, terms.coefficients()}};
  for (Index j = 0; j < terms.coefficients(); ++j) {
    Matrix weights = Matrix::Zero(terms.tags, states);
    for (Index tag = 0; tag < terms.tags; ++tag) {
      if (j == tag || j >= terms.scales()) {
        const Index term = j < terms.scales() ? tag : terms.first_feature(tag) + j - terms.scales();
        weights.row(tag) = Vector(automaton.square(automaton.operators, term) * automaton.mean_backward);
      }
    }
    scores.operators.set_slice(j, weights);
  }
  return scores;
}

/// A forecast reads the current step with any tag, and the unseen steps by their mean operators.
template <class Scalar, PREDSTATE_DEFERRED>
std::vector<CausalScores<Scalar>> causal_scores_of(const Automaton& automaton, const Matrix& summed,
                                                   Index leads) {
  const Index states = automaton.settings.states;
  Matrix any_step = Matrix::Zero(states, states);
  Matrix endings(states, automaton.terms.tags);
  for (Index tag = 0; tag < endings.cols(); ++tag) {
    const Matrix mean = automaton.square(automaton.mean_operators, tag);
    any_step += mean;
    endings.col(tag) = Vector(mean * automaton.mean_backward);
  }
  std::vector<CausalScores<Scalar>> heads;
  if (leads > 0) {
    heads.push_back(current_scores_of<Scalar>(automaton));
  }
  while (std::ssize(heads) < leads) {
    heads.push_back({{endings.cols(), states, summed.cols()}});
    for (Index j = 0; j < summed.cols(); ++j) {
      heads.back().operators.set_slice(j, Matrix(automaton.square(summed, j) * endings).transpose());
    }
    endings = Matrix(any_step * endings).normalized();
  }
  return heads;
}

/// The tagger that moments and settings define, with causal estimates of `leads` steps from the current one
/// on.
template <class Scalar = float, Transform Features>
SpectralTagger<Features, Scalar> build_tagger(Features features, const SpectralMoments& moments,
                                              const SpectralSettings& settings, Index leads = 1,
                                              bool rank_lowered = false) {
  const Automaton automaton = spectral_automaton(moments, settings);
  const Matrix summed = summed_over_tags(automaton);
  return {{{std::move(features), automaton.scales, automaton.terms.features > 0},
           {recursion_of<Scalar>(automaton, summed, Direction::forward),
            recursion_of<Scalar>(automaton, summed, Direction::backward)},
           marginals_of<Scalar>(automaton),
           causal_scores_of<Scalar>(automaton, summed, leads)},
          {settings, moments.basis.singular_values, rank_lowered}};
}

}  // namespace predstate::detail
