#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/train/segments.hpp"

namespace predstate::detail {

/// The one validation split. An eighth of the labelled steps is held out: whole sequences where there are
/// many, else six contiguous blocks, since neighbouring steps are not independent.
class Split {
 public:
  static constexpr Index parts = 8;
  /// Of fewer labelled steps none is held out: a choice made on so few would be worse than a default.
  static constexpr double fewest_steps = 64;

  /// Holds nothing out.
  Split() = default;

  /// The step, counted from a segment's first, that has `earlier` labelled steps of the segment before it
  /// and is labelled itself.
  using LabelFinder = std::function<Index(const Segment&, Index earlier)>;

  /// `labelled` counts the steps of each segment that may be held out. Each `part` below `parts` holds out
  /// other steps.
  template <class = void>
  Split(const std::vector<Segment>& segments, const std::vector<double>& labelled, const LabelFinder& find,
        Random random, Index part) {
    std::vector<Range> sequences;
    double total = 0;
    double largest = 0;
    double count = 0;
    for (Index i = 0, first = 0; i < std::ssize(segments); ++i) {
      count += labelled[i];
      total += labelled[i];
      if (i + 1 == std::ssize(segments) || segments[i + 1].sequence != segments[i].sequence) {
        if (count > 0) {
          sequences.emplace_back(segments[first].position, segments[i].position + segments[i].length);
        }
        largest = std::max(largest, std::exchange(count, 0));
        first = i + 1;
      }
    }
    has_few_sequences_ = sequences.size() < many_sequences || largest >= total / parts;
    if (total < fewest_steps) {
      return;
    }
    if (has_few_sequences_) {
      hold_blocks(segments, labelled, total, find, (parts / 2 + part) % parts);
    }
    for (Index first = 0; !has_few_sequences_ && first + parts <= std::ssize(sequences); first += parts) {
      held_.push_back(sequences[first + (random.below(parts) + part) % parts]);
    }
    keep_where_labelled(segments, labelled);
  }

  /// Whether there are too few sequences, or one is too large, to hold out whole ones. Held-out steps then
  /// cannot show what carries over to another recording.
  [[nodiscard]] bool has_few_sequences() const { return has_few_sequences_; }

  /// Holds out another split's steps as well.
  template <class = void>
  void include(const Split& other) {
    std::vector<Range> both = std::exchange(held_, {});
    both.insert(both.end(), other.held_.begin(), other.held_.end());
    std::sort(both.begin(), both.end());
    for (const Range& range : both) {
      if (held_.empty() || held_.back().second < range.first) {
        held_.push_back(range);
      }
      held_.back().second = std::max(held_.back().second, range.second);
    }
  }

  /// The held-out part of a segment's steps, as ranges of positions.
  template <class Visit>
  void for_each_held(const Segment& segment, const Visit& visit) const {
    const Index end = segment.position + segment.length;
    auto range = std::partition_point(held_.begin(), held_.end(),
                                      [&](const Range& r) { return r.second <= segment.position; });
    for (; range != held_.end() && range->first < end; ++range) {
      visit(std::max(range->first, segment.position), std::min(range->second, end));
    }
  }

  [[nodiscard]] Index held_steps(const Segment& segment) const {
    Index steps = 0;
    for_each_held(segment, [&](Index first, Index end) { steps += end - first; });
    return steps;
  }

 private:
  using Range = std::pair<Index, Index>;

  /// Enough to hold out four.
  static constexpr std::size_t many_sequences = 4 * parts;
  static constexpr Index most_blocks = 6;

  template <class = void>
  void hold_blocks(const std::vector<Segment>& segments, const std::vector<double>& labelled, double total,
                   const LabelFinder& find, Index place) {
    // The position below which a share of the labelled steps lies.
    const auto position = [&](double share) {
      double remaining = share * total;
      Index i = 0;
      while (i + 1 < std::ssize(labelled) && remaining >= labelled[i]) {
        remaining -= labelled[i++];
      }
      return segments[i].position + find(segments[i], static_cast<Index>(remaining));
    };
    const Index blocks = std::min(static_cast<Index>(total / fewest_steps), most_blocks);
    for (Index block = 0; block < blocks; ++block) {
      const auto share = [&](Index part) {
        return static_cast<double>(block * parts + part) / static_cast<double>(blocks * parts);
      };
      const Index first = position(share(place));
      held_.emplace_back(first, position(share(place + 1)));
    }
  }

  template <class = void>
  void keep_where_labelled(const std::vector<Segment>& segments, const std::vector<double>& labelled) {
    std::vector<Range> kept;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (labelled[i] > 0) {
        for_each_held(segments[i], [&](Index first, Index end) { kept.emplace_back(first, end); });
      }
    }
    held_ = std::move(kept);
  }

  std::vector<Range> held_;
  bool has_few_sequences_ = true;
};

}  // namespace predstate::detail
