#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/carried/turns.hpp"
#include "predstate/train/corpus.hpp"

namespace predstate::detail {

using Vector3 = std::array<double, 3>;
using Attitude = std::array<double, 4>;

inline constexpr Vector3 third_axis{0, 0, 1};

inline double square_of(const Vector3& vector) {
  return kernels::scalar_product(vector.data(), vector.data());
}
inline Attitude inverse_of(const double* attitude) {
  return {-attitude[0], attitude[1], attitude[2], attitude[3]};
}

inline Attitude product_of(const double* first, const double* second) {
  Attitude product{};
  kernels::quaternion_product(first, second, product.data());
  return product;
}

inline Vector3 seen_from(const double* attitude, const double* vector) {
  Vector3 seen{};
  kernels::see_from_body(attitude, vector, seen.data());
  return seen;
}

/// A long stretch of one sequence, in the order in which a filter reads it.
struct Recording {
  Matrix inputs;
  /// The labels. NaN where they are missing or held out.
  Matrix attitudes;
  /// Otherwise the label is a direction.
  bool has_heading;
  /// Whether it begins where its sequence does.
  bool has_start;
  /// Whether a roll-out begins at its first label. That stands in for the steps before it, or for a known
  /// start.
  bool is_start_known;

  [[nodiscard]] Index steps() const { return inputs.cols(); }
  [[nodiscard]] const double* readings(Index t) const { return column_of(inputs, t).data(); }
  [[nodiscard]] const double* label(Index t) const { return column_of(attitudes, t).data(); }
  [[nodiscard]] bool has_label(Index t) const { return !std::isnan(*label(t)); }

  /// The turn in the body from an attitude to the label of step `t`. For a direction it is the shortest one.
  /// Its size is twice the sine of half the angle.
  [[nodiscard]] Vector3 miss(const double* attitude, Index t) const {
    if (has_heading) {
      const Attitude change = product_of(inverse_of(attitude).data(), label(t));
      const double twice = change[0] < 0 ? -2 : 2;
      return {twice * change[1], twice * change[2], twice * change[3]};
    }
    constexpr double nearly_opposite = 1e-6;
    const Vector3 own = seen_from(attitude, third_axis.data());
    const Vector3 truth = seen_from(label(t), third_axis.data());
    const double cosine = kernels::scalar_product(truth.data(), own.data());
    const double gain = std::sqrt(2 / std::max(1 + cosine, nearly_opposite));
    Vector3 turn{};
    kernels::cross_product(truth.data(), own.data(), turn.data());
    return {gain * turn[0], gain * turn[1], gain * turn[2]};
  }

  /// The part of a turn in the body that changes the label of step `t`.
  [[nodiscard]] Vector3 visible(const double* turn, Index t) const {
    Vector3 axis = seen_from(label(t), third_axis.data());
    kernels::add_vector(turn, has_heading ? 0 : -kernels::scalar_product(turn, axis.data()), axis.data(),
                        axis.data());
    return axis;
  }
};

using Recordings = std::vector<Recording>;

inline void invert_labels(Recordings& recordings) {
  for (Recording& recording : recordings) {
    for (Index t = 0; t < recording.steps(); ++t) {
      recording.attitudes(0, t) *= -1;
    }
  }
}

/// A seeded choice of long stretches of a view, about `most` steps in all. Up to half of them are the
/// beginnings of sequences.
template <class = void>
std::vector<Segment> long_stretches(const Corpus& corpus, Index most) {
  // Several stretches show how recordings differ.
  constexpr Index fewest_stretches = 16;
  std::vector<Segment> own = corpus.segments();
  std::ranges::stable_sort(own, {}, &Segment::position);
  std::vector<Segment> beginnings = widened(corpus.store().source, own, 0);
  if (total_steps(beginnings) <= most) {
    return beginnings;
  }
  std::vector<Segment> later = beginnings = cut_up(beginnings, most / fewest_stretches);
  std::erase_if(beginnings, [](const Segment& piece) { return piece.first > 0; });
  std::erase_if(later, [](const Segment& piece) { return piece.first == 0; });
  const Random random = corpus.random(Purpose::segment_sample);
  beginnings = sample_segments(beginnings, std::max(most / 2, most - total_steps(later)), random);
  later = sample_segments(later, most - total_steps(beginnings), random);
  beginnings.insert(beginnings.end(), later.begin(), later.end());
  return beginnings;
}

/// The same recordings on every rank, with the label whose targets begin at `first_target`.
template <class = void>
Recordings read_recordings(const Corpus& corpus, const Labelling& label, Index first_target,
                           Direction direction, Index most) {
  const CorpusStore& store = corpus.store();
  const bool is_reversed = direction == Direction::backward;
  const bool is_start_given = corpus.encoding().inputs.start_rows > 0 && !is_reversed;
  const std::vector<Segment> stretches = long_stretches(corpus, most);
  std::vector<Steps> raw = read_everywhere(store.source, stretches, corpus.executor());
  Recordings recordings;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Segment& stretch = stretches[i];
    EncodedSteps steps = encode_segment(store, stretch, std::move(raw[i]), Pass::smoothed);
    if (corpus.held_out_steps() > 0) {
      store.split.for_each_held(stretch, [&](Index from, Index end) {
        std::fill_n(&steps.targets(0, from - stretch.position), (end - from) * steps.targets.rows(), missing);
      });
    }
    const auto step_at = [&](Index t) { return is_reversed ? stretch.length - 1 - t : t; };
    const Index first_step = stretch.first + step_at(0);
    const bool has_start = first_step == (is_reversed ? store.source.length(stretch.sequence) - 1 : 0);
    const bool is_start_known = is_start_given || !has_start;
    Index first = 0;
    while (is_start_known && first < stretch.length &&
           std::isnan(steps.targets(first_target, step_at(first)))) {
      ++first;
    }
    const Index count = stretch.length - first;
    Recording own{Matrix(steps.inputs.rows(), count), Matrix(4, count), label.count > direction_rows,
                  has_start, is_start_known};
    for (Index t = 0; t < count; ++t) {
      const Index step = step_at(first + t);
      std::copy_n(&steps.inputs(0, step), own.inputs.rows(), &own.inputs(0, t));
      if (const double* targets = &steps.targets(first_target, step); std::isnan(*targets)) {
        own.attitudes(0, t) = missing;
      } else {
        kernels::attitude_of_targets(&label, targets, &own.attitudes(0, t));
      }
    }
    if (count > 0) {
      recordings.push_back(std::move(own));
    }
  }
  return recordings;
}

/// Two labelled steps of a recording.
struct Span {
  Index first;
  Index last;
};

/// One after another, each of at least `length` steps. Those that a gap in the labels makes far longer are
/// left out.
template <class = void>
std::vector<Span> spans_of(const Recording& recording, Index length) {
  constexpr Index longest_gap = 64;
  std::vector<Span> spans;
  for (Index t = 0, first = -1; t < recording.steps(); ++t) {
    if (recording.has_label(t) && (first < 0 || t - first >= length)) {
      if (first >= 0 && t - first <= length + longest_gap) {
        spans.push_back({first, t});
      }
      first = t;
    }
  }
  return spans;
}

}  // namespace predstate::detail
