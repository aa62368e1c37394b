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

  /// A pilot network shows what limits the accuracy. If that is training, the pilot goes on for longer; if
  /// it is the data, more networks join it.
  void gated(const Monitor& monitor) {
    Candidate candidate{{.name = "gated"}, stacking_base()};
    const std::size_t base_terms = candidate.terms.size();
    Network network{rungs_.size(), base_terms > 0 ? plan_.correcting : plan_.gated, candidate.terms,
                    base_terms > 0 ? plan_.inn >= 1 : plan_.inn >= 2};
    TrainedGated pilot = train(network, corpus_, nullptr, monitor.part(0, 0.3));
    const std::vector<double> losses = pilot.rounds.front();
    candidate.summary.rounds.push_back(losses);
    candidate.summary.rounds.back().push_back(pilot.generalisation_gap);
    Index members = plan_.gated_members;
    if (monitor.stopped()) {
      members = 1;
    } else if (losses.back() < plan_.long_gain * losses[losses.size() / 2 - 1] &&
               pilot.generalisation_gap < plan_.ensemble_gap && plan_.gated_updates > 0) {
      members = 1;
      network.options.schedule.updates = plan_.gated_updates;
      network.options.schedule.weight_decay *= plan_.long_wd;
      pilot = train(network, corpus_, &pilot.estimator, monitor.part(0.3, 1));
      for (double l : pilot.rounds.front())
        candidate.summary.rounds.back().push_back(l);
    } else {
      const Index best = std::min_element(losses.begin(), losses.end()) - losses.begin() + 1;
      network.options.schedule.updates =
          network.options.schedule.updates * std::clamp<Index>(2 * best, 3, 10) / 10;
    }
    network.gap = pilot.generalisation_gap;
    for (Index member = 0; member < members; ++member) {
      network.rung = rungs_.size();
      networks_.push_back(network);
      candidate.terms.push_back(add_rung(
          member == 0 ? pilot.estimator : train(network, corpus_, nullptr, monitor.part(0.3, 1)).estimator,
          1.0 / members));
    }
    add(std::move(candidate));
  }

  void trees(const Monitor& monitor) {
    const History history = plan_.history;
    BoostedTreesOptions options = plan_.trees;
    const TreeSmoother smoother = train_heads(corpus_, MessagePassing<History, History>{history, history},
                                              BoostedTrees(options), forecast_ + 1, plan_.tree_examples);
    static_cast<void>(monitor.report(1));
    add({{.name = "trees"}, {add_rung(smoother)}});
  }

  void cfst(const Monitor& monitor) {
    add({{.name = "cfst"}, {add_rung(Cfst<>().train(corpus_, forecast_, monitor))}});
  }

  /// Gives the networks that overfit a short, gentle course on all steps, the held-out ones included.
  void polish(const Monitor& monitor) {
    for (Network network : networks_) {
      if (network.gap > plan_.polish_gap && !monitor.stopped()) {
        Schedule& schedule = network.options.schedule;
        schedule.updates = std::max<Index>(schedule.updates * plan_.polish_share, 40);
        schedule.rate *= plan_.polish_rate;
        schedule.cooling = 0.8;
        const GatedSmoother earlier = std::get<GatedSmoother>(rungs_[network.rung]);
        rungs_[network.rung] = train(network, corpus_.holding_nothing_out(), &earlier, monitor).estimator;
      }
    }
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

  /// How a gated rung was trained.
  struct Network {
    std::size_t rung;
    GatedOptions options;
    /// What it corrects, if anything.
    std::vector<Term> base;
    bool innovations;
    double gap = 1;
  };

  /// The root mean square of each target row's error.
  static Vector error_sizes(const Matrix& errors) {
    return (errors.rowwise().squaredNorm().array() / static_cast<double>(errors.cols()) + 1e-18).sqrt();
  }

  /// The linear rung, for those rows that it already explains almost fully. A network cannot match that
  /// precision, but can learn what is left from the innovations. Elsewhere it does better alone.
  [[nodiscard]] std::vector<Term> stacking_base() const {
    if (!linear_ || corpus_.encoding().labels.has_tags()) {
      return {};
    }
    const Candidate& linear = candidates_[*linear_];
    const Eigen::ArrayXd left = error_sizes(linear.errors[0]).array().square();
    if (!(left.minCoeff() < plan_.stacking_threshold)) {
      return {};
    }
    const Vector rows = (left < plan_.row_threshold).cast<double>();
    return {{linear.terms.front().rung, rows, rows}};
  }

  [[nodiscard]] TrainedGated train(const Network& network, const Corpus& corpus, const GatedSmoother* earlier,
                                   const Monitor& monitor) const {
    GatedStart start{.earlier = earlier, .member = static_cast<Index>(network.rung) + (earlier ? 1000 : 0)};
    std::optional<Ladder> base;
    if (!network.base.empty()) {
      base = ladder_of(network.base);
      const auto& errors = candidates_[*linear_].errors;
      start.baseline = Baseline{evaluation_of(*base), error_sizes(errors[0]),
                                error_sizes(errors[1]).replicate(forecast_ + 1, 1)};
    }
    return GatedSmach(network.options)
        .train(network.innovations ? corpus.with_innovations() : corpus, forecast_, monitor, start);
  }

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
  std::vector<Network> networks_;
};

}  // namespace predstate::detail
