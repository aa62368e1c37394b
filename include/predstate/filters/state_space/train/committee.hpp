#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/filters/state_space/train/safeguards.hpp"

// Short logs are fitted alike by many filters, some of which go astray on other readings. The mean of those
// that agree is safer than any one.

namespace predstate::detail {

/// Whether the errors are too few and too alike to settle a filter's parameters.
template <class Shop>
bool is_short_of_data(const Shop& shop, const Trainee& best) {
  constexpr double errors_per_parameter = 3;
  constexpr Index cheap = 6000;
  // Errors that are this near to white, or this small, leave no doubt.
  constexpr double white = 1.5;
  constexpr double exact = 1e-5;
  const double held = typical(best.held);
  const double independent = static_cast<double>(shop.label_count()) / best.linear().correlation;
  return !best.filter.units.empty() && shop.label_count() < cheap && held > exact &&
         (best.correlation > white || held > white * typical(best.fitted)) &&
         independent < errors_per_parameter * static_cast<double>(best.scales.size());
}

/// The `count` filters whose estimates on a run are nearest to the median of all, the nearest first.
template <class = void>
std::vector<StateSpaceFilter> most_typical(const std::vector<StateSpaceFilter>& filters, const RunGroup& run,
                                           Index count) {
  std::vector<Matrix> estimates;
  estimates.reserve(filters.size());
  for (const StateSpaceFilter& filter : filters) {
    estimates.emplace_back(states_of(filter, run).bottomRows(filter.label_count()));
  }
  std::vector<double> distances(filters.size());
  std::vector<double> values(filters.size());
  for (Index i = 0; i < estimates.front().size(); ++i) {
    std::transform(estimates.begin(), estimates.end(), values.begin(),
                   [&](const Matrix& own) { return own(i); });
    const double median = quantile(values, 0.499);
    for (std::size_t member = 0; member < filters.size(); ++member) {
      distances[member] += (values[member] - median) * (values[member] - median);
    }
  }
  std::vector<StateSpaceFilter> kept;
  while (std::ssize(kept) < std::min(count, std::ssize(filters))) {
    const auto nearest = std::min_element(distances.begin(), distances.end());
    kept.push_back(filters[nearest - distances.begin()]);
    *nearest = HUGE_VAL;
  }
  return kept;
}

/// Those of a model and its near rivals that agree best on new readings.
template <class Shop, class Test>
std::vector<StateSpaceFilter> committee(const Shop& shop, const Test& stress, const Trainee& model,
                                        const std::vector<Trainee>& rivals, Random random) {
  constexpr Index most = 6;
  // In the logarithm of the squared error.
  constexpr double near = 1.5;
  std::vector<StateSpaceFilter> filters{bounded(model.filter, shop.runs())};
  for (const Trainee& rival : rivals) {
    if (shop.score(rival) < shop.score(model) + near && stress.passes(rival)) {
      filters.push_back(bounded(rival.filter, shop.runs()));
    }
  }
  return most_typical(filters, wandering_run(shop.runs(), /*swing=*/0.2, random),
                      std::min(most, divide_up(std::ssize(filters), 2)));
}

/// One filter that runs all of these side by side, and gives the mean of their estimates. They have one
/// shape.
template <class = void>
StateSpaceFilter mean_filter(const std::vector<StateSpaceFilter>& members) {
  StateSpaceFilter mean = members.front();
  const Index labels = mean.label_count();
  mean.rules.erase(mean.rules.begin(), mean.rules.end() - labels);
  const Index others = mean.arguments.input_size() - mean.hidden;
  mean.fed -= mean.hidden;
  mean.units.clear();
  for (const StateSpaceFilter& member : members) {
    mean.rules.insert(mean.rules.end() - labels, member.rules.begin(), member.rules.end() - labels);
    mean.units.insert(mean.units.end(), member.units.begin(), member.units.end());
  }
  const Index hidden = mean.hidden = std::ssize(mean.rules) - labels;
  mean.fed += hidden;
  mean.first = Affine(hidden + labels, mean.input_size());
  mean.arguments = Affine(mean.unit_count(), hidden + others);
  mean.drives = Affine(hidden + labels, hidden + others + mean.unit_count());
  Index state = 0;
  Index unit = 0;
  for (const StateSpaceFilter& member : members) {
    // Where its regressors go among the mean's.
    const auto regressor = [&](Index i) {
      return i < member.hidden ? state + i
                               : i - member.hidden + hidden + (i < member.hidden + others ? 0 : unit);
    };
    const auto add = [&](Affine StateSpaceFilter::* map, Index own_row, Index row, double share) {
      const Affine& from = member.*map;
      Matrix& to = (mean.*map).parameters();
      for (Index i = 0; i < from.input_size(); ++i) {
        to(row, map == &StateSpaceFilter::first ? i : regressor(i)) += share * from.parameters()(own_row, i);
      }
      to(row, to.cols() - 1) += share * from.parameters()(own_row, from.input_size());
    };
    for (Index i = 0; i < member.state_size(); ++i) {
      const bool is_label = i >= member.hidden;
      for (const auto map : {&StateSpaceFilter::first, &StateSpaceFilter::drives}) {
        add(map, i, is_label ? i - member.hidden + hidden : state + i,
            is_label ? 1 / static_cast<double>(members.size()) : 1);
      }
    }
    for (Index j = 0; j < member.unit_count(); ++j) {
      add(&StateSpaceFilter::arguments, j, unit + j, 1);
    }
    state += member.hidden;
    unit += member.unit_count();
  }
  return mean;
}

}  // namespace predstate::detail
