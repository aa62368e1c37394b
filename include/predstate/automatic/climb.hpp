#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "predstate/automatic/blend.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/automatic/plan.hpp"
#include "predstate/features/bilinear.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/smach/gated_smach.hpp"
#include "predstate/smach/smach.hpp"
#include "predstate/spectral/cfst.hpp"

namespace predstate::detail {

/// Trains rungs, scores each on the held-out steps, and blends them.
class Climb {
 public:
  Climb(Corpus corpus, Plan plan, Index forecast)
      : corpus_(std::move(corpus)),
        validation_(corpus_.validation(32'768).with_innovations()),
        plan_(std::move(plan)),
        forecast_(forecast) {}

  void linear(const Monitor& monitor) {
    add_closed_form("linear", Ridge(), plan_.linear, plan_.linear_steps, monitor);
    linear_ = std::ssize(candidates_) - 1;
  }

  void bilinear(const Monitor& monitor) {
    add_closed_form("bilinear", Mapped{Bilinear{plan_.products}, Ridge()}, plan_.nonlinear,
                    plan_.nonlinear_steps, monitor);
  }

  void kernel(const Monitor& monitor) {
    add_closed_form("kernel", Mapped{RandomFourier{}, Ridge()}, plan_.nonlinear, plan_.nonlinear_steps,
                    monitor);
  }

  /// Where the linear rung already explains nearly everything, a network cannot match its precision, but
  /// can learn its errors from the innovations.
  void gated(const Monitor& monitor) {
    const bool corrects =
        linear_ && !corpus_.encoding().labels.has_tags() &&
        candidates_[*linear_].errors[0].rowwise().squaredNorm().minCoeff() <
            plan_.stacking_threshold * static_cast<double>(candidates_[*linear_].errors[0].cols());
    GatedStart start;
    Candidate candidate{{.name = "gated"}};
    std::optional<Ladder> base;
    if (corrects) {
      candidate.terms = candidates_[*linear_].terms;
      base = ladder_of(candidate.terms);
      const auto scale = [&](Index pass) {
        const Matrix& errors = candidates_[*linear_].errors[pass];
        return Vector(
            (errors.rowwise().squaredNorm().array() / static_cast<double>(errors.cols()) + 1e-18).sqrt());
      };
      start.baseline = Baseline{evaluation_of(*base), scale(0), scale(1).replicate(forecast_ + 1, 1)};
    }
    const Index members = plan_.gated_members;
    for (Index member = 0; member < members; ++member) {
      const auto share = [&](Index done) { return static_cast<double>(done) / static_cast<double>(members); };
      auto [smoother, rounds] = GatedSmach(plan_.gated)
                                    .train(corrects ? corpus_.with_innovations() : corpus_, forecast_,
                                           monitor.part(share(member), share(member + 1)), start, member);
      candidate.summary.rounds.push_back(std::move(rounds.front()));
      candidate.terms.push_back(add_rung(std::move(smoother), share(1)));
    }
    add(std::move(candidate));
  }

  void trees(const Monitor& monitor) {
    const History history = history_for(corpus_.input_size());
    BoostedTreesOptions options = plan_.trees;
    const TreeSmoother smoother = train_heads(corpus_, MessagePassing<History, History>{history, history},
                                              BoostedTrees(options), forecast_ + 1, plan_.tree_examples);
    static_cast<void>(monitor.report(1));
    add({{.name = "trees"}, {add_rung(smoother)}});
  }

  void cfst(const Monitor& monitor) {
    add({{.name = "cfst"}, {add_rung(Cfst<>().train(corpus_, forecast_, monitor))}});
  }

  /// Forgets every candidate but the last.
  void keep_only_last() { candidates_.erase(candidates_.begin(), candidates_.end() - 1); }

  [[nodiscard]] std::pair<Ladder, std::vector<RungSummary>> blend() const {
    std::array<Matrix, 2> shares;
    for (const Index pass : {0, 1}) {
      std::vector<Matrix> errors;
      errors.reserve(candidates_.size());
      for (const Candidate& candidate : candidates_) {
        errors.push_back(candidate.errors[pass]);
      }
      shares[pass] = Blender(errors, !corpus_.encoding().labels.has_tags()).weights();
    }
    std::vector<Term> terms;
    std::vector<RungSummary> summaries;
    for (Index i = 0; i < std::ssize(candidates_); ++i) {
      for (const Term& term : candidates_[i].terms) {
        terms.push_back({term.rung, term.smoothed.cwiseProduct(shares[0].col(i)),
                         term.causal.cwiseProduct(shares[1].col(i))});
      }
      summaries.push_back(candidates_[i].summary);
      summaries.back().weight = shares[0].col(i).mean();
      summaries.back().causal_weight = shares[1].col(i).mean();
    }
    return {ladder_of(terms), std::move(summaries)};
  }

 private:
  /// A trained rung's part in a sum.
  struct Term {
    std::size_t rung;
    Vector smoothed;
    Vector causal;
  };

  /// A complete estimate, which may be a sum of several rungs.
  struct Candidate {
    RungSummary summary;
    std::vector<Term> terms{};
    /// On the held-out steps: smoothed, then causal.
    std::array<Matrix, 2> errors{};
  };

  template <Learner L>
  void add_closed_form(std::string name, const L& learner, const PsimOptions& options, Index steps,
                       const Monitor& monitor) {
    auto [smoother, rounds] =
        Smach{Psim{learner, Identity(), options}, learner}.train(corpus_.sample(steps), forecast_, monitor);
    add({{.name = std::move(name), .rounds = std::move(rounds)}, {add_rung(std::move(smoother))}});
  }

  Term add_rung(Rung rung, double weight = 1) {
    rungs_.push_back(std::move(rung));
    const Vector weights = Vector::Constant(corpus_.target_size(), weight);
    return {rungs_.size() - 1, weights, weights};
  }

  void add(Candidate candidate) {
    const Ladder ladder = ladder_of(candidate.terms);
    const auto score = [&](Pass pass, Matrix& errors, double& error) {
      const Examples outputs = held_out_outputs(validation_, evaluation_of(ladder), pass);
      errors = outputs.inputs - outputs.targets;
      error = mean_error(corpus_.encoding().labels, outputs);
    };
    corpus_.executor().both(
        [&] { score(Pass::smoothed, candidate.errors[0], candidate.summary.error); },
        [&] { score(Pass::causal, candidate.errors[1], candidate.summary.causal_error); });
    candidates_.push_back(std::move(candidate));
  }

  /// Holds each rung that has any weight, once.
  [[nodiscard]] Ladder ladder_of(const std::vector<Term>& terms) const {
    std::vector<Ladder::Member> members;
    for (std::size_t rung = 0; rung < rungs_.size(); ++rung) {
      Vector smoothed = Vector::Zero(corpus_.target_size());
      Vector causal = smoothed;
      for (const Term& term : terms) {
        if (term.rung == rung) {
          smoothed += term.smoothed;
          causal += term.causal;
        }
      }
      if (!smoothed.isZero(0) || !causal.isZero(0)) {
        members.push_back({rungs_[rung], std::move(smoothed), std::move(causal)});
      }
    }
    return Ladder(std::move(members));
  }

  Corpus corpus_;
  Corpus validation_;
  Plan plan_;
  Index forecast_;
  std::vector<Rung> rungs_;
  std::vector<Candidate> candidates_;
  std::optional<Index> linear_;
};

}  // namespace predstate::detail
