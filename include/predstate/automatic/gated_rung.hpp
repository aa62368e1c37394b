#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "predstate/automatic/candidates.hpp"
#include "predstate/automatic/plan.hpp"
#include "predstate/filters/gated/gated_smach.hpp"

namespace predstate::detail {

/// Decides what the gated networks of a fit learn, for how long, and how many there are.
class GatedRung {
 public:
  GatedRung(const Corpus& corpus, const GatedPlan& plan, Index forecast, Candidates& candidates)
      : corpus_(corpus), plan_(plan), forecast_(forecast), candidates_(candidates) {}

  /// Where the linear rung explains a label almost fully, a network cannot match its precision, but can
  /// learn what is left from the innovations. Elsewhere a network does better alone. Between the two, both
  /// are tried. `linear` may be null.
  void climb(const Candidate* linear, const Monitor& monitor) {
    const Network direct{.options = plan_.direct};
    if (linear == nullptr || corpus_.encoding().labels.has_tags()) {
      return grow(direct, monitor);
    }
    const Network correcting{.options = plan_.correcting, .base = *linear};
    constexpr double constant_label = 1e-17;
    const Eigen::ArrayXd left = linear->error_sizes(Pass::smoothed).array().square();
    const double least_left = (left > constant_label).select(left, 1).minCoeff();
    if (left.maxCoeff() < 1e-3 || (least_left < 0.01 && linear->loss() < 1.3 * candidates_.least_loss())) {
      return grow(correcting, monitor);
    }
    grow(direct, monitor.part(0, 0.95));
    if (least_left < 0.15 && linear->loss() < 2 * candidates_.least_loss() && plan_.members > 1 &&
        !monitor.stopped()) {
      grow(correcting, monitor.part(0.95, 1));
    }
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

      keep(network, train(network, corpus_, &smoother_of(network), share(monitor, i, count)), summary);
    }
    if (!found.empty()) {
      candidates_.add(mean_of_networks(0, std::move(summary)));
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
        schedule.rate *= 0.3;

        candidates_.replace(network.rung, train(network, corpus_.holding_nothing_out(), &smoother_of(network),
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

  /// A pilot network shows what limits the accuracy. If that is training, the pilot goes on for longer; if
  /// it is the data, more networks join it. A pilot that is far behind another rung is left as it is.
  void grow(Network network, const Monitor& monitor) {
    const double rival = candidates_.least_loss();
    const std::size_t first = networks_.size();
    RungSummary summary{.name = network.base ? "gated on linear" : "gated"};
    keep(network, train(network, corpus_, nullptr, monitor.part(0, 0.3)), summary);
    const std::vector<double> losses = summary.rounds.front();
    const double loss = mean_of_networks(first, summary).loss();
    const bool overfits = networks_.back().gap > 3;
    const bool still_learning = !overfits && losses.back() < 0.92 * losses[(losses.size() - 1) / 2];
    // One wrong run of tags can put a good pilot far behind, and averaging repairs just that.
    const bool has_tags = corpus_.encoding().labels.has_tags();
    const double worth_joining = overfits ? (has_tags ? 8 : 1.5) : network.base ? 0.5 : 0.95;
    const Monitor rest = monitor.part(0.3, 1);
    if (still_learning && plan_.further_updates > 0 && loss < 4 * rival && !monitor.stopped()) {
      lengthen(networks_.back(), summary, rest);
    } else if (loss < worth_joining * rival) {
      // Members stop not long after the pilot began to overfit.
      const Index best_tenth = std::min_element(losses.begin(), losses.end()) - losses.begin() + 1;
      network.options.schedule.updates =
          scaled(network.options.schedule.updates,
                 std::clamp(0.2 * static_cast<double>(best_tenth), has_tags ? 0.7 : 0.3, 1.0));
      for (Index member = 1; member < plan_.members && !monitor.stopped(); ++member) {
        keep(network, train(network, corpus_, nullptr, share(rest, member - 1, plan_.members - 1)), summary);
      }
    }
    candidates_.add(mean_of_networks(first, std::move(summary)));
  }

  void lengthen(Network& network, RungSummary& summary, const Monitor& monitor) {
    network.options.schedule.updates = plan_.further_updates;

    TrainedGated longer = train(network, corpus_, &smoother_of(network), monitor);
    if (least(longer.rounds.front()) < 1.02 * least(summary.rounds.back())) {
      candidates_.replace(network.rung, std::move(longer.estimator));
      network.gap = longer.generalisation_gap;
    }
    summary.rounds.push_back(std::move(longer.rounds.front()));
  }

  [[nodiscard]] const GatedSmoother& smoother_of(const Network& network) const {
    return std::get<GatedSmoother>(candidates_.rung(network.rung));
  }

  void keep(Network network, TrainedGated trained, RungSummary& summary) {
    network.rung = candidates_.add_rung(std::move(trained.estimator)).rung;
    network.gap = trained.generalisation_gap;
    networks_.push_back(std::move(network));
    summary.rounds.push_back(std::move(trained.rounds.front()));
  }

  [[nodiscard]] Candidate mean_of_networks(std::size_t first, RungSummary summary) const {
    Candidate mean{std::move(summary)};
    const Vector weights =
        Vector::Constant(corpus_.target_size(), 1 / static_cast<double>(networks_.size() - first));
    for (const Network& network : std::span(networks_).subspan(first)) {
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
      return GatedSmach(network.options).train(corpus, forecast_, monitor, start);
    }
    const Ladder base = candidates_.ladder_of(network.base->terms);
    start.baseline = Baseline{evaluation_of(base), network.base->error_sizes(Pass::smoothed),
                              network.base->error_sizes(Pass::causal).replicate(forecast_ + 1, 1)};
    return GatedSmach(network.options).train(corpus.with_innovations(), forecast_, monitor, start);
  }

  const Corpus& corpus_;
  const GatedPlan& plan_;
  Index forecast_;
  Candidates& candidates_;
  std::vector<Network> networks_;
  Index runs_ = 0;
};

}  // namespace predstate::detail
