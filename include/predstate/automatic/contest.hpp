#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "predstate/automatic/fit_options.hpp"
#include "predstate/automatic/ladder.hpp"
#include "predstate/core/summary.hpp"
#include "predstate/train/held_out.hpp"

namespace predstate {

namespace detail {

/// A trained rung's part in a sum.
struct Term {
  Index rung;
  RowWeights weights;
};

/// Outputs less targets on the scored steps, with 0 where a target is missing.
struct Errors {
  Matrix values{};
  /// Of each target row; 1, as for guessing the mean, if it has no scored step.
  std::vector<double> mean_squares{};
  /// In the labels' units.
  Score reported{};
  /// The loss of always answering 0, which is the mean of standardised labels.
  double spread = 0;

  [[nodiscard]] double loss() const { return std::accumulate(mean_squares.begin(), mean_squares.end(), 0.0); }
};

/// Makes errors count as class weights ask. Both the probabilities and the steps are weighed, so that true
/// probabilities still have the least squared error.
template <PREDSTATE_DEFERRED>
void weigh_tag_errors(const Examples& outputs, const std::vector<double>& tag_weights, Matrix& errors) {
  const Vector weights = Vector::Map(tag_weights.data(), std::ssize(tag_weights));
  TagCodec::to_probabilities(outputs.inputs, 1, errors);
  double total = 0;
  for (Index t = 0; t < errors.cols(); ++t) {
    const double own = weights.dot(outputs.targets.col(t));
    const Vector weighted = errors.col(t).cwiseProduct(weights);
    errors.col(t) = std::sqrt(own) * (weighted / weighted.sum() - outputs.targets.col(t));
    total += own;
  }
  errors *= std::sqrt(static_cast<double>(errors.cols()) / total);
}

template <PREDSTATE_DEFERRED>
Errors errors_of(const Ladder& ladder, const Corpus& scored, Pass pass,
                 const std::vector<double>& tag_weights) {
  const Corpus steps = ladder.input_size() > scored.input_size() ? scored.with_innovations() : scored;
  const Examples outputs = held_out_outputs(steps, evaluation_of(ladder), pass);
  const auto is_missing = outputs.targets.array().isNaN();
  Deferred<Errors, Matrix> errors{
      is_missing.select(0, outputs.inputs - outputs.targets), {}, score_of(steps.encoding().labels, outputs)};
  if (!tag_weights.empty()) {
    weigh_tag_errors(outputs, tag_weights, errors.values);
  }
  for (Index row = 0; row < errors.values.rows(); ++row) {
    const Index known = outputs.size() - is_missing.row(row).count();
    errors.mean_squares.push_back(
        known == 0 ? 1 : errors.values.row(row).squaredNorm() / static_cast<double>(known));
    const auto squares = outputs.targets.row(row).array().square();
    errors.spread +=
        known == 0 ? 1 : is_missing.row(row).select(0, squares).sum() / static_cast<double>(known);
  }
  return errors;
}
PREDSTATE_PRECOMPILED(errors_of);

/// A complete estimate, which may be a sum of several rungs.
struct Candidate {
  RungSummary summary;
  std::vector<Term> terms{};
  Errors smoothed{};
  Errors causal{};
  /// An estimate with a long memory is scored with the steps that it needs to settle. These are its errors
  /// without them, smoothed and causal.
  std::optional<std::pair<Errors, Errors>> unsettled{};
  /// The target rows that are the given start plus a sum of changes, and so hold wherever the start lies.
  std::vector<Index> integrated_rows{};

