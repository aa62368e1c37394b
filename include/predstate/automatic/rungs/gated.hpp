#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/automatic/rungs/gated_bases.hpp"
#include "predstate/automatic/rungs/gated_plan.hpp"
#include "predstate/filters/gated/gated_smach.hpp"
#include "predstate/train/settled_outputs.hpp"

namespace predstate::detail {

/// How one gated network is trained: alone, or on the errors of a base.
template <class = void>
struct NetworkCourse {
  Contest* contest;
  GatedOptions options;
  /// One rung with all the weight.
  std::optional<Candidate> base{};

  /// Courses with different `number`s draw different crops and first weights.
  [[nodiscard]] TrainedGated run(const Corpus& corpus, const Rung* earlier, Index number,
                                 const Monitor& monitor, bool is_pilot = false) const {
    GatedStart start{.earlier = earlier != nullptr ? &earlier->as<WithCore<GatedSmoother>>()->core : nullptr,
                     .member = number,
                     .fits_end_shares = !is_pilot};
    if (!base) {
      return GatedSmach(options).train(corpus, contest->forecast(), monitor, start);
    }
    const Ladder baseline(contest->sum_of(base->terms));
    start.baseline = Baseline{evaluation_of(baseline), sizes_of(base->smoothed),
                              sizes_of(base->causal).replicate(contest->forecast() + 1, 1)};
    if (baseline.memory() == 0 || corpus.encoding().inputs.start_rows > 0) {
      return GatedSmach(options).train(corpus.with_innovations(), contest->forecast(), monitor, start);
    }
    // This bounds the memory that the kept outputs take.
    constexpr Index most_outputs = 1'000'000;
    const Corpus sample = corpus.sample(most_outputs / (corpus.target_size() * (contest->forecast() + 2)));
    start.baseline->evaluate = SettledOutputs<>(sample, evaluation_of(baseline), baseline.memory());
    return GatedSmach(options).train(sample.with_innovations(), contest->forecast(), monitor, start);
  }

  /// Each row's root mean square.
  static Vector sizes_of(const Errors& errors) {
    const Eigen::ArrayXd squares =
        Eigen::ArrayXd::Map(errors.mean_squares.data(), std::ssize(errors.mean_squares));
    return (squares + 1e-18).sqrt();
  }
};

/// Gated networks whose mean is one candidate.
template <class = void>
class Ensemble {
 public:
  using Course = NetworkCourse<>;

  Ensemble(Contest& contest, GatedPlan plan, std::string name)
      : contest_(contest), plan_(std::move(plan)), summary_{.name = std::move(name)} {}

  /// A pilot network shows what limits the accuracy. If that is training, the pilot goes on for longer; if
  /// it is the data, more networks join it. A pilot that is far behind another rung is left as it is.
  void grow(const std::optional<Candidate>& base, const Monitor& monitor) {
    // A validation loss this many times the training loss shows that data, not updates, are short.
    constexpr double overfit_gap = 3;
    // A pilot is still learning if the second half of its updates left this share of the loss or less.
    constexpr double still_falling = 0.92;
    // More updates seldom gain more than this factor.
    constexpr double gain_from_updates = 4;
    // A network costs many times a structured rung's time at inference. To correct one, it must leave this
    // share of the squared error or less.
    constexpr double worth_correcting = 0.9;

    const double rival = contest_.least_loss();
    Course course{&contest_, plan_.network, base};
    TrainedGated pilot =
        course.run(contest_.corpus(), nullptr, next_number(), monitor.part(0, 0.3), /*is_pilot=*/true);
    keep(course, pilot);
    const std::vector<double> losses = summary_.rounds.front();
    const double loss = contest_.scored({}, mean()).loss();
    const bool overfits = pilot.generalisation_gap > overfit_gap;
    const bool still_learning = !overfits && losses.back() < still_falling * losses[(losses.size() - 1) / 2];
    // Averaging gains up to a third where the pilot overfits. Otherwise it gains little, so the pilot must
    // lead.
    const double worth_joining = overfits ? 1.5 : 0.95;
    const Monitor rest = monitor.part(0.3, 1);
    if (base && !base->summary.structure.empty() && loss > worth_correcting * rival) {
      networks_.clear();
      return;
    }
    const bool goes_on =
        still_learning && plan_.further_updates > 0 && loss < gain_from_updates * rival && !monitor.stopped();
    if (goes_on && lengthen(course, rest)) {
      return;
    }
    lean_on_causal_head(pilot.estimator, contest_.corpus(), course.options, base.has_value());
    contest_.entry(networks_.back()) = entry_of(course, std::move(pilot));
    if (!goes_on && loss < worth_joining * rival) {
      // Members train twice as long as the pilot did up to its best checkpoint, and long enough to cool down.
      const auto best_checkpoint =
          static_cast<double>(std::min_element(losses.begin(), losses.end()) - losses.begin() + 1);
      const double share = std::clamp(2 * best_checkpoint / static_cast<double>(losses.size()), 0.3, 1.0);
      course.options.schedule.updates = scaled(course.options.schedule.updates, share);
      for (Index member = 1; member < plan_.members && !monitor.stopped(); ++member) {
        add(course, nullptr, rest.share(member - 1, plan_.members - 1));
      }
    }
  }

  /// Trains a network, from nothing or from an earlier one.
  void add(const Course& course, const Rung* earlier, const Monitor& monitor) {
    keep(course, course.run(contest_.corpus(), earlier, next_number(), monitor));
  }

  void enter() && {
    if (!networks_.empty()) {
      contest_.enter(std::move(summary_), mean());
    }
  }

