#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "predstate/train/gather_steps.hpp"

namespace predstate::detail {

/// Stretches of the logs, packed, with time running in the filter's direction.
struct RunGroup {
  Packing packing;
  Matrix inputs{};
  /// The labels to learn from, and the held-out ones. All else is NaN.
  Matrix labels{};
  Matrix held{};
};

/// A sample of the logs that is kept in memory, the same on every rank. Groups are the units of parallel
/// work.
using Runs = std::vector<RunGroup>;

template <class = void>
RunGroup load_group(const Corpus& corpus, const std::vector<Segment>& lanes, Direction direction) {
  std::vector<Index> lengths(lanes.size());
  std::transform(lanes.begin(), lanes.end(), lengths.begin(), [](const Segment& s) { return s.length; });
  RunGroup group{Packing(std::move(lengths))};
  const GatheredSteps steps = gather_steps(corpus, lanes, direction);
  const auto packed = [&](const Matrix& joined) {
    Matrix columns(joined.rows(), joined.cols());
    for (Index lane = 0, first = 0; lane < std::ssize(lanes); first += lanes[lane++].length) {
      group.packing.pack(lane, joined.middleCols(first, lanes[lane].length), columns);
    }
    return columns;
  };
  group.inputs = packed(steps.inputs);
  group.labels = packed(steps.targets);
  group.held = packed(steps.held);
  return group;
}

/// All segments of a view.
template <class = void>
Runs load_runs(const Corpus& corpus, Direction direction) {
  // Enough lanes to keep the vector units busy, in groups that a few threads can share.
  constexpr Index group_steps = 8000;
  std::vector<Segment> segments = corpus.segments();
  std::stable_sort(segments.begin(), segments.end(),
                   [](const Segment& a, const Segment& b) { return a.length > b.length; });
  Runs runs;
  for (auto next = segments.begin(); next != segments.end();) {
    std::vector<Segment> lanes;
    for (Index steps = 0; next != segments.end() && steps < group_steps; steps += next++->length) {
      lanes.push_back(*next);
    }
    runs.push_back(load_group(corpus, lanes, direction));
  }
  return runs;
}

/// A seeded choice of sequences, uncut from their starts, of about `most` steps in all.
template <class = void>
Corpus whole_sequences(const Corpus& corpus, Index most) {
  std::map<Index, Segment> by_sequence;
  for (const Segment& segment : corpus.segments()) {
    Segment& whole = by_sequence[segment.sequence];
    whole = {segment.sequence, 0, std::clamp(segment.first + segment.length, whole.length, most),
             segment.position - segment.first};
  }
  std::vector<Segment> wholes;
  wholes.reserve(by_sequence.size());
  for (const auto& [sequence, whole] : by_sequence) {
    wholes.push_back(whole);
  }
  return corpus.showing(std::move(wholes)).sample(most);
}

inline Index count_steps(const Runs& runs) {
  Index steps = 0;
  for (const RunGroup& group : runs) {
    steps += group.packing.columns();
  }
  return steps;
}

inline Index count_lanes(const Runs& runs) {
  Index lanes = 0;
  for (const RunGroup& group : runs) {
    lanes += group.packing.lanes();
  }
  return lanes;
}

/// Calls visit(lane, step, column) for every step, lane after lane.
template <class Visit>
void for_each_step(const Packing& packing, const Visit& visit) {
  for (Index lane = 0; lane < packing.lanes(); ++lane) {
    for (Index t = 0, length = packing.length(lane); t < length; ++t) {
      visit(lane, t, packing.column(lane, t));
    }
  }
}

}  // namespace predstate::detail
