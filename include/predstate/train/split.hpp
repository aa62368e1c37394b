#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/train/segments.hpp"

namespace predstate::detail {

/// The one validation split. An eighth of the labelled steps is held out: whole sequences where there are
/// many, else six contiguous blocks, since neighbouring steps are not independent. Of fewer than 64 none is
/// held out: a choice made on so few would be worse than a default.
class Split {
 public:
  static constexpr Index parts = 8;

  /// Holds nothing out.
  Split() = default;

  /// The step, counted from a segment's first, that has `earlier` labelled steps of the segment before it
  /// and is labelled itself.
  using LabelFinder = std::function<Index(const Segment&, Index earlier)>;

  /// `labelled` counts each segment's labelled steps. Each `part` below `parts` holds out other steps.
  Split(const std::vector<Segment>& segments, const Vector& labelled, const LabelFinder& find, Random random,
        Index part) {
    const double total = labelled.sum();
    if (total < fewest_steps) {
      return;
    }
    std::vector<Range> sequences;
    double largest = 0;
    double count = 0;
    for (Index i = 0, first = 0; i < std::ssize(segments); ++i) {
      count += labelled(i);
      if (i + 1 == std::ssize(segments) || segments[i + 1].sequence != segments[i].sequence) {
        if (count > 0) {
          sequences.emplace_back(segments[first].position, segments[i].position + segments[i].length);
        }
        largest = std::max(largest, std::exchange(count, 0));
        first = i + 1;
      }
    }
    if (sequences.size() >= 4 * parts && largest < total / parts) {
      for (Index first = 0; first + parts <= std::ssize(sequences); first += parts) {
        held_.push_back(sequences[first + (random.below(parts) + part) % parts]);
      }
    } else {
      hold_blocks(segments, labelled, find, (parts / 2 + part) % parts);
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
  static constexpr double fewest_steps = 64;

  void hold_blocks(const std::vector<Segment>& segments, const Vector& labelled, const LabelFinder& find,
                   Index place) {
    const double total = labelled.sum();
    // The position below which a share of the labelled steps lies.
    const auto position = [&](double share) {
      double remaining = share * total;
      Index i = 0;
      while (i + 1 < labelled.size() && remaining >= labelled(i)) {
        remaining -= labelled(i++);
      }
      return segments[i].position + find(segments[i], static_cast<Index>(remaining));
    };
    const Index blocks = std::min<Index>(static_cast<Index>(total / fewest_steps), 6);
    for (Index block = 0; block < blocks; ++block) {
      const auto share = [&](Index part) {
        return static_cast<double>(block * parts + part) / static_cast<double>(blocks * parts);
      };
      const Index first = position(share(place));
      held_.emplace_back(first, position(share(place + 1)));
    }
  }

  std::vector<Range> held_;
};

/// The split that leaves the fewest tags without training or held-out steps, and then holds out the most
/// even share of each. Held-out steps that lack a rare tag would choose models that never give it.
inline Index fairest_to_tags(const std::vector<Split>& splits, const SequenceSource& source,
                             const std::vector<Segment>& segments, const Executor& executor) {
  const Index tags = std::min(std::ssize(source.tag_names()), max_tags);
  const Index last = std::ssize(splits);
  // Each tag's held-out steps under each split, then all its steps.
  const Matrix counts = sum_over_segments(source, segments, executor, [&](const Segment& segment) {
    const Matrix labels = read_segment(source, segment).labels;
    Matrix own = Matrix::Zero(tags, last + 1);
    const auto count = [&](Index column, Index first, Index end) {
      for (const double tag : labels.row(0).segment(first - segment.position, end - first)) {
        if (tag >= 0 && tag < static_cast<double>(tags)) {
          own(static_cast<Index>(tag), column) += 1;
        }
      }
    };
    for (Index i = 0; i < last; ++i) {
      splits[i].for_each_held(segment, [&](Index first, Index end) { count(i, first, end); });
    }
    count(last, segment.position, segment.position + segment.length);
    return own;
  });
  std::vector<std::pair<Index, double>> faults;
  for (Index i = 0; i < last; ++i) {
    const Eigen::ArrayXd held = counts.col(i);
    const Eigen::ArrayXd all = counts.col(last);
    faults.emplace_back((held == 0).count() + 2 * (2 * held > all).count(),
                        ((held + 1) / (all / Split::parts + 1)).log().square().sum());
  }
  return std::min_element(faults.begin(), faults.end()) - faults.begin();
}

}  // namespace predstate::detail
