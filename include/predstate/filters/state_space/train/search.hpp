#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/filters/state_space/state_space_options.hpp"
#include "predstate/filters/state_space/train/choose_framing.hpp"
#include "predstate/filters/state_space/train/committee.hpp"
#include "predstate/filters/state_space/train/without_offset.hpp"

namespace predstate::detail {

/// Finds a filter's order and units. Each enlargement must pay on held-out steps, so logs that a small filter
/// cannot explain end the search early.
template <class = void>
class StateSpaceSearch {
 public:
  StateSpaceSearch(const Corpus& corpus, const StateSpaceOptions& options, Direction direction,
                   Monitor monitor)
      : corpus_(corpus),
        options_(options),
        direction_(direction),
        monitor_(std::move(monitor)),
        steps_(sample_size(corpus, options.effort)),
        choice_(corpus, direction, steps_, options.order.value_or(first_order)),
        shop_(choice_.shop()),
        random_(corpus.random(Purpose::state_space).fork(1)),
        stress_(choice_.shop().runs(), random_.fork(-1)),
        best_(choice_.probe()) {
    // An integrated label is one of the system's states.
    if (!options.order && shop_.framing().integrates()) {
      best_ = shop_.linear(first_order - 1);
    }
    linear_.emplace(best_.filter.hidden, best_);
  }

  /// Filters whose mean is the estimate: one, unless the logs are short.
  std::vector<StateSpaceFilter> run() {
    try_families();
    choose_order();
    const Trainee small = best_;
    grow();
    if (is_short_of_data(shop_, best_) || is_stuck()) {
      const std::vector<Trainee> rivals = restarts(small.filter.hidden);
      const bool has_broken_through = adopt_breakthrough(rivals);
      if (is_short_of_data(shop_, best_)) {
        return committee(shop_, stress_, has_broken_through || small.filter.units.empty() ? best_ : small,
                         rivals, random_.fork(-1));
      }
    }
    polish();
    if (corpus_.encoding().inputs.start_rows > 0) {
      best_ = without_offset(best_, corpus_.encoding().inputs, shop_.runs(), shop_.framing().span);
    }
    return {bounded(best_.filter, shop_.runs())};
  }

  [[nodiscard]] const FramingChoice<>& choice() const { return choice_; }
  /// The held-out error of each filter that was the best in its turn.
  [[nodiscard]] const std::vector<double>& losses() const { return losses_; }

 private:
  static constexpr Index first_order = 2;
  static constexpr Index highest_order = 10;
  static constexpr Index first_units = 4;
  /// Of Levenberg-Marquardt, for a filter on trial.
  static constexpr Index trial_rounds = 12;
  /// Units are added in pairs of one family.
  static constexpr std::array<std::array<Unit::Shape, 2>, 3> families{
      {{Unit::ramp, Unit::ramp}, {Unit::square, Unit::cube}, {Unit::step, Unit::step}}};

  /// More labels tell more at each step, and sparse ones less.
  static Index sample_size(const Corpus& corpus, double effort) {
    constexpr double steps = 14'000;
    constexpr Index sparse = 4;
    return std::lround(effort * steps * static_cast<double>(corpus.steps_per_label() > sparse ? sparse : 1) /
                       std::sqrt(static_cast<double>(corpus.target_size())));
  }

  /// Whether there is time for more. The more precise the filter, the further it is from all other methods,
  /// and the more it is worth.
  [[nodiscard]] bool goes_on() const {
    // In multiply-adds of the normal equations.
    constexpr double least_work = 5e9;
    // The budget grows between these shares of the labels' variance that are left.
    constexpr double rough = 0.03;
    constexpr double precise = 1e-5;
    const double left = std::clamp(typical(best_.held), precise, rough);
    const double budget = options_.effort * least_work * std::cbrt(rough / left);
    return monitor_.report(work_ / (work_ + least_work)) && work_ < budget;
  }

