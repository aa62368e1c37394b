#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/automatic/candidates.hpp"
#include "predstate/automatic/plan.hpp"
#include "predstate/smach/gated_smach.hpp"

namespace predstate::detail {

/// Decides what the gated networks of a fit learn, for how long, and how many there are.
class GatedRung {
 public:
  GatedRung(const Corpus& corpus, const GatedPlan& plan, Index forecast, Candidates& candidates)
      : corpus_(corpus), plan_(plan), forecast_(forecast), candidates_(candidates) {}

  /// A pilot network shows what limits the accuracy. If that is training, the pilot goes on for longer; if
  /// it is the data, more networks join it. `linear` may be null.
  void climb(const Candidate* linear, const Monitor& monitor) {
    Network network{.options = plan_.direct};
    if (linear != nullptr && is_worth_correcting(*linear)) {
      network = {.options = plan_.correcting, .base = *linear};
    }
    const double rival = candidates_.least_loss();
    TrainedGated pilot = train(network, corpus_, nullptr, monitor.part(0, 0.3));
    const std::vector<double> losses = pilot.rounds.front();
    network.gap = pilot.generalisation_gap;
    network.rung = candidates_.add_rung(pilot.estimator).rung;
    networks_ = {network};
    RungSummary summary{.name = "gated", .rounds = {losses}};

    const bool still_learning =
        losses.back() < plan_.long_gain * losses[(losses.size() - 1) / 2] && network.gap < plan_.ensemble_gap;
    const double loss = mean_of_networks(summary).loss();
    if (monitor.stopped()) {
      // Keep the pilot.
    } else if (still_learning && plan_.further_updates > 0 && loss < 4 * rival) {
      networks_.front().options.schedule.updates = plan_.further_updates;
      networks_.front().options.schedule.weight_decay *= plan_.long_wd;
      TrainedGated longer = train(networks_.front(), corpus_, &pilot.estimator, monitor.part(0.3, 1));
      summary.rounds.push_back(longer.rounds.front());
      if (least(summary.rounds.back()) < 1.02 * least(losses)) {
        candidates_.replace(network.rung, std::move(longer.estimator));
      }
    } else if (loss < (network.gap > plan_.ensemble_gap ? 1.5 : 0.99) * rival) {
      // Members stop not long after the pilot began to overfit.
      const Index best_tenth = std::min_element(losses.begin(), losses.end()) - losses.begin() + 1;
      network.options.schedule.updates = scaled(network.options.schedule.updates,
                                                std::clamp(0.2 * static_cast<double>(best_tenth), 0.3, 1.0));
      join(network, summary, monitor.part(0.3, 1));
    }
    candidates_.add(mean_of_networks(std::move(summary)));
  }

  /// Trains the last networks of an earlier model further. Returns false if it has none.
  bool resume(const Candidate& earlier, const Monitor& monitor) {
    std::vector<Network> found;
    std::optional<Term> linear;
    for (const Term& term : earlier.terms) {
      const Vector ones = Vector::Ones(term.smoothed.size());
      const Rung& rung = candidates_.rung(term.rung);
      if (std::holds_alternative<LinearSmoother>(rung)) {
        linear = {term.rung, ones, ones};
      } else if (const auto* gated = std::get_if<GatedSmoother>(&rung)) {
        // Only a network that corrects the linear rung before it reads innovations.
        found.push_back({term.rung, plan_.direct});
        if (gated->input_size() > corpus_.input_size() && linear) {
          found.back().base = candidates_.scored({{}, {*linear}});
        }
      }
    }
    RungSummary summary{.name = "gated, continued"};
    const Index count = std::min(std::ssize(found), plan_.members);
    for (Index i = 0; i < count && (i == 0 || !monitor.stopped()); ++i) {
      Network network = found[found.size() - 1 - i];
      network.options.schedule.rate *= 0.5;
      const GatedSmoother start = std::get<GatedSmoother>(candidates_.rung(network.rung));
      keep(network, train(network, corpus_, &start, share(monitor, i, count)), summary);
    }
    if (!found.empty()) {
      candidates_.add(mean_of_networks(std::move(summary)));
    }
    return !found.empty();
  }

