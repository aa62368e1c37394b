#pragma once

#include <Eigen/Cholesky>
#include <vector>

#include "predstate/spectral/basis.hpp"
#include "predstate/spectral/settings.hpp"
#include "predstate/spectral/tag_scores.hpp"

namespace predstate::detail {

/// All that is gathered from the data. Automata of any lower rank and any settings follow from it.
struct SpectralMoments {
  /// From `feature_sums`.
  Matrix features;
  SpectralBasis basis;
  /// From `transition_sums`, with the basis' projection.
  Matrix transitions;
};

/// Solves (C + ridge) x = right, both as sums over the steps, with C from `feature_sums`.
template <PREDSTATE_DEFERRED>
Matrix solve_covariance(const Matrix& sums, double penalty, const Matrix& right) {
  const Index size = sums.rows() - 1;
  require(sums.allFinite(), "the features are not finite");
  Matrix system = sums.topLeftCorner(size, size).transpose();
  // A ridge that drowns in rounding error is raised until the factorisation goes through.
  for (double ridge = penalty * system.diagonal().mean() + 1e-200;; ridge *= 100) {
    system.diagonal().array() += ridge;
    if (const Eigen::LLT<Matrix> factor(system); factor.info() == Eigen::Success) {
      return factor.solve(right);
    }
  }
}

/// The ridge estimate of each tag's probability from one step's features.
template <PREDSTATE_DEFERRED>
Affine tag_regression(const Matrix& sums, double penalty) {
  const Index size = sums.rows() - 1;
  const Index tags = sums.cols() - size - 1;
  return {solve_covariance(sums, penalty, Matrix(sums.topRightCorner(size, tags))).transpose(),
          Vector::Zero(tags)};
}

/// A weighted automaton. Forward states are rows, multiplied by operators from the left.
struct Automaton {
  SpectralSettings settings;
  Terms terms;
  /// See `OperatorCoefficients`.
  Affine scales;
  /// One column for each term, holding its square matrix.
  Matrix operators;
  /// Likewise each tag's operator, averaged over all observations.
  Matrix mean_operators;
  Vector start;
  Vector end;
  Vector mean_forward;
  Vector mean_backward;

  template <PREDSTATE_DEFERRED>
  [[nodiscard]] Matrix square(const Matrix& columns, Index column) const {
    return Matrix::Map(&columns(0, column), settings.states, settings.states);
  }
};

/// The settings have at most the basis' states, and with any coupling at most its coupled states.
///
/// In the converging form A(x, tag) is the tag's mean operator, scaled by its probability given x, plus
/// `coupling` times the regression on the features of what that leaves. In the others it is the regression
/// alone: the poster's O = C^-1 Q, or Q itself.
template <PREDSTATE_DEFERRED>
Automaton spectral_automaton(const SpectralMoments& moments, const SpectralSettings& settings) {
  const SpectralBasis& basis = moments.basis;
  const Index states = settings.states;
  const Index gathered = basis.projection.states();
  const Index coupled = basis.projection.coupled_states;
  const Index features = moments.features.rows() - 1;
  const double steps = total_weight(moments.features);
  const bool scaled = settings.form == SpectralForm::converging;
  const Terms terms{moments.transitions.cols(), scaled, settings.coupling > 0 ? features : 0};
  require(states > 0 && states <= (terms.features > 0 ? coupled : gathered), "the moments do not cover ",
          states, " states");

  const Vector values = basis.singular_values.head(states);
  const Vector inverses =
      values.array() / (values.array().square() + settings.damping * values(0) * values(0));
  Automaton automaton{settings,
                      terms,
                      scaled ? tag_regression(moments.features, settings.penalty) : Affine(0, features),
                      Matrix(states * states, terms.count()),
                      Matrix(states * states, terms.tags),
                      basis.start_future.head(states),
                      inverses.cwiseProduct(basis.end_past.head(states)),
                      basis.mean_future.head(states),
                      inverses.cwiseProduct(basis.mean_past.head(states))};
  const auto read = [&](Index tag, Index row, Index size) {
    Vector entries(states * states);
    Matrix::Map(entries.data(), states, states) =
        inverses.asDiagonal() *
        Matrix::Map(&moments.transitions(row, tag), size, size).topLeftCorner(states, states);
    return entries;
  };

  // One row a feature, and each tag's operator entries side by side.
  Matrix responses(terms.features, terms.tags * states * states);
  for (Index tag = 0; tag < terms.tags; ++tag) {
    const auto own = moments.features.col(features + 1 + tag);
    const Vector total = read(tag, 0, gathered);
    const Vector mean = total * (scaled && own(features) > 0 ? 1 / own(features) : 0);
    automaton.mean_operators.col(tag) = total / steps;
    if (scaled) {
      automaton.operators.col(tag) = mean;
    }
    for (Index l = 0; l < terms.features; ++l) {
      responses.row(l).segment(tag * mean.size(), mean.size()) =
          settings.coupling *
          (read(tag, gathered * gathered + l * coupled * coupled, coupled) - own(l) * mean);
    }
  }
  if (settings.form == SpectralForm::discrete) {
    responses /= steps;
  } else if (terms.features > 0) {
    responses = solve_covariance(moments.features, settings.penalty, responses);
  }
  for (Index tag = 0; tag < terms.tags; ++tag) {
    automaton.operators.middleCols(terms.first_feature(tag), terms.features) =
        responses.middleCols(tag * states * states, states * states).transpose();
  }
  return automaton;
}
PREDSTATE_PRECOMPILED(spectral_automaton);

}  // namespace predstate::detail