  void count_work(const Trainee& trainee, Index rounds) {
    // Rolling out and differentiating cost about as much as this many further parameters.
    constexpr double overhead = 100;
    const auto parameters = static_cast<double>(trainee.scales.size());
    work_ += static_cast<double>(rounds * shop_.label_count()) * parameters * (parameters + overhead) / 2;
  }

  /// Makes a filter the best if it is clearly better, or smaller and not clearly worse, and is stable.
  bool consider(Trainee trainee) {
    // In the logarithm of the squared error.
    constexpr double clear = 0.06;
    count_work(trainee, trainee.rounds);
    const bool is_smaller = trainee.scales.size() < best_.scales.size();
    const bool is_taken = shop_.score(trainee) < shop_.score(best_) + (is_smaller ? clear : -clear) &&

                          stress_.passes(trainee);
    if (is_taken) {
      best_ = std::move(trainee);
      losses_.push_back(typical(best_.held));
    }
    return is_taken;
  }

  [[nodiscard]] static std::vector<Unit> units_of(std::size_t family, Index count) {
    std::vector<Unit> units(count);
    for (Index i = 0; i < count; ++i) {
      units[i].shape = families[family][i % 2];
    }
    return units;
  }

  [[nodiscard]] Trainee enlarged(const Trainee& base, const std::vector<Unit>& units, Index draw,
                                 Index rounds, bool reads_inputs = false) const {
    // Forces mostly act linearly, and an integrator never forgets what a unit made of an unusual one. So its
    // units see the readings only where that pays by itself.
    reads_inputs = reads_inputs || !shop_.framing().integrates() || base.filter.hidden == 0;
    return shop_.trained(with_units(base.filter, units, reads_inputs, random_.fork(draw)), rounds, &base);
  }

  bool try_units(const Trainee& base, std::size_t family, Index count, bool reads_inputs = false) {
    count = std::min(count, options_.most_units - base.filter.unit_count());
    return count > 0 && shop_.can_show_units(base) &&
           consider(enlarged(base, units_of(family, count), ++draws_, trial_rounds, reads_inputs));
  }

  /// Tries an order without units and with them.
  bool try_order(Index order) {
    if (linear_.contains(order)) {
      return false;
    }
    const bool is_taken = consider(linear_.emplace(order, shop_.linear(order)).first->second);
    return (goes_on() && try_units(linear_.at(order), family_, first_units)) || is_taken;
  }

  /// Tries the kinds of unit on the best order, but for one that has been tried.
  void try_families(std::size_t tried = families.size()) {
    const Index order = best_.filter.hidden;
    for (std::size_t family = 0; family < families.size() && (family == 0 || goes_on()); ++family) {
      family_ = family != tried && try_units(linear_.at(order), family, first_units) ? family : family_;
    }
  }

  /// The wrong units can make a needless state pay, which may go astray on larger readings. So they are
  /// chosen first, and again on another order.
  void choose_order() {
    if (options_.order) {
      return;
    }
    const Index first = best_.filter.hidden;
    for (Index order = first + 2; order <= highest_order && goes_on() && try_order(order);) {
      order += 2;
    }
    const Index lowest = shop_.framing().integrates() ? 0 : 1;
    while (best_.filter.hidden > lowest && goes_on() && try_order(best_.filter.hidden - 1)) {
    }
    if (best_.filter.hidden != first) {
      try_families(family_);
    }
  }

  void train_best_further() {
    constexpr Index rounds = 20;
    // In the logarithm of the squared error.
    constexpr double slow_gain = 0.15;
    Trainee longer = best_;
    longer.rounds = 0;
    shop_.train(longer, rounds);
    count_work(longer, longer.rounds);
    best_.has_converged = true;
    if (const double gain = shop_.score(best_) - shop_.score(longer); gain > 0 && stress_.passes(longer)) {
      longer.has_converged = longer.has_converged || gain < slow_gain;
      best_ = std::move(longer);
    }
  }

