#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/train/split.hpp"

namespace predstate::detail {

/// Where a source's labels are known. A class is a tag, in the source's numbering, or a row of values.
struct LabelCensus {
  /// Steps that have each class.
  Vector class_steps;
  /// Steps that have any label, and those that have all.
  Index labelled_steps = 0;
  Index complete_steps = 0;
  /// The share of the labelled segments that have their labels at the first step, or at the last if less.
  double labelled_ends = 1;
  /// Labelled steps that end their segment.
  Index labelled_last_steps = 0;
  /// For each segment: its steps that have any label, and a number that tells which labels it has.
  std::vector<double> by_segment{};
  std::vector<double> patterns{};
};

/// Counts labels, and chooses a split that leaves each of them steps to learn from and steps to be judged on.
template <PREDSTATE_DEFERRED>
class LabelCounter {
 public:
  LabelCounter(const SequenceSource& source, const std::vector<Segment>& segments, const Executor& executor)
      : source_(source),
        segments_(segments),
        executor_(executor),
        counts_tags_(source.kind() == LabelKind::tags),
        classes_(counts_tags_ ? std::ssize(source.tag_names()) : source.label_rows()) {}

  [[nodiscard]] LabelCensus census() const {
    enum Tally : Index { any, all, pattern, at_first, at_last, rows };
    Matrix counts = Matrix::Zero(rows, std::ssize(segments_));
    LabelCensus found{sum([&](const Segment& segment, const Matrix& labels) {
      const ArrayXXd known = (!labels.array().isNaN()).template cast<double>();
      const ArrayXd present = known.rowwise().maxCoeff();
      const ArrayXd per_step = known.colwise().sum();
      auto own = counts.col(place_of(segment, segments_));
      own(any) = per_step.min(1).sum();
      own(all) = static_cast<double>((per_step == static_cast<double>(labels.rows())).count());
      for (Index row = 0; row < labels.rows(); ++row) {
        own(pattern) += present(row) * static_cast<double>(Random(row).below(Index{1} << 40));
      }
      own(at_first) = own(any) > 0 && per_step(0) == present.sum() ? 1 : 0;
      own(at_last) = own(any) > 0 && per_step(segment.length - 1) == present.sum() ? 1 : 0;
      return class_counts(labels);
    })};
    executor_.sum_ranks(counts);
    const Vector totals = counts.rowwise().sum();
    found.labelled_steps = static_cast<Index>(totals(any));
    found.complete_steps = static_cast<Index>(totals(all));
    found.labelled_last_steps = static_cast<Index>(totals(at_last));
    found.labelled_ends = std::min(totals(at_first), totals(at_last)) / counts.row(any).cwiseMin(1).sum();
    found.by_segment.assign(counts.row(any).begin(), counts.row(any).end());
    found.patterns.assign(counts.row(pattern).begin(), counts.row(pattern).end());
    return found;
  }

  /// Only the segments that `may_judge` allows are held out, or all if it is empty.
  [[nodiscard]] Split split(const LabelCensus& census, const std::vector<bool>& may_judge,
                            const Random& random) const {
    // In larger logs any part has all the tags that matter.
    constexpr Index most_tags_to_balance = 2'000'000;
    const bool must_balance = counts_tags_ ? census.labelled_steps <= most_tags_to_balance
                                           : census.complete_steps < census.labelled_steps;
    const auto split_by = [&](std::vector<double> labelled, const Vector& wanted, Index part) {
      for (std::size_t i = 0; i < may_judge.size(); ++i) {
        labelled[i] *= may_judge[i] ? 1 : 0;
      }
      return Split(
          segments_, labelled, [&](const Segment& s, Index earlier) { return find(s, wanted, earlier); },
          random, part);
    };
    std::vector<Split> splits;
    while (std::ssize(splits) < (must_balance ? Split::parts : 1)) {
      splits.push_back(split_by(census.by_segment, Vector::Ones(source_.label_rows()), std::ssize(splits)));
    }
    if (!must_balance) {
      return splits.front();
    }
    const Matrix held = held_counts(splits);
    const Index best = fairest(held, census.class_steps);
    // Values that are logged apart from the others, and that this split misses, get a split of their own.
    const Vector missed = (held.col(best).array() == 0).template cast<double>();
    if (!counts_tags_ && missed.sum() > 0) {
      splits[best].include(split_by(steps_with_any(missed), missed, 0));
    }
    return splits[best];
  }

