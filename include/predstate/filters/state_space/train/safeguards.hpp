#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "predstate/filters/state_space/train/growth.hpp"

// A nonlinear filter is known to be good only where it was trained. These keep it sound elsewhere.

namespace predstate::detail {

/// Readings that are like the training ones but new: a walk back and forth through the longest run, with a
/// gain that swings about 1.
template <class = void>
RunGroup wandering_run(const Runs& runs, double swing, Random random) {
  constexpr Index steps = 4096;
  constexpr double turns_per_step = 0.003;
  constexpr double radians_per_step = 0.004;
  const RunGroup& group = runs.front();
  const Index length = group.packing.length(0);
  RunGroup walk{Packing(1, steps), Matrix(group.inputs.rows(), steps)};
  for (Index t = 0, place = 0, heading = 1; t < steps; ++t) {
    kernels::scale_into(&group.inputs(0, group.packing.column(0, place)), walk.inputs.rows(),
                        1 + swing * std::sin(radians_per_step * static_cast<double>(t)), &walk.inputs(0, t));
    if (random.uniform() < turns_per_step || place + heading < 0 || place + heading >= length) {
      heading = -heading;
    }
    place = std::clamp<Index>(place + heading, 0, length - 1);
  }
  return walk;
}

/// The largest size of each row, and of `least`.
inline void raise_to_largest(const Matrix& values, std::vector<double>& least) {
  for (Index t = 0; t < values.cols(); ++t) {
    for (Index row = 0; row < values.rows(); ++row) {
      least[row] = std::max(least[row], std::abs(values(row, t)));
    }
  }
}

/// Keeps a nonlinear filter's states within a few times their range on the runs, and lets its powers grow
/// only linearly far outside theirs. A linear filter is stable, and needs neither.
template <class = void>
StateSpaceFilter bounded(StateSpaceFilter filter, const Runs& runs) {
  constexpr double room_for_states = 4;
  constexpr double room_for_powers = 2;
  if (filter.units.empty()) {
    return filter;
  }
  std::vector<double> states(filter.state_size(), 1.0);
  std::vector<double> arguments(filter.unit_count());
  for (const RunGroup& group : runs) {
    const Matrix own = states_of(filter, group);
    raise_to_largest(own, states);
    raise_to_largest(step_terms(filter, group, own).arguments, arguments);
  }
  for (Index row = 0; row < filter.state_size(); ++row) {
    if (row < filter.hidden || !filter.integrates(row - filter.hidden)) {
      filter.rules[row].bound = room_for_states * states[row];
    }
  }
  for (Index unit = 0; unit < filter.unit_count(); ++unit) {
    filter.units[unit].reach = room_for_powers * arguments[unit];
  }
  return filter;
}

/// The mean squared distance between two filters' estimates on a run, given as their states. Integrated
/// labels count by their changes.
template <class = void>
double estimates_apart(const StateSpaceFilter& filter, const Packing& packing, const Matrix& states,
                       const Matrix& others) {
  double sum = 0;
  for (Index label = 0; label < filter.label_count(); ++label) {
    double last = 0;
    for_each_step(packing, [&](Index /*lane*/, Index t, Index column) {
      const double gap = states(filter.hidden + label, column) -
                         others(others.rows() - filter.label_count() + label, column);
      const double counted = !filter.integrates(label) ? gap : t == 0 ? 0 : gap - last;
      sum += counted * counted;
      last = gap;
    });
  }
  return sum / static_cast<double>(packing.columns());
}

/// The mean sixth power of the hidden states' norm, with which the square of a cubic term grows.
inline double cubic_excitation(const StateSpaceFilter& filter, const Matrix& states) {
  double sum = 0;
  for (Index t = 0; t < states.cols(); ++t) {
    const double* hidden = &states(0, t);
    sum += std::pow(std::inner_product(hidden, hidden + filter.hidden, hidden, 0.0), 3);
  }
  return sum / static_cast<double>(states.cols());
}

/// Tries nonlinear filters on readings that are a little larger than any in training, and differently
/// ordered.
template <class = void>
class StressTest {
 public:
  StressTest(const Runs& runs, Random random)
      : runs_(runs), walk_(wandering_run(runs, /*swing=*/0.8, random)) {}

  /// No state may run into its bound, and the filter may not depart from the linear one that it grew from
  /// by far more than it does in training.
  [[nodiscard]] bool passes(const Trainee& trainee) const {
    // Beyond what a cubic term would give, or twice the usual.
    constexpr double far_more = 4;
    if (!trainee.root) {
      return true;
    }
    const StateSpaceFilter& linear = trainee.root->filter;
    const StateSpaceFilter filter = bounded(trainee.filter, runs_);
    const Matrix states = states_of(filter, walk_);
    std::vector<double> sizes(filter.state_size());
    raise_to_largest(states, sizes);
    double usual = 0;
    double excitation = least_mean_square;
    for (const RunGroup& group : runs_) {
      const Matrix plain = states_of(linear, group);
      usual = std::max(usual, estimates_apart(filter, group.packing, states_of(filter, group), plain));
      excitation += cubic_excitation(linear, plain) / static_cast<double>(runs_.size());
    }
    const Matrix plain = states_of(linear, walk_);
    const double growth = std::max(cubic_excitation(linear, plain) / excitation, 2.0);
    return std::equal(sizes.begin(), sizes.end(), filter.rules.begin(),
                      [](double size, const StateRule& rule) { return size < rule.bound; }) &&
           estimates_apart(filter, walk_.packing, states, plain) <= far_more * growth * usual;
  }

 private:
  const Runs& runs_;
  RunGroup walk_;
};

}  // namespace predstate::detail