  /// Gives the networks of a blend that overfit a short, gentle course on all steps, held out or not.
  void polish(const std::vector<Term>& blend, const Monitor& monitor) {
    for (Index i = 0; i < std::ssize(networks_); ++i) {
      Network network = networks_[i];
      if (plan_.polish > 0 && network.gap > 1.2 && candidates_.uses(blend, network.rung) &&
          !monitor.stopped()) {
        Schedule& schedule = network.options.schedule;
        schedule.updates = std::max<Index>(scaled(schedule.updates, plan_.polish), 30);
        schedule.rate *= plan_.polish_rate;
        const GatedSmoother start = std::get<GatedSmoother>(candidates_.rung(network.rung));
        candidates_.replace(network.rung, train(network, corpus_.holding_nothing_out(), &start,
                                                share(monitor, i, std::ssize(networks_)))
                                              .estimator);
      }
    }
  }

 private:
  struct Network {
    std::size_t rung = 0;
    GatedOptions options;
    /// The estimate that it corrects, if any.
    std::optional<Candidate> base{};
    double gap = 1;
  };

  static double least(const std::vector<double>& losses) {
    return *std::min_element(losses.begin(), losses.end());
  }

  static Monitor share(const Monitor& monitor, Index i, Index count) {
    return monitor.part(static_cast<double>(i) / static_cast<double>(count),
                        static_cast<double>(i + 1) / static_cast<double>(count));
  }

  /// Where the linear rung explains a label almost fully, a network cannot match its precision, but can
  /// learn what is left from the innovations. Elsewhere a network does better alone.
  [[nodiscard]] bool is_worth_correcting(const Candidate& linear) const {
    const LabelCoder& labels = corpus_.encoding().labels;
    const Eigen::ArrayXd left = linear.error_sizes(Pass::smoothed).array().square();
    constexpr double constant_label = 1e-17;
    return !labels.has_tags() && (left < plan_.stacking_threshold && left > constant_label).any();
  }

  void join(const Network& pattern, RungSummary& summary, const Monitor& monitor) {
    for (Index member = 1; member < plan_.members && !monitor.stopped(); ++member) {
      keep(pattern, train(pattern, corpus_, nullptr, share(monitor, member - 1, plan_.members - 1)), summary);
    }
  }

  void keep(Network network, TrainedGated trained, RungSummary& summary) {
    network.rung = candidates_.add_rung(std::move(trained.estimator)).rung;
    network.gap = trained.generalisation_gap;
    networks_.push_back(std::move(network));
    summary.rounds.push_back(std::move(trained.rounds.front()));
  }

  [[nodiscard]] Candidate mean_of_networks(RungSummary summary) const {
    Candidate mean{std::move(summary)};
    const Vector weights = Vector::Constant(corpus_.target_size(), 1 / static_cast<double>(networks_.size()));
    for (const Network& network : networks_) {
      mean.terms.push_back({network.rung, weights, weights});
      if (network.base) {
        mean.terms.push_back({network.base->terms.front().rung, weights, weights});
      }
    }
    return candidates_.scored(std::move(mean));
  }

  TrainedGated train(const Network& network, const Corpus& corpus, const GatedSmoother* earlier,
                     const Monitor& monitor) {
    GatedStart start{.earlier = earlier, .member = runs_++};
    if (!network.base) {
      return GatedSmach(network.options)
          .train(plan_.inn >= 2 ? corpus.with_innovations() : corpus, forecast_, monitor, start);
    }
    const Ladder base = candidates_.ladder_of(network.base->terms);
    start.baseline = Baseline{evaluation_of(base), network.base->error_sizes(Pass::smoothed),
                              network.base->error_sizes(Pass::causal).replicate(forecast_ + 1, 1)};
    return GatedSmach(network.options)
        .train(plan_.inn >= 1 ? corpus.with_innovations() : corpus, forecast_, monitor, start);
  }

  const Corpus& corpus_;
  const GatedPlan& plan_;
  Index forecast_;
  Candidates& candidates_;
  std::vector<Network> networks_;
  Index runs_ = 0;
};

}  // namespace predstate::detail
