#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/run/affine.hpp"

namespace predstate::detail {

namespace kernels {

/// A nonlinear function of one number.
struct Unit {
  /// A soft corner, a soft step, and two powers.
  enum Shape : integer { ramp, step, square, cube };

  // Beyond `reach` a power goes on along its tangent.
  PREDSTATE_MEMBERS(integer shape = 0; real reach = 1e3;);

  static void fields(auto& self, auto& archive) { archive(self.shape, self.reach); }
};

/// How one state moves: to `kept` times itself plus its drive, within ±`bound`.
struct StateRule {
  // The drive is multiplied by the step's length, as a share of the usual one, within `least_pace` and
  // `most_pace`.
  PREDSTATE_MEMBERS(real kept = 0; real bound = 1e12; real least_pace = 1; real most_pace = 1;);

  static void fields(auto& self, auto& archive) {
    archive(self.kept, self.bound, self.least_pace, self.most_pace);
  }
};

// Readings are limited so that no sum can overflow, even in single precision.
PREDSTATE_KERNEL(gather_regressors,
                 (const real* state, integer fed, const real* inputs, integer readings, real* regressors))
({
  const real largest = (real)1e9;
  for (integer i = 0; i < fed; ++i) {
    regressors[i] = state[i];
  }
  for (integer i = 0; i < readings; ++i) {
    regressors[fed + i] = smaller(larger(inputs[i], -largest), largest);
  }
});

PREDSTATE_KERNEL(apply_units, (const Unit* units, integer count, const real* arguments, real* values))
({
  const integer ramp = 0;
  const integer step = 1;
  const integer square = 2;
  for (integer j = 0; j < count; ++j) {
    const real z = arguments[j];
    if (units[j].shape <= step) {
      const real root = (real)sqrt(1 + z * z);
      values[j] = units[j].shape == ramp ? (z + root) / 2 : z / root;
    } else {
      const real near = smaller(larger(z, -units[j].reach), units[j].reach);
      values[j] = units[j].shape == square ? near * (2 * z - near) : near * near * (3 * z - 2 * near);
    }
  }
});

// `next` comes with the drives. A drive that is not a number gives the lower bound.
PREDSTATE_KERNEL(move_states, (const StateRule* rules, integer count, const real* state, const real* interval,
                               real pace_gain, real* next))
({
  const real pace = 1 + pace_gain * *interval;
  for (integer i = 0; i < count; ++i) {
    const real own_pace = smaller(larger(rules[i].least_pace, pace), rules[i].most_pace);
    const real moved = rules[i].kept * state[i] + own_pace * next[i];
    next[i] = smaller(larger(-rules[i].bound, moved), rules[i].bound);
  }
});

PREDSTATE_KERNEL(bound_states, (const StateRule* rules, integer count, real* state))
({
  for (integer i = 0; i < count; ++i) {
    state[i] = smaller(larger(-rules[i].bound, state[i]), rules[i].bound);
  }
});

}  // namespace kernels

using kernels::StateRule;
using kernels::Unit;

/// Linear dynamics with a few nonlinear units in the loop. The state is some hidden rows, and then the
/// estimate of the labels. With v the leading `fed` rows of the state above the readings:
///
///     w = units(P v)      next state = kept * state + M (v, w)
///
/// Hidden rows, and labels that are integrated, keep their value. The first step has a linear map of its own.
struct StateSpaceFilter {
  using Scalar = double;
  static constexpr std::string_view saved_name = "state space";
  static constexpr bool estimates_own_step = true;

  /// From all inputs, with any start label, to the first state.
  Affine first;
  /// P and M.
  Affine arguments;
  Affine drives;
  std::vector<Unit> units{};
  std::vector<StateRule> rules{};
  Index hidden = 0;
  Index fed = 0;
  /// The input that is the standardised time since the last step, and what one of it adds to the pace.
  Index interval = 0;
  double pace_gain = 0;
  Index settling_steps = 0;

  [[nodiscard]] Index input_size() const { return first.input_size(); }
  [[nodiscard]] Index state_size() const { return first.output_size(); }
  [[nodiscard]] Index memory() const { return settling_steps; }
  [[nodiscard]] Index label_count() const { return state_size() - hidden; }
  [[nodiscard]] Index unit_count() const { return std::ssize(units); }
  /// The leading inputs, without a start label.
  [[nodiscard]] Index reading_count() const { return arguments.input_size() - fed; }
  [[nodiscard]] bool integrates(Index label) const { return rules[hidden + label].kept != 0; }
  [[nodiscard]] Index integrated_count() const {
    return std::count_if(rules.begin() + hidden, rules.end(),
                         [](const StateRule& rule) { return rule.kept != 0; });
  }

  static void start(Input /*first*/, Output states, Scratch& scratch) {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::fill, scratch, 0, states.rows(), column_of(states, lane));
    }
  }

  template <class = void>
  void step(Index t, Input states, Input observations, Output next, Scratch& scratch) const {
    if (t == 0) {
      first.apply(observations, next, scratch);
      for (Index lane = 0; lane < next.cols(); ++lane) {
        call(kernels::bound_states, scratch, rules, state_size(), column_of(next, lane));
      }
      return;
    }
    Temporary regressors(scratch, drives.input_size(), states.cols());
    Temporary unit_arguments(scratch, unit_count(), states.cols());
    regress(states, observations, regressors, unit_arguments, scratch);
    drives.apply(regressors, next, scratch);
    for (Index lane = 0; lane < next.cols(); ++lane) {
      call(kernels::move_states, scratch, rules, state_size(), column_of(states, lane),
           column_of(observations, lane).subspan(interval, 1), pace_gain, column_of(next, lane));
    }
  }

  /// Writes (v, w) and P v.
  template <class Written>
  void regress(Input states, Input observations, Written& regressors, Written& unit_arguments,
               Scratch& scratch) const {
    const Index linear = arguments.input_size();
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::gather_regressors, scratch, column_of(states, lane), fed, column_of(observations, lane),
           reading_count(), column_of(regressors, lane));
    }
    if (!units.empty()) {
      arguments.apply(regressors.topRows(linear), unit_arguments, scratch);
      for (Index lane = 0; lane < states.cols(); ++lane) {
        call(kernels::apply_units, scratch, units, unit_count(), column_of(unit_arguments, lane),
             column_of(regressors, lane).subspan(linear));
      }
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.first, self.arguments, self.drives, self.units, self.rules, self.hidden, self.fed,
            self.interval, self.pace_gain, self.settling_steps);
  }

  void validate() const {
    require(hidden >= 0 && hidden < state_size() && fed >= 0 && fed <= state_size() && reading_count() >= 0 &&
                reading_count() <= input_size() && interval >= 0 && interval < input_size() &&
                arguments.output_size() == unit_count() && std::ssize(rules) == state_size() &&
                drives.input_size() == arguments.input_size() + unit_count() &&
                drives.output_size() == state_size() && settling_steps >= 0,
            "the parts of a state-space filter do not fit together");
  }
};

}  // namespace predstate::detail
