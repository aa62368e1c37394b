#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/automatic/blend.hpp"
#include "predstate/automatic/contest.hpp"
#include "predstate/automatic/rungs/sizes.hpp"

// The end of a contest: the candidates' shares, and a last course for the rungs that have any.

namespace predstate::detail {

inline double mean_of(const std::vector<double>& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
}

/// Held-out steps lie within the training range, where any rung may match an integrator. Only that one holds
/// elsewhere, so it gets all the weight of its rows unless it is clearly worse.
template <class Weights>
void prefer_integrators(const std::vector<Candidate>& candidates, Pass pass, Weights& weights) {
  // A factor on the squared error.
  constexpr double clearly_worse = 2.25;
  for (Index i = 0; i < weights.cols(); ++i) {
    for (const Index row : candidates[i].integrated_rows) {
      const auto loss = [&](const Candidate& candidate) { return candidate.errors(pass).mean_squares[row]; };
      if (loss(candidates[i]) <= clearly_worse * loss(*std::ranges::min_element(candidates, {}, loss))) {
        weights.row(row).setZero();
        weights(row, i) = 1;
      }
    }
  }
}

/// Whether a few long mistakes are likely to decide a contest of tags. A rule that needs no memory makes
/// none.
template <class = void>
bool errs_in_runs(const Contest& contest) {
  const Candidate& best = *std::ranges::min_element(contest.candidates(), {}, &Candidate::loss);
  return contest.earlier() == nullptr && has_long_sequences(contest.corpus()) &&
         contest.sum_of(best.terms).sizes().forward > 0;
}

/// Each candidate's share in the best blend.
template <class = void>
std::vector<RowWeights> best_shares(const Contest& contest) {
  // Held-out steps of a few recordings cannot show which rung will carry over to another recording.
  const double hedge = contest.corpus().has_few_sequences() ? 0.7 : 0;
  const bool has_tags = contest.corpus().encoding().labels.has_tags();
  const bool may_pair = has_tags && errs_in_runs(contest);
  std::vector<RowWeights> shares(contest.candidates().size());
  for (const Pass pass : {Pass::smoothed, Pass::causal}) {
    std::vector<Matrix> errors;
    for (const Candidate& candidate : contest.candidates()) {
      errors.push_back(candidate.errors(pass).values);
    }
    const std::optional<Matrix> pair = may_pair ? even_pair(errors) : std::nullopt;
    Matrix weights = pair ? *pair : Blender<>(errors, !has_tags).weights(hedge);
    prefer_integrators(contest.candidates(), pass, weights);
    for (Index i = 0; i < weights.cols(); ++i) {
      (pass == Pass::smoothed ? shares[i].smoothed : shares[i].causal)
          .assign(weights.col(i).begin(), weights.col(i).end());
    }
  }
  return shares;
}

/// The rungs of the candidates from the `first` on, weighed by their shares.
template <class = void>
std::vector<Term> terms_of(const Contest& contest, const std::vector<RowWeights>& shares,
                           std::size_t first = 0) {
  std::vector<Term> terms;
  for (std::size_t i = first; i < shares.size(); ++i) {
    for (const Term& term : contest.candidates()[i].terms) {
      terms.push_back({term.rung, term.weights.with(shares[i], std::multiplies())});
    }
  }
  return terms;
}

template <class = void>
std::vector<RungSummary> summaries_of(const Contest& contest, const std::vector<RowWeights>& shares) {
  std::vector<RungSummary> all;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    RungSummary& summary = all.emplace_back(contest.candidates()[i].summary);
    summary.weight = mean_of(shares[i].smoothed);
    summary.causal_weight = mean_of(shares[i].causal);
  }
  return all;
}

/// Blending and calibration need steps that no rung has learned from. Once they are done, rungs that are
/// short of data learn from those steps too.
inline void learn_from_all_steps(Contest& contest, const std::vector<Term>& terms, const Monitor& monitor) {
  const Corpus all = contest.corpus().holding_nothing_out();
  for (Index i = 0; contest.corpus().held_out_steps() > 0 && i < contest.entry_count() && !monitor.stopped();
       ++i) {
    Entry& entry = contest.entry(i);
    if (entry.finish && !contest.weights_of(i, terms).are_zero()) {
      entry.rung = entry.finish(entry.rung, all, monitor.share(i, contest.entry_count()));
    }
  }
}

}  // namespace predstate::detail
