#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "predstate/filters/bands/train/examples.hpp"

namespace predstate::detail {

/// Deals whole sequences out, so that each fold has about the same share of each tag's examples. Where they
/// are too few for that, or one has most of the examples, long stretches are dealt out.
template <class = void>
Folds deal_folds(const JoinedRecordings<>& recordings, const ExampleSteps& steps) {
  const Index count = std::ssize(steps.columns);
  std::map<Index, std::vector<Index>> sequences;
  std::map<Index, double> totals;
  for (Index i = 0; i < count; ++i) {
    sequences[recordings.place_of(steps.columns[i]).sequence].push_back(i);
    totals[steps.kinds[i]] += 1;
  }
  // The examples that stay together, by where they begin.
  std::vector<std::pair<Folds::Place, std::vector<Index>>> hands;
  for (const auto& [sequence, examples] : sequences) {
    const Index size = std::ssize(examples);
    const bool is_cut = std::ssize(sequences) < Folds::count || 3 * size > 2 * count;
    const Index parts = is_cut ? std::min(divide_up(2 * Folds::count * size, count), size) : 1;
    for (Index part = 0; part < parts; ++part) {
      const auto first = examples.begin() + size * part / parts;
      hands.push_back({part == 0 ? Folds::Place{sequence, 0} : recordings.place_of(steps.columns[*first]),
                       {first, examples.begin() + size * (part + 1) / parts}});
    }
  }
  std::stable_sort(hands.begin(), hands.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });

  Folds folds;
  // Each fold's share of each kind.
  std::vector<std::map<Index, double>> shares(Folds::count);
  for (const auto& [start, hand] : hands) {
    std::vector<double> overlaps(Folds::count);
    for (Index fold = 0; fold < Folds::count; ++fold) {
      for (const Index i : hand) {
        overlaps[fold] += shares[fold][steps.kinds[i]] / totals[steps.kinds[i]];
      }
    }
    const Index fold = std::min_element(overlaps.begin(), overlaps.end()) - overlaps.begin();
    for (const Index i : hand) {
      shares[fold][steps.kinds[i]] += 1 / totals[steps.kinds[i]];
    }
    folds.begin_at(start, fold);
  }
  return folds;
}

}  // namespace predstate::detail
