#pragma once

#include <algorithm>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/core/random.hpp"
#include "predstate/core/source.hpp"

namespace predstate {

/// Consecutive steps of one sequence.
struct Segment {
  Index sequence = 0;
  Index first = 0;
  Index length = 0;
  /// The number of its first step among all steps of the source. Samples depend on this, so that they are
  /// the same however the work is shared out.
  Index position = 0;
};

/// Cuts every sequence into segments of nearly equal length.
inline std::vector<Segment> cut_into_segments(const SequenceSource& source, Index longest) {
  std::vector<Segment> segments;
  for (Index sequence = 0, position = 0; sequence < source.size(); position += source.length(sequence++)) {
    const Index length = source.length(sequence);
    const Index count = divide_up(length, longest);
    for (Index i = 0; i < count; ++i) {
      const Index first = length * i / count;
      segments.push_back({sequence, first, length * (i + 1) / count - first, position + first});
    }
  }
  return segments;
}

/// A seeded choice of segments, in their old order, that just reaches `steps` steps.
inline std::vector<Segment> sample_segments(std::vector<Segment> segments, Index steps, Random random) {
  random.shuffle(segments);
  auto end = segments.begin();
  for (Index taken = 0; end != segments.end() && taken < steps; ++end) {
    taken += end->length;
  }
  segments.erase(end, segments.end());
  std::stable_sort(segments.begin(), segments.end(),
                   [](const Segment& a, const Segment& b) { return a.position < b.position; });
  return segments;
}

/// The segments that this rank holds, in groups of a few thousand steps: the units of parallel work.
inline std::vector<std::vector<Segment>> group_into_shards(const SequenceSource& source,
                                                           const std::vector<Segment>& segments) {
  constexpr Index shard_steps = 4000;
  std::vector<std::vector<Segment>> shards;
  Index steps = shard_steps;
  for (const Segment& segment : segments) {
    if (source.holds(segment.sequence)) {
      if (steps >= shard_steps) {
        shards.emplace_back();
        steps = 0;
      }
      shards.back().push_back(segment);
      steps += segment.length;
    }
  }
  return shards;
}

/// The segments' steps, on every rank.
inline std::vector<Steps> read_everywhere(const SequenceSource& source, const std::vector<Segment>& segments,
                                          const Executor& executor) {
  std::vector<Steps> all;
  for (const Segment& segment : segments) {
    all.push_back(source.holds(segment.sequence)
                      ? source.read(segment.sequence, segment.first, segment.length)
                      : Steps{Matrix::Zero(source.observation_rows(), segment.length),
                              Matrix::Zero(source.label_rows(), segment.length)});
    executor.sum_ranks(all.back().observations);
    executor.sum_ranks(all.back().labels);
  }
  return all;
}

}  // namespace predstate
