#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/train/folds.hpp"
#include "predstate/train/gather_steps.hpp"
#include "predstate/train/lesson.hpp"

namespace predstate::detail {

/// A start label is no signal.
inline Index band_channels(const Corpus& corpus) {
  return corpus.encoding().inputs.size() - corpus.encoding().inputs.start_rows;
}

/// A bounded sample of a corpus's unbroken stretches, laid end to end. It is the same on every rank.
template <class = void>
class JoinedRecordings {
 public:
  /// Keeps the leading `channels` rows of the inputs.
  JoinedRecordings(const Corpus& corpus, Index channels, double effort = 1) {
    // Some 25 MB, which a filter reads in a few hundredths of a second.
    constexpr double values = 3e6;
    const Index rows = corpus.target_size();
    // The least context joins the segments that are neighbours.
    const Corpus part =
        corpus.sample(std::lround(effort * values / static_cast<double>(channels + rows))).in_context(1);
    for (const Segment& segment : part.segments()) {
      stretches_.push_back({segment.sequence, steps_, segment.length});
      skipped_.push_back(segment.first);
      steps_ += segment.length;
    }
    GatheredSteps gathered = gather_steps(part, part.segments());
    inputs_ = gathered.inputs.topRows(channels);
    targets_ = std::move(gathered.targets);
    for (Index t = 0; t < steps_; ++t) {
      if (has_targets(targets_, t, Known::any)) {
        labelled_.push_back(t);
      }
    }
  }

  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] Index usual_length() const { return steps_ / std::ssize(stretches_); }
  [[nodiscard]] const Matrix& inputs() const { return inputs_; }
  /// NaN where a label is missing or held out.
  [[nodiscard]] const Matrix& targets() const { return targets_; }
  /// The `first` of each is its column here.
  [[nodiscard]] const std::vector<Segment>& stretches() const { return stretches_; }
  /// The columns that have any target, in order.
  [[nodiscard]] const std::vector<Index>& labelled() const { return labelled_; }

  [[nodiscard]] const Segment& stretch_of(Index column) const {
    return *std::partition_point(stretches_.begin(), stretches_.end(),
                                 [&](const Segment& s) { return s.first + s.length <= column; });
  }

  [[nodiscard]] Folds::Place place_of(Index column) const {
    const Segment& stretch = stretch_of(column);
    return {stretch.sequence, skipped_[&stretch - stretches_.data()] + column - stretch.first};
  }

  /// The least distance, in steps, at which some target differs half as much as at unrelated steps.
  [[nodiscard]] Index label_persistence() const {
    Index least = usual_length();
    for (Index row = 0; row < targets_.rows(); ++row) {
      std::vector<Index> known;
      double sum = 0;
      double squares = 0;
      for (const Index column : labelled_) {
        if (const double target = targets_(row, column); !std::isnan(target)) {
          known.push_back(column);
          sum += target;
          squares += target * target;
        }
      }
      const auto count = static_cast<double>(known.size());
      least = std::min(least, distance_of_change(row, known, (squares - sum * sum / count) / count));
    }
    return least;
  }

 private:
  /// About how far apart the columns are between which a row's mean squared change first exceeds `change`.
  [[nodiscard]] Index distance_of_change(Index row, const std::vector<Index>& columns, double change) const {
    // Enough to meet a tag that holds on one step in a thousand.
    constexpr Index pairs = 20'000;
    const Index count = std::ssize(columns);
    for (Index lag = 1; lag < count; lag *= 2) {
      double excess = 0;
      Index distance = 0;
      Index found = 0;
      for (Index i = 0; i + lag < count; i += divide_up(count, pairs)) {
        if (const Segment& own = stretch_of(columns[i]); columns[i + lag] < own.first + own.length) {
          excess += std::pow(targets_(row, columns[i + lag]) - targets_(row, columns[i]), 2) - change;
          distance += columns[i + lag] - columns[i];
          ++found;
        }
      }
      if (excess > 0) {
        return distance / found;
      }
    }
    return steps_;
  }

  Index steps_ = 0;
  Matrix inputs_;
  Matrix targets_;
  std::vector<Segment> stretches_;
  /// The steps of its sequence before each stretch.
  std::vector<Index> skipped_;
  std::vector<Index> labelled_;
};

}  // namespace predstate::detail