 private:
  [[nodiscard]] Matrix sum(
      const std::function<predstate::Matrix(const Segment&, const Matrix& labels)>& of) const {
    return sum_over_segments(source_, segments_, executor_, [&](const Segment& segment) {
      return of(segment, read_segment(source_, segment).labels);
    });
  }

  [[nodiscard]] Matrix class_counts(Input labels) const {
    Matrix counts = Matrix::Zero(classes_, 1);
    for (Index t = 0; t < labels.cols(); ++t) {
      for (Index row = 0; row < labels.rows(); ++row) {
        if (const double label = labels(row, t);
            counts_tags_ ? label >= 0 && label < static_cast<double>(classes_) : !std::isnan(label)) {
          counts(counts_tags_ ? static_cast<Index>(label) : row) += 1;
        }
      }
    }
    return counts;
  }

  /// `wanted` has 1 for each label row that counts.
  static bool has_any(const Matrix& labels, Index step, const Vector& wanted) {
    return (wanted.array() > 0 && !labels.col(step).array().isNaN()).any();
  }

  [[nodiscard]] std::vector<double> steps_with_any(const Vector& wanted) const {
    Matrix counts = Matrix::Zero(std::ssize(segments_), 1);
    for_each_own_segment(source_, segments_, executor_, [&](Index i) {
      const Matrix labels = read_segment(source_, segments_[i]).labels;
      for (Index t = 0; t < labels.cols(); ++t) {
        counts(i) += has_any(labels, t, wanted) ? 1 : 0;
      }
    });
    executor_.sum_ranks(counts);
    return {counts.data(), counts.data() + counts.size()};
  }

  /// See `Split::LabelFinder`.
  [[nodiscard]] Index find(const Segment& segment, const Vector& wanted, Index earlier) const {
    Matrix step = Matrix::Zero(1, 1);
    if (source_.holds(segment.sequence)) {
      const Matrix labels = read_segment(source_, segment).labels;
      Index t = 0;
      while (t + 1 < labels.cols() && (!has_any(labels, t, wanted) || earlier-- > 0)) {
        ++t;
      }
      step(0) = static_cast<double>(t);
    }
    executor_.sum_ranks(step);
    return static_cast<Index>(step(0));
  }

  /// Each class's held-out steps, with a column for each split.
  [[nodiscard]] Matrix held_counts(const std::vector<Split>& splits) const {
    return sum([&](const Segment& segment, const Matrix& labels) {
      Matrix held = Matrix::Zero(classes_, std::ssize(splits));
      for (Index i = 0; i < held.cols(); ++i) {
        splits[i].for_each_held(segment, [&](Index first, Index end) {
          held.col(i) += class_counts(labels.middleCols(first - segment.position, end - first));
        });
      }
      return held;
    });
  }

  /// The split that leaves the fewest classes without training or held-out steps, and then holds out the most
  /// even share of each. Held-out steps that lack a rare tag would choose models that never give it.
  static Index fairest(const Matrix& held_counts, const ArrayXd& all) {
    std::vector<std::pair<Index, double>> faults;
    for (Index i = 0; i < held_counts.cols(); ++i) {
      const ArrayXd held = held_counts.col(i);
      faults.emplace_back((held == 0).count() + 2 * (2 * held > all).count(),
                          ((held + 1) / (all / Split::parts + 1)).log().square().sum());
    }
    return std::min_element(faults.begin(), faults.end()) - faults.begin();
  }

  const SequenceSource& source_;
  const std::vector<Segment>& segments_;
  const Executor& executor_;
  bool counts_tags_;
  Index classes_;
};

}  // namespace predstate::detail
