#pragma once

#include <array>
#include <utility>
#include <vector>

#include "predstate/automatic/blend.hpp"
#include "predstate/automatic/ladder.hpp"
#include "predstate/core/summary.hpp"
#include "predstate/train/held_out.hpp"

namespace predstate::detail {

/// A trained rung's part in a sum, with a weight for each target row.
struct Term {
  std::size_t rung;
  Vector smoothed;
  Vector causal;
};

/// A complete estimate, which may be a sum of several rungs.
struct Candidate {
  RungSummary summary;
  std::vector<Term> terms{};
  /// Outputs less targets on the held-out steps: smoothed, then causal.
  std::array<Matrix, 2> errors{};

  /// Of the smoothed estimate: the mean squared distance from the targets.
  [[nodiscard]] double loss() const {
    return errors[0].squaredNorm() / static_cast<double>(errors[0].cols());
  }

  /// Each target row's root mean square error.
  [[nodiscard]] Vector error_sizes(Pass pass) const {
    const Matrix& own = errors[pass == Pass::smoothed ? 0 : 1];
    return (own.rowwise().squaredNorm().array() / static_cast<double>(own.cols()) + 1e-18).sqrt();
  }
};

/// The rungs that a fit has trained, and the estimates that they make, all scored on the same steps.
class Candidates {
 public:
  explicit Candidates(const Corpus& corpus) : validation_(corpus.validation(32'768)) {}

  [[nodiscard]] const std::vector<Candidate>& all() const { return candidates_; }
  [[nodiscard]] const Rung& rung(std::size_t number) const { return rungs_[number]; }
  void replace(std::size_t number, Rung rung) { rungs_[number] = std::move(rung); }

  Term add_rung(Rung rung) {
    rungs_.push_back(std::move(rung));
    const Vector ones = Vector::Ones(validation_.target_size());
    return {rungs_.size() - 1, ones, ones};
  }

  /// The candidate must have been scored.
  void add(Candidate candidate) { candidates_.push_back(std::move(candidate)); }
  void add(RungSummary summary, Rung rung) { add(scored({std::move(summary), {add_rung(std::move(rung))}})); }

  [[nodiscard]] Candidate scored(Candidate candidate) const {
    const Ladder ladder = ladder_of(candidate.terms);
    const Corpus steps =
        ladder.input_size() > validation_.input_size() ? validation_.with_innovations() : validation_;
    const auto score = [&](Pass pass, Matrix& errors, double& error) {
      const Examples outputs = held_out_outputs(steps, evaluation_of(ladder), pass);
      errors = outputs.inputs - outputs.targets;
      error = mean_error(steps.encoding().labels, outputs);
    };
    steps.executor().both([&] { score(Pass::smoothed, candidate.errors[0], candidate.summary.error); },
                          [&] { score(Pass::causal, candidate.errors[1], candidate.summary.causal_error); });
    return candidate;
  }

  /// The least loss of any candidate.
  [[nodiscard]] double least_loss() const {
    double least = std::numeric_limits<double>::infinity();
    for (const Candidate& candidate : candidates_) {
      least = std::min(least, candidate.loss());
    }
    return least;
  }

  /// The best sum of the candidates. Their summaries get their weights.
  [[nodiscard]] std::vector<Term> blend() {
    // Held-out steps of a few recordings cannot show which rung will carry over to another recording.
    const double hedge = validation_.sequence_count() < 32 ? 0.7 : 0;
    std::array<Matrix, 2> shares;
    for (const Index pass : {0, 1}) {
      std::vector<Matrix> errors;
      errors.reserve(candidates_.size());
      for (const Candidate& candidate : candidates_) {
        errors.push_back(candidate.errors[pass]);
      }
      shares[pass] = Blender(errors, !validation_.encoding().labels.has_tags()).weights(hedge);
    }
    std::vector<Term> terms;
    for (Index i = 0; i < std::ssize(candidates_); ++i) {
      for (const Term& term : candidates_[i].terms) {
        terms.push_back({term.rung, term.smoothed.cwiseProduct(shares[0].col(i)),
                         term.causal.cwiseProduct(shares[1].col(i))});
      }
      candidates_[i].summary.weight = shares[0].col(i).mean();
      candidates_[i].summary.causal_weight = shares[1].col(i).mean();
    }
    return terms;
  }

  [[nodiscard]] std::vector<RungSummary> summaries() const {
    std::vector<RungSummary> all;
    all.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) {
      all.push_back(candidate.summary);
    }
    return all;
  }

  /// A rung's weights in a sum.
  [[nodiscard]] Term total(const std::vector<Term>& terms, std::size_t rung) const {
    Term sum{rung, Vector::Zero(validation_.target_size()), Vector::Zero(validation_.target_size())};
    for (const Term& term : terms) {
      if (term.rung == rung) {
        sum.smoothed += term.smoothed;
        sum.causal += term.causal;
      }
    }
    return sum;
  }

  [[nodiscard]] bool uses(const std::vector<Term>& terms, std::size_t rung) const {
    const Term sum = total(terms, rung);
    return !sum.smoothed.isZero(0) || !sum.causal.isZero(0);
  }

  /// Holds each rung that has any weight, once, in the order of their training.
  [[nodiscard]] Ladder ladder_of(const std::vector<Term>& terms) const {
    std::vector<Ladder::Member> members;
    for (std::size_t rung = 0; rung < rungs_.size(); ++rung) {
      if (uses(terms, rung)) {
        Term sum = total(terms, rung);
        members.push_back({rungs_[rung], std::move(sum.smoothed), std::move(sum.causal)});
      }
    }
    return Ladder(std::move(members));
  }

 private:
  Corpus validation_;
  std::vector<Rung> rungs_;
  std::vector<Candidate> candidates_;
};

}  // namespace predstate::detail
