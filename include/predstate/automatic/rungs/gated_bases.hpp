#pragma once

#include <algorithm>
#include <optional>

#include "predstate/automatic/contest.hpp"

// What the networks are to learn, given the rungs before them: the labels, another rung's errors, or nothing.

namespace predstate::detail {

/// The linear rung, if it explains the labels so well that a network alone could not match its precision.
inline std::optional<Candidate> precise_base(const Contest& contest) {
  // Shares of the variance that it leaves: of every label, or of some label while no other rung is clearly
  // better.
  constexpr double of_all = 1e-3;
  constexpr double of_some = 0.01;
  constexpr double clearly_better = 1.3;
  const auto& candidates = contest.candidates();
  const auto linear =
      std::ranges::find_if(candidates, [](const Candidate& c) { return c.summary.name == "linear"; });
  if (linear == candidates.end() || contest.corpus().layout(0).classes > 0) {
    return std::nullopt;
  }
  const std::vector<double>& left = linear->smoothed.mean_squares;
  const bool explains_some =
      std::ranges::any_of(left, [](double share) { return share > 0 && share < of_some; });
  const bool is_precise = std::ranges::max(left) < of_all ||
                          (explains_some && linear->loss() < clearly_better * contest.least_loss());
  return is_precise ? std::optional(*linear) : std::nullopt;
}

/// The best structured candidate, if every other kind leaves at least `factor` times its squared error of
/// every target row.
inline std::optional<Candidate> structured_leader(const Contest& contest, double factor) {
  const auto& candidates = contest.candidates();
  const auto best = std::ranges::min_element(candidates, {}, &Candidate::loss);
  if (best == candidates.end() || best->summary.structure.empty() || contest.corpus().layout(0).classes > 0) {
    return std::nullopt;
  }
  const auto is_behind = [&](const Candidate& other) {
    return !other.summary.structure.empty() ||
           std::ranges::equal(best->smoothed.mean_squares, other.smoothed.mean_squares,
                              [&](double own, double theirs) { return factor * own <= theirs; });
  };
  return std::ranges::all_of(candidates, is_behind) ? std::optional(*best) : std::nullopt;
}

/// Whether a candidate's errors have a pattern that a network could learn from short crops. Noise has none,
/// since its neighbouring errors are unrelated. Nor has drift from a start, which no crop shows.
template <PREDSTATE_DEFERRED>
bool leaves_a_pattern(const Contest& contest, const Candidate& candidate) {
  constexpr double least_correlation = 0.5;
  const Matrix& errors = candidate.smoothed.values;
  bool is_correlated = false;
  for (Index row = 0; row < errors.rows(); ++row) {
    double squares = 0;
    double products = 0;
    for (Index t = 0, last = 0; t < errors.cols(); last = errors(row, t) != 0 ? t : last, ++t) {
      squares += errors(row, t) * errors(row, t);
      products += errors(row, t) * errors(row, last);
    }
    is_correlated = is_correlated || products > least_correlation * squares;
  }
  return is_correlated && candidate.terms.size() == 1 && contest.corpus().encoding().inputs.start_rows == 0 &&
         contest.sum_of(candidate.terms).sizes().memory < unlimited_memory;
}

}  // namespace predstate::detail
