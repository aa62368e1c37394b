#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "predstate/automatic/rungs/closed_form.hpp"
#include "predstate/filters/carried/carried_averages.hpp"

namespace predstate::detail {

inline double carried_work(const Contest& contest) {
  const auto units = static_cast<double>(contest.corpus().encoding().labels.units().size());
  return contest.can_compare() ? 0.2 * units : 0;
}

inline CarriedOptions carried_options(Effort effort, Index label) {
  CarriedOptions options{label};
  if (effort == Effort::quick) {
    options.steps /= 2;
    options.rounds /= 2;
  } else if (effort == Effort::thorough) {
    options.steps *= 4;
    options.rounds *= 2;
  }
  return options;
}

/// The terms of the earlier candidate that is best on the rows whose weight is 1, for those rows alone.
template <class = void>
std::vector<Term> best_for_rows(const Contest& contest, const RowWeights& rows) {
  const auto loss = [&](const Candidate& candidate) {
    return std::inner_product(rows.smoothed.begin(), rows.smoothed.end(),
                              candidate.smoothed.mean_squares.begin(), 0.0);
  };
  std::vector<Term> terms = std::ranges::min_element(contest.candidates(), {}, loss)->terms;
  for (Term& term : terms) {
    term.weights = term.weights.with(rows, std::multiplies());
  }
  return terms;
}

/// One candidate follows every direction and rotation that some inputs turn, and leaves the other labels to
/// an earlier one.
template <class = void>
void train_carried_rung(Contest& contest, const Monitor& monitor) {
  const Corpus& corpus = contest.corpus();
  const Index units = std::ssize(corpus.encoding().labels.units());
  require(units > 0, "the method 'carried' needs labels that are a direction or a quaternion");
  RungSummary summary{.name = "carried"};
  std::vector<Term> terms;
  auto others = RowWeights::all(corpus.target_size(), 1);
  for (Index label = 0; label < units; ++label) {
    auto trained = train_carried(corpus, carried_options(contest.effort(), label), Direction::forward,
                                 contest.forecast() + 1, monitor.share(label, units));
    if (trained) {
      const CarriedSmoother& smoother = trained->smoother;
      for (std::vector<double>* weights : {&others.smoothed, &others.causal}) {
        std::fill_n(weights->begin() + smoother.first_target, smoother.forward.target_size(), 0);
      }
      summary.structure += (terms.empty() ? "" : "; ") + trained->structure;
      terms.push_back(contest.add({rung_of(std::move(trained->smoother))}));
    }
  }
  if (terms.empty()) {
    require(!contest.has_one_rung(), nothing_carries);
    return;
  }
  if (!others.are_zero()) {
    if (contest.candidates().empty()) {
      train_linear(contest, monitor.part(1, 1));
    }
    const std::vector<Term> rest = best_for_rows(contest, others);
    terms.insert(terms.end(), rest.begin(), rest.end());
  }
  contest.enter(std::move(summary), std::move(terms));
}

}  // namespace predstate::detail