  /// Trains the best filter on, and adds pairs of units or a state for as long as any of them pays.
  void grow() {
    const std::size_t moves = families.size() + (shop_.framing().integrates() ? 2 : 1);
    for (std::size_t move = family_, failures = 0; failures < moves && !best_.filter.units.empty();) {
      if (const bool has_time = goes_on(); !best_.has_converged && !monitor_.stopped()) {
        train_best_further();
      } else if (!has_time) {
        return;
      } else if (move == families.size()
                     ? try_further_state()
                     : try_units(best_, move < families.size() ? move : 0, 2, move > families.size())) {
        failures = 0;
      } else {
        ++failures;
        move = (move + 1) % moves;
      }
    }
  }

  bool try_further_state() {
    const Index order = best_.filter.hidden;
    return !options_.order && order > 0 && order < highest_order &&
           consider(shop_.trained(with_further_state(best_.filter, /*rate=*/0.3, random_.fork(++draws_)),
                                  trial_rounds, &best_));
  }

  /// A last course on a larger sample, for a filter that is precise enough to gain from it.
  void polish() {
    constexpr double precise = 1e-3;
    constexpr Index larger = 4;
    if (typical(best_.held) < precise && !choice_.is_from_starts() && corpus_.steps() > 3 * steps_ / 2 &&
        !monitor_.stopped()) {
      shop_ = Workshop<>(corpus_,
                         std::make_shared<const Runs>(load_runs(corpus_.sample(larger * steps_), direction_)),
                         shop_.framing());
      if (Trainee longer = shop_.trained(best_.filter, trial_rounds, &best_); stress_.passes(longer)) {
        best_ = std::move(longer);
      }
    }
  }

  /// A label such as a speed's size is unrelated to the readings in any linear way, so the start is then
  /// arbitrary. Further starts are tried where they are cheap.
  [[nodiscard]] bool is_stuck() const {
    constexpr double half = 0.5;
    constexpr double cheap = 3000;
    return options_.most_units > 0 && shop_.can_show_units(best_) && typical(best_.linear().fitted) > half &&
           static_cast<double>(shop_.label_count()) < options_.effort * cheap;
  }

  /// Small filters of two orders, each from other first units.
  std::vector<Trainee> restarts(Index near_order) {
    constexpr Index rounds = 30;
    const Index order = options_.order.value_or(std::min(near_order, first_order + 1));
    const Index other = options_.order.value_or(order > first_order ? order - 1 : order + 1);
    for (const Index own : {order, other}) {
      if (!linear_.contains(own)) {
        linear_.emplace(own, shop_.linear(own));
      }
    }
    std::vector<Trainee> rivals(monitor_.stopped() ? 0 : std::lround(16 * std::min(options_.effort, 2.0)));
    corpus_.executor().for_each(std::ssize(rivals), [&](Index i) {
      std::vector<Unit> units = units_of(0, std::min(first_units, options_.most_units));
      for (Index j = 0; j < std::min(i / 2 % 3, std::ssize(units)); ++j) {
        units[j].shape = Unit::step;
      }
      rivals[i] = enlarged(linear_.at(i % 2 == 0 ? order : other), units, -2 - i, rounds);
    });
    return rivals;
  }

  /// Grows anew from a restart that has found a far better valley.
  bool adopt_breakthrough(const std::vector<Trainee>& rivals) {
    const auto least =
        std::ranges::min_element(rivals, {}, [&](const Trainee& own) { return shop_.score(own); });
    if (least == rivals.end() || shop_.score(*least) > shop_.score(best_) - 1 || !consider(*least)) {
      return false;
    }
    grow();
    return true;
  }

  const Corpus& corpus_;
  const StateSpaceOptions& options_;
  Direction direction_;
  Monitor monitor_;
  Index steps_;
  FramingChoice<> choice_;
  Workshop<> shop_;
  Random random_;
  StressTest<> stress_;
  Trainee best_;
  /// By order.
  std::map<Index, Trainee> linear_;
  std::size_t family_ = 0;
  Index draws_ = 0;
  double work_ = 0;
  std::vector<double> losses_;
};

}  // namespace predstate::detail