 private:
  [[nodiscard]] Index next_number() const { return 2 * contest_.entry_count(); }

  void keep(const Course& course, TrainedGated trained) {
    summary_.rounds.push_back(trained.rounds.front());
    networks_.push_back(contest_.add(entry_of(course, std::move(trained))).rung);
  }

  /// A network that overfits is short of data, and gets a short, gentle course on the held-out steps too.
  [[nodiscard]] Entry entry_of(Course course, TrainedGated trained) const {
    constexpr double least_gap = 1.2;
    constexpr Index fewest_updates = 30;
    constexpr double gentle = 0.3;
    Entry entry{rung_of(std::move(trained.estimator), "gated"),
                course.base ? course.base->terms.front().rung : -1};
    if (plan_.last_course > 0 && trained.generalisation_gap > least_gap) {
      Schedule& schedule = course.options.schedule;
      schedule.updates = std::max(scaled(schedule.updates, plan_.last_course), fewest_updates);
      schedule.rate *= gentle;
      entry.finish = [course, number = next_number() + 1](const Rung& rung, const Corpus& all,
                                                          const Monitor& monitor) {
        return rung_of(course.run(all, &rung, number, monitor).estimator, "gated");
      };
    }
    return entry;
  }

  /// Returns whether the pilot has been replaced.
  bool lengthen(Course course, const Monitor& monitor) {
    // The longer course has seen more, so it wins a near tie.
    constexpr double tie = 1.02;
    const auto least = [](const std::vector<double>& losses) {
      return *std::min_element(losses.begin(), losses.end());
    };
    course.options.schedule.updates = plan_.further_updates;
    Entry& pilot = contest_.entry(networks_.back());
    TrainedGated longer = course.run(contest_.corpus(), &pilot.rung, next_number(), monitor);
    summary_.rounds.push_back(longer.rounds.front());
    const bool is_better = least(summary_.rounds.back()) < tie * least(summary_.rounds.front());
    if (is_better) {
      pilot = entry_of(course, std::move(longer));
    }
    return is_better;
  }

  [[nodiscard]] std::vector<Term> mean() const {
    const auto weights =
        RowWeights::all(contest_.corpus().target_size(), 1 / static_cast<double>(networks_.size()));
    std::vector<Term> terms;
    for (const Index network : networks_) {
      terms.push_back({network, weights});
      if (const Index base = contest_.entry(network).base; base >= 0) {
        terms.push_back({base, weights});
      }
    }
    return terms;
  }

  Contest& contest_;
  GatedPlan plan_;
  RungSummary summary_;
  std::vector<Index> networks_;
};

inline double gated_work(const Contest& contest) { return contest.can_compare() ? 0.8 : 0; }

template <class = void>
void enter_networks(Contest& contest, const std::optional<Candidate>& base, const Monitor& monitor) {
  Ensemble<> ensemble(contest, plan_gated(contest.corpus(), contest.effort(), base.has_value()),
                      base ? "gated on " + base->summary.name : "gated");
  ensemble.grow(base, monitor);
  std::move(ensemble).enter();
}

/// Networks learn the labels, or what a precise linear rung leaves, unless a structured rung is out of their
/// reach. If one then leads, they learn what it leaves.
template <class = void>
void train_networks(Contest& contest, const Monitor& monitor) {
  // Factors on the squared error. Networks seldom gain more than the first on the closed-form rungs and
  // trees.
  constexpr double out_of_reach = 30;
  constexpr double clear_lead = 1.2;
  if (!structured_leader(contest, out_of_reach)) {
    enter_networks(contest, precise_base(contest), monitor.part(0, 0.8));
  }
  if (const auto leader = structured_leader(contest, clear_lead);
      leader && leaves_a_pattern(contest, *leader) && !monitor.stopped()) {
    enter_networks(contest, leader, monitor.part(0.8, 1));
  }
}
PREDSTATE_PRECOMPILED(train_networks);

/// Trains the earlier model's latest networks further, at half the rate.
template <class = void>
bool train_networks_further(Contest& contest, const Monitor& monitor) {
  std::vector<const WeightedRungs*> sums{&contest.earlier()->first()};
  for (const Adaptation& adaptation : contest.earlier()->adaptations()) {
    sums.push_back(&adaptation.later);
  }
  const auto is_network = [](const WeightedRungs::Member& member) { return member.rung.kind() == "gated"; };
  const auto latest = std::find_if(sums.rbegin(), sums.rend(), [&](const WeightedRungs* sum) {
    return std::ranges::any_of(sum->members(), is_network);
  });
  if (latest == sums.rend()) {
    return false;
  }
  const auto& members = (*latest)->members();
  const GatedPlan plan = plan_gated(contest.corpus(), contest.effort(), false);
  const Index count = std::min<Index>(std::ranges::count_if(members, is_network), plan.members);
  Ensemble<> ensemble(contest, plan, "gated, continued");
  std::optional<Candidate> base;
  Index done = 0;
  for (auto member = members.rbegin(); done < count && (done == 0 || !monitor.stopped()); ++member) {
    if (is_network(*member)) {
      if (member->base >= 0 && !base) {
        base = contest.scored({}, {contest.add({members[member->base].rung})});
      }
      NetworkCourse<> course{&contest, plan.network, member->base >= 0 ? base : std::nullopt};
      course.options.schedule.rate /= 2;
      ensemble.add(course, &member->rung, monitor.share(done++, count));
    }
  }
  std::move(ensemble).enter();
  return true;
}
PREDSTATE_PRECOMPILED(train_networks_further);

}  // namespace predstate::detail
