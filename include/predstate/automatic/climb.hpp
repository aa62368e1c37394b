#pragma once

#include <string>
#include <utility>
#include <vector>

#include "predstate/automatic/gated_rung.hpp"
#include "predstate/automatic/model.hpp"
#include "predstate/automatic/tree_rung.hpp"
#include "predstate/features/bilinear.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/features/sketch.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/smach/smach.hpp"
#include "predstate/spectral/cfst.hpp"

namespace predstate::detail {

/// One fit: trains rungs, blends them and calibrates the blend.
class Climb {
 public:
  Climb(Corpus corpus, Plan plan, TrainingOptions options, Monitor monitor)
      : corpus_(std::move(corpus)),
        plan_(std::move(plan)),
        options_(std::move(options)),
        monitor_(std::move(monitor)),
        candidates_(corpus_),
        gated_(corpus_, plan_.gated, options_.forecast, candidates_) {}
  Climb(const Climb&) = delete;
  Climb& operator=(const Climb&) = delete;

  /// An earlier model competes as it is, and its networks are trained further.
  void resume(const Ladder& earlier, Method method) {
    Candidate candidate{{.name = "earlier model"}};
    for (const Ladder::Member& member : earlier.members()) {
      candidate.terms.push_back(
          {candidates_.add_rung(member.rung).rung, member.smoothed_weights, member.causal_weights});
    }
    candidates_.add(candidates_.scored(candidate));
    const bool wanted = (method == Method::automatic && plan_.tries_gated) || method == Method::gated;
    resumed_ = wanted && gated_.resume(candidate, monitor_.part("gated", 0, 0.7));
  }

  void climb(Method method) {
    const Monitor whole = monitor_.part(name_of(method), 0, rungs_end);
    switch (method) {
      case Method::automatic:
        return climb_all();
      case Method::linear:
        return add_linear(whole);
      case Method::bilinear:
        return add_bilinear(whole);
      case Method::kernel:
        return add_closed_form("kernel", Mapped{RandomFourier{}, Ridge(plan_.ridge)}, plan_.nonlinear, whole);
      case Method::gated:
        return resumed_ ? void() : gated_.climb(nullptr, whole);
      case Method::trees:
        return add_trees(whole);
      case Method::cfst:
        return add_spectral(corpus_, whole);
    }
    fail("unknown method");
  }

  /// Blending and calibration need steps that no rung has learned from. Once they are done, rungs that are
  /// short of data learn from those steps too.
  AnyModel finish() {
    const std::vector<Term> blend = candidates_.blend();
    ModelParts<Ladder> parts =
        finish_model(corpus_, candidates_.ladder_of(blend), candidates_.summaries(), options_, {}).parts();
    if (corpus_.held_out_steps() > 0) {
      gated_.polish(blend, monitor_.part("finishing", rungs_end, 0.98));
      for (const auto& [rung, plan] : trees_) {
        if (plan_.gated.polish > 0 && corpus_.labelled_steps() <= plan.examples &&
            candidates_.total(blend, rung).smoothed.mean() > 0.2 && !monitor_.stopped()) {
          candidates_.replace(rung, train_trees(corpus_, plan, options_.forecast, {}, /*uses_all=*/true));
        }
      }
      parts.core = candidates_.ladder_of(blend);
    }
    parts.summary.stopped_early = monitor_.stopped();
    static_cast<void>(monitor_.part("finishing", 0, 1).report(1));
    return AnyModel(std::move(parts));
  }

 private:
  static constexpr double rungs_end = 0.88;

  static std::string_view name_of(Method method) {
    const auto found = std::find_if(method_names.begin(), method_names.end(),
                                    [&](const auto& entry) { return entry.second == method; });
    return found == method_names.end() ? "" : found->first;
  }

  void climb_all() {
    // The linear rung reads every step, so on huge logs it is most of the work.
    const auto steps = static_cast<double>(plan_.linear.steps);
    const double linear_end = 0.02 + 0.7 * steps / (steps + 5e6);
    add_linear(monitor_.part("linear", 0, linear_end));
    const Candidate linear = candidates_.all().back();
    const Monitor rest = monitor_.part(linear_end, rungs_end);
    if (plan_.tries_bilinear && !monitor_.stopped()) {
      add_bilinear(rest.part("bilinear", 0, 0.03));
    }
    if (plan_.tries_trees && !monitor_.stopped()) {
      add_trees(rest.part("trees", 0.03, 0.1));
    }
    if (plan_.tries_gated && !resumed_ && !monitor_.stopped()) {
      gated_.climb(&linear, rest.part("gated", 0.1, plan_.tries_spectral ? 0.75 : 1));
    }
    if (plan_.tries_spectral && !monitor_.stopped()) {
      add_spectral(corpus_.sample(1'000'000), rest.part("cfst", 0.75, 1));
    }
  }

  void add_linear(const Monitor& monitor) {
    if (corpus_.target_size() > largest_window) {
      add_closed_form("linear", Ridge(plan_.ridge), plan_.linear, monitor, Sketch());
    } else {
      add_closed_form("linear", Ridge(plan_.ridge), plan_.linear, monitor);
    }
  }

  void add_bilinear(const Monitor& monitor) {
    add_closed_form("bilinear", Mapped{Bilinear{plan_.products}, Ridge(plan_.ridge)}, plan_.nonlinear,
                    monitor);
  }

  template <Learner L, FeatureMap WindowMap = Identity>
  void add_closed_form(std::string name, const L& learner, const ClosedFormPlan& plan, const Monitor& monitor,
                       const WindowMap& window = {}) {
    auto [smoother, rounds] = Smach{Psim{learner, window, plan.filters}, learner}.train(
        corpus_.sample(plan.steps).with_enough_starts(), options_.forecast, monitor);
    candidates_.add({.name = std::move(name), .rounds = std::move(rounds)}, std::move(smoother));
  }

  void add_spectral(const Corpus& steps, const Monitor& monitor) {
    candidates_.add({.name = "cfst"}, Cfst<>().train(steps, options_.forecast, monitor));
  }

  void add_trees(const Monitor& monitor) {
    for (const TreePlan& plan : plan_.trees) {
      if (trees_.empty() || !monitor.stopped()) {
        candidates_.add({.name = plan.name},
                        train_trees(corpus_, plan, options_.forecast,
                                    trees_.empty() ? monitor.part(0, 0.3) : monitor.part(0.3, 1)));
        trees_.emplace_back(candidates_.all().back().terms.front().rung, plan);
      }
    }
  }

  Corpus corpus_;
  Plan plan_;
  TrainingOptions options_;
  Monitor monitor_;
  Candidates candidates_;
  GatedRung gated_;
  std::vector<std::pair<std::size_t, TreePlan>> trees_;
  bool resumed_ = false;
};

}  // namespace predstate::detail