  [[nodiscard]] const Errors& errors(Pass pass) const { return pass == Pass::smoothed ? smoothed : causal; }
  [[nodiscard]] double loss() const { return smoothed.loss(); }
  [[nodiscard]] double unsettled_loss() const { return unsettled ? unsettled->first.loss() : loss(); }
};

/// A rung that has been trained in this fit, or that it goes on from.
struct Entry {
  Rung rung;
  /// The entry whose errors it has learned, or -1.
  Index base = -1;
  /// If set, it is called once everything has been chosen, and trains the rung on the held-out steps too.
  std::function<Rung(const Rung&, const Corpus& all_steps, const Monitor&)> finish{};
};

}  // namespace detail

/// One fit, as a rung's trainer sees it: the data, the wishes, and the candidates so far, all scored on the
/// same held-out steps.
class Contest {
 public:
  template <class = void>
  Contest(Corpus corpus, const FitOptions& options, Index forecast, const detail::Ladder* earlier)
      : corpus_(std::move(corpus)),
        scored_(detail::scored_steps(corpus_)),
        options_(options),
        forecast_(forecast),
        earlier_(earlier) {}

  [[nodiscard]] const Corpus& corpus() const { return corpus_; }
  [[nodiscard]] Effort effort() const { return options_.effort; }
  /// How much a miss of each tag costs; 1 for tags that are not listed.
  [[nodiscard]] const std::map<std::string, double>& class_weights() const { return options_.class_weights; }
  /// The same in the order of the target rows; empty if none is listed.
  [[nodiscard]] std::vector<double> tag_weights() const {
    std::vector<double> weights;
    for (Index tag = 0; !class_weights().empty() && tag < corpus_.target_size(); ++tag) {
      const auto listed = class_weights().find(corpus_.encoding().labels.tag_names()[tag]);
      weights.push_back(listed == class_weights().end() ? 1 : listed->second);
    }
    return weights;
  }
  /// Every estimator must forecast this many steps.
  [[nodiscard]] Index forecast() const { return forecast_; }
  /// A rung that was asked for by name gets all that it can use; among others it only has to show its worth.
  [[nodiscard]] bool has_one_rung() const { return options_.method != Method::automatic; }
  /// With fewer labelled steps than this, held-out ones cannot choose between rungs.
  [[nodiscard]] bool can_compare() const { return corpus_.labelled_steps() >= 100; }
  /// The estimator that is being trained further, or null.
  [[nodiscard]] const detail::Ladder* earlier() const { return earlier_; }

  /// A sample of about `most` single steps, as inputs and targets, with the held-out ones as its validation.
  template <class = void>
  [[nodiscard]] Problem examples(Index most) const {
    return detail::gather_problem(
        corpus_, [](const Batch& batch) { return detail::Rows{batch.inputs, batch.targets, batch.held_out}; },
        corpus_.layout(0), most);
  }

  /// Enters an estimator by itself.
  template <Estimator Core>
  void enter(std::string name, Core estimator) {
    enter({.name = std::move(name)}, {add({detail::rung_of(std::move(estimator))})});
  }

  /// Enters a sum of rungs that have been added.
  template <class = void>
  void enter(RungSummary summary, std::vector<detail::Term> terms, std::vector<Index> integrated_rows = {}) {
    candidates_.push_back(scored(std::move(summary), std::move(terms)));
    candidates_.back().integrated_rows = std::move(integrated_rows);
    hold_slow_starts_against();
  }

  /// The last candidate has won on better evidence than the held-out steps. The earlier ones count as failed,
  /// and the library trains no further rung.
  void decide_for_last() {
    for (std::size_t i = 0; i + 1 < candidates_.size(); ++i) {
      candidates_[i].unsettled.reset();
      for (Matrix* errors : {&candidates_[i].smoothed.values, &candidates_[i].causal.values}) {
        std::fill_n(errors->data(), errors->size(), missing);
      }
    }
    is_decided_ = true;
  }
  [[nodiscard]] bool is_decided() const { return is_decided_; }

  detail::Term add(detail::Entry entry) {
    entries_.push_back(std::move(entry));
    return {std::ssize(entries_) - 1, detail::RowWeights::all(corpus_.target_size(), 1)};
  }

