#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/bands/train/recordings.hpp"

// Which steps of the recordings become examples.

namespace predstate::detail {

struct ExampleSteps {
  /// Columns of the recordings, in order.
  std::vector<Index> columns{};
  /// Of the step `lead` further on. Values may be NaN.
  Matrix targets{};
  /// How many steps each stands for, times its tag's weight.
  Vector weights{};
  /// Its tag, or 0 for values.
  std::vector<Index> kinds{};
  std::vector<Index> sequences{};
};

/// About `most` evenly spread steps. Half of them follow the tags' frequencies. The other half is shared
/// equally, so that thinning costs a rare tag little.
template <class = void>
ExampleSteps choose_steps(const JoinedRecordings<>& recordings, Index tags,
                          const std::vector<double>& tag_weights, Index most, Index lead = 0) {
  const Matrix& targets = recordings.targets();
  std::vector<std::vector<Index>> by_kind(std::max<Index>(tags, 1));
  for (const Index column : recordings.labelled()) {
    if (column - lead >= recordings.stretch_of(column).first) {
      const double* first = &targets(0, column);
      by_kind[std::max_element(first, first + tags) - first].push_back(column);
    }
  }
  std::vector<Index> rarest_first(by_kind.size());
  std::iota(rarest_first.begin(), rarest_first.end(), 0);
  std::stable_sort(rarest_first.begin(), rarest_first.end(),
                   [&](Index a, Index b) { return by_kind[a].size() < by_kind[b].size(); });
  const Index labelled = std::max<Index>(std::ssize(recordings.labelled()), 1);
  std::map<Index, std::pair<Index, double>> chosen;
  Index shared = most / 2;
  Index kinds_left = std::ssize(by_kind);
  for (const Index kind : rarest_first) {
    const Index count = std::ssize(by_kind[kind]);
    const Index own = std::min(count, divide_up(count * most, 2 * labelled));
    const Index taken = std::min(count, own + shared / kinds_left--);
    shared -= taken - own;
    for (Index i = 0; i < taken; ++i) {
      chosen[by_kind[kind][(2 * i + 1) * count / (2 * taken)]] = {
          kind, static_cast<double>(count) / static_cast<double>(taken) *
                    (tag_weights.empty() ? 1 : tag_weights[kind])};
    }
  }
  ExampleSteps steps{{}, Matrix(targets.rows(), std::ssize(chosen)), Vector(std::ssize(chosen))};
  for (const auto& [column, example] : chosen) {
    const Index i = std::ssize(steps.columns);
    copy_values(&targets(0, column), targets.rows(), &steps.targets(0, i));
    steps.columns.push_back(column - lead);
    steps.sequences.push_back(recordings.stretch_of(column).sequence);
    steps.kinds.push_back(example.first);
    steps.weights(i) = example.second;
  }
  return steps;
}

}  // namespace predstate::detail
