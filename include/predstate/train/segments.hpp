#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/core/random.hpp"
#include "predstate/core/source.hpp"

namespace predstate::detail {

/// Consecutive steps of one sequence.
struct Segment {
  Index sequence = 0;
  Index first = 0;
  Index length = 0;
  /// The number of its first step among all steps of the source. Samples depend on this, so that they are
  /// the same however the work is shared out.
  Index position = 0;
};

inline Index total_steps(const std::vector<Segment>& segments) {
  Index steps = 0;
  for (const Segment& segment : segments) {
    steps += segment.length;
  }
  return steps;
}

inline Index longest_length(const std::vector<Segment>& segments) {
  Index longest = 0;
  for (const Segment& segment : segments) {
    longest = std::max(longest, segment.length);
  }
  return longest;
}

/// Cuts each segment into pieces of nearly equal length.
template <class = void>
std::vector<Segment> cut_up(const std::vector<Segment>& segments, Index longest) {
  std::vector<Segment> pieces;
  for (const Segment& whole : segments) {
    const Index count = divide_up(whole.length, longest);
    for (Index i = 0; i < count; ++i) {
      const Index first = whole.length * i / count;
      pieces.push_back({whole.sequence, whole.first + first, whole.length * (i + 1) / count - first,
                        whole.position + first});
    }
  }
  return pieces;
}

template <class = void>
std::vector<Segment> cut_into_segments(const SequenceSource& source, Index longest) {
  std::vector<Segment> sequences;
  for (Index sequence = 0, position = 0; sequence < source.size(); position += source.length(sequence++)) {
    sequences.push_back({sequence, 0, source.length(sequence), position});
  }
  return cut_up(sequences, longest);
}

/// Segments, given in order, with up to `steps` further steps of their sequences on both sides. Those that
/// then meet are joined.
template <class = void>
std::vector<Segment> widened(const SequenceSource& source, const std::vector<Segment>& segments,
                             Index steps) {
  // These bound the cost: a start is worth reaching from far, and otherwise a few thousand steps must do.
  constexpr Index farthest_start = 65'536;
  constexpr Index widest_margin = 4096;
  const Index margin = std::min(steps, widest_margin);
  std::vector<Segment> wide;
  for (const Segment& part : segments) {
    const Index first = part.first <= std::min(steps, farthest_start) ? 0 : part.first - margin;
    const Index end = std::min(part.first + part.length + margin, source.length(part.sequence));
    if (wide.empty() || wide.back().sequence != part.sequence ||
        wide.back().first + wide.back().length < first) {
      wide.push_back({part.sequence, first, 0, part.position - (part.first - first)});
    }
    wide.back().length = std::max(wide.back().length, end - wide.back().first);
  }
  return wide;
}

/// Reads a segment, and refuses what a source of the user's own should not have given.
template <class = void>
Steps read_segment(const SequenceSource& source, const Segment& segment) {
  Steps steps = source.read(segment.sequence, segment.first, segment.length);
  const auto check = [&](const Matrix& values, Index rows, const char* what) {
    require(values.rows() == rows && values.cols() == segment.length, "sequence ", segment.sequence,
            ": the source gave ", values.rows(), " x ", values.cols(), " ", what, "s instead of ", rows,
            " x ", segment.length);
    refuse_infinities(values, segment.sequence, segment.first, what);
  };
  check(steps.observations, source.observation_rows(), "observation");
  check(steps.labels, source.label_rows(), "label");
  return steps;
}

/// A seeded choice of segments, in their old order, that just reaches `steps` steps.
template <class = void>
std::vector<Segment> sample_segments(std::vector<Segment> segments, Index steps, Random random) {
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
template <class = void>
std::vector<std::vector<Segment>> group_into_shards(const SequenceSource& source,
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

/// Calls `visit` with the place of each segment that this rank holds, in any order.
template <class = void>
void for_each_own_segment(const SequenceSource& source, const std::vector<Segment>& segments,
                          const Executor& executor, const std::function<void(Index)>& visit) {
  constexpr Index group = 16;
  executor.for_each(divide_up(std::ssize(segments), group), [&](Index task) {
    for (Index i = task * group; i < std::min(std::ssize(segments), (task + 1) * group); ++i) {
      if (source.holds(segments[i].sequence)) {
        visit(i);
      }
    }
  });
}

/// The sum of a matrix over the segments of all ranks.
template <class = void>
Matrix sum_over_segments(const SequenceSource& source, const std::vector<Segment>& segments,
                         const Executor& executor, const std::function<Matrix(const Segment&)>& of) {
  const auto shards = group_into_shards(source, segments);
  return executor.sum(std::ssize(shards), [&](Index shard) {
    return Executor().sum(std::ssize(shards[shard]), [&](Index i) { return of(shards[shard][i]); });
  });
}

/// The segments' steps, on every rank.
template <class = void>
std::vector<Steps> read_everywhere(const SequenceSource& source, const std::vector<Segment>& segments,
                                   const Executor& executor) {
  Steps joined{Matrix::Zero(source.observation_rows(), total_steps(segments)),
               Matrix::Zero(source.label_rows(), total_steps(segments))};
  Index first = 0;
  for (const Segment& segment : segments) {
    if (source.holds(segment.sequence)) {
      const Steps own = read_segment(source, segment);
      joined.observations.middleCols(first, segment.length) = own.observations;
      joined.labels.middleCols(first, segment.length) = own.labels;
    }
    first += segment.length;
  }
  executor.sum_ranks(joined.observations);
  executor.sum_ranks(joined.labels);
  std::vector<Steps> all;
  first = 0;
  for (const Segment& segment : segments) {
    all.push_back({joined.observations.middleCols(first, segment.length),
                   joined.labels.middleCols(first, segment.length)});
    first += segment.length;
  }
  return all;
}

/// The place of the last of `segments`, which are in order, that begins no later than `part`; -1 if none
/// does.
inline Index place_of(const Segment& part, const std::vector<Segment>& segments) {
  return std::partition_point(segments.begin(), segments.end(),
                              [&](const Segment& s) { return s.position <= part.position; }) -
         segments.begin() - 1;
}

}  // namespace predstate::detail