  template <class = void>
  [[nodiscard]] detail::Candidate scored(RungSummary summary, std::vector<detail::Term> terms) const {
    detail::Candidate candidate{std::move(summary), std::move(terms)};
    const detail::Ladder ladder(sum_of(candidate.terms));
    score(candidate, errors_on(ladder, scored_.in_context(ladder.memory())));
    // A start that fades within this many steps is a small part of any long log.
    constexpr Index soon = 2048;
    if (ladder.memory() > soon && corpus_.encoding().inputs.start_rows == 0) {
      candidate.unsettled = errors_on(ladder, scored_);
    }
    return candidate;
  }

  [[nodiscard]] const std::vector<detail::Candidate>& candidates() const { return candidates_; }
  [[nodiscard]] Index entry_count() const { return std::ssize(entries_); }
  detail::Entry& entry(Index number) { return entries_[number]; }

  /// The least mean squared error of any candidate's smoothed targets.
  template <class = void>
  [[nodiscard]] double least_loss() const {
    double least = std::numeric_limits<double>::infinity();
    for (const detail::Candidate& candidate : candidates_) {
      least = std::min(least, candidate.loss());
    }
    return least;
  }

  /// A rung's weights in a sum.
  template <class = void>
  [[nodiscard]] detail::RowWeights weights_of(Index rung, const std::vector<detail::Term>& terms) const {
    auto sum = detail::RowWeights::all(corpus_.target_size(), 0);
    for (const detail::Term& term : terms) {
      sum = term.rung == rung ? sum.with(term.weights, std::plus()) : sum;
    }
    return sum;
  }

  /// Holds each rung that has any weight, once, in the order in which they were added.
  template <class = void>
  [[nodiscard]] detail::WeightedRungs sum_of(const std::vector<detail::Term>& terms) const {
    std::vector<detail::WeightedRungs::Member> members;
    std::vector<Index> places;
    for (const detail::Entry& entry : entries_) {
      detail::RowWeights weights = weights_of(std::ssize(places), terms);
      places.push_back(weights.are_zero() ? -1 : std::ssize(members));
      if (places.back() >= 0) {
        members.push_back({entry.rung, std::move(weights), entry.base < 0 ? -1 : places[entry.base]});
      }
    }
    return detail::WeightedRungs(std::move(members), !corpus_.store().labels_have_future);
  }

 private:
  using BothErrors = std::pair<detail::Errors, detail::Errors>;

  template <class = void>
  [[nodiscard]] BothErrors errors_on(const detail::Ladder& ladder, const Corpus& steps) const {
    BothErrors errors;
    steps.executor().both([&] { errors.first = errors_of(ladder, steps, Pass::smoothed, tag_weights()); },
                          [&] { errors.second = errors_of(ladder, steps, Pass::causal, tag_weights()); });
    return errors;
  }

  static void score(detail::Candidate& candidate, BothErrors errors) {
    candidate.smoothed = std::move(errors.first);
    candidate.causal = std::move(errors.second);
    candidate.summary.error = candidate.smoothed.reported.overall;
    candidate.summary.causal_error = candidate.causal.reported.overall;
  }

  /// A new log may begin anywhere. So where the readings show the labels from any start, an estimate that is
  /// much slower to find them than another one is judged with its first steps.
  void hold_slow_starts_against() {
    // A share of the labels' spread on the scored steps.
    constexpr double found = 0.1;
    constexpr double much_slower = 2;
    double least = std::numeric_limits<double>::infinity();
    for (const detail::Candidate& candidate : candidates_) {
      least = std::min(least, candidate.unsettled_loss());
    }
    for (detail::Candidate& candidate : candidates_) {
      if (candidate.unsettled && least < found * candidate.smoothed.spread &&
          candidate.unsettled_loss() > much_slower * least) {
        score(candidate, *std::exchange(candidate.unsettled, std::nullopt));
      }
    }
  }

  Corpus corpus_;
  Corpus scored_;
  const FitOptions& options_;
  Index forecast_;
  const detail::Ladder* earlier_;
  std::vector<detail::Entry> entries_;
  std::vector<detail::Candidate> candidates_;
  bool is_decided_ = false;
};

}  // namespace predstate
