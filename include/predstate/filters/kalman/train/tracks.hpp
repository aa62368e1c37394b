#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/kalman_filter.hpp"
#include "predstate/train/gather_steps.hpp"

// The training steps as a Kalman filter sees them: true states beside the inputs.

namespace predstate::detail::kalman {

using Numbers = std::vector<double>;
using Indices = std::vector<Index>;

/// Unbroken runs of steps, one after another and the same on every rank. Held-out targets are NaN.
struct Logs {
  Matrix inputs{};
  Matrix targets{};
  /// Each run's first step, and then the number of steps.
  Indices starts{0};

  [[nodiscard]] Index steps() const { return starts.back(); }
  [[nodiscard]] bool begins_run(Index t) const { return std::binary_search(starts.begin(), starts.end(), t); }
};

/// A sample of about `most` steps, with time running in `direction`.
template <class = void>
Logs load_logs(const Corpus& corpus, Index most, Direction direction) {
  std::vector<Segment> runs = corpus.sample(most).segments();
  std::ranges::sort(runs, {}, &Segment::position);
  runs = widened(corpus.store().source, runs, 0);
  GatheredSteps steps = gather_steps(corpus, runs, direction);
  Logs logs{std::move(steps.inputs), std::move(steps.targets)};
  for (const Segment& run : runs) {
    logs.starts.push_back(logs.steps() + run.length);
  }
  return logs;
}

/// At most `most` of the items, in evenly spread bunches of neighbours.
inline Indices thinned(const Indices& items, Index most, Index bunch = 1) {
  const Index bunches = most / bunch;
  if (std::ssize(items) <= most) {
    return items;
  }
  Indices kept;
  for (Index i = 0; i < bunches * bunch; ++i) {
    kept.push_back(items[i / bunch * std::ssize(items) / bunches + i % bunch]);
  }
  return kept;
}

/// A filter that has its state and controls but no models yet, with their values at every step.
template <class = void>
class Tracks {
 public:
  /// The coordinates of `frame` are the labels, and `scales` their deviations in their own units.
  Tracks(const Logs& logs, KalmanFilter frame, Numbers scales)
      : logs_(logs),
        frame_(std::move(frame)),
        scales_(std::move(scales)),
        past_(frame_.shape.sight, logs.steps()),
        states_(size(), logs.steps()),
        placed_(size()) {
    const Index count = std::ssize(frame_.controls);
    Numbers values(count);
    Numbers history(past_.rows());
    for (Index t = 0; t < logs.steps(); ++t) {
      kernels::read_controls(frame_.controls.data(), count, &logs.inputs(0, t), values.data());
      if (logs.begins_run(t)) {
        kernels::start_history(count, past_.rows(), values.data(), history.data());
      }
      frame_.history.push(history, values, history, Scratch());
      std::ranges::copy(history, column_of(past_, t).begin());
      for (Index i = 0; i < size(); ++i) {
        states_(i, t) = kernels::label_as_state(&frame_.coordinates[i], &logs.targets(0, t));
      }
    }
    // A motion model needs neighbouring states. Straight lines stand in only where too few are known.
    for (const Index longest : {Index{2}, Index{5}, longest_bridge}) {
      const bool are_too_few = whole_pairs() < logs.steps() / 16;
      for (Index i = 0; are_too_few && i < size(); ++i) {
        bridge_gaps(i, longest);
      }
    }
  }

  [[nodiscard]] const Logs& logs() const { return logs_; }
  [[nodiscard]] const KalmanFilter& frame() const { return frame_; }
  [[nodiscard]] const Shape& shape() const { return frame_.shape; }
  [[nodiscard]] Index size() const { return frame_.shape.size; }
  /// The coordinates before any rates.
  [[nodiscard]] Index placed() const { return placed_; }
  [[nodiscard]] double scale(Index label) const { return scales_[label]; }
  [[nodiscard]] const double* state(Index t) const { return &states_(0, t); }

  /// Since the step before; NaN if either is unknown.
  [[nodiscard]] double change(Index coordinate, Index t) const {
    return logs_.begins_run(t) ? missing
                               : gap(coordinate, states_(coordinate, t), states_(coordinate, t - 1));
  }
  [[nodiscard]] double gap(Index coordinate, double to, double from) const {
    return kernels::coordinate_gap(&frame_.coordinates[coordinate], to, from);
  }

  /// The steps whose state is known, and perhaps the state before it too.
  [[nodiscard]] Indices known_steps(bool with_earlier = false) const {
    const auto is_known = [&](Index t) { return kernels::are_moderate(state(t), size()); };
    Indices steps;
    for (Index t = 0; t < logs_.steps(); ++t) {
      if (is_known(t) && (!with_earlier || (!logs_.begins_run(t) && is_known(t - 1)))) {
        steps.push_back(t);
      }
    }
    return steps;
  }

  /// With a further coordinate for each of these: its change in the last step.
  [[nodiscard]] Tracks with_rates(const Indices& coordinates) const {
    Tracks wider = *this;
    for (const Index i : coordinates) {
      wider.append(false, [&](Index t) { return change(i, t); });
    }
    return wider;
  }

  /// With all rates, and the distance that the first two labels have moved.
  [[nodiscard]] Tracks with_motion() const {
    Indices all(size());
    std::iota(all.begin(), all.end(), 0);
    Tracks wider = with_rates(all);
    if (shape().labels >= 2) {
      wider.append(false,
                   [&](Index t) { return std::hypot(scale(0) * change(0, t), scale(1) * change(1, t)); });
    }
    return wider;
  }

  /// With the direction in which the first two labels move, for a heading that is not labelled.
  [[nodiscard]] Tracks with_course() const {
    // Far enough for the labels' jitter not to matter.
    const double far_enough = std::max(scale(0), scale(1)) / 50;
    constexpr Index most_steps = 12;
    Tracks wider = *this;
    wider.append(true, [&](Index t) {
      double along = 0;
      double across = 0;
      for (Index k = 0; k < std::min({most_steps, t, logs_.steps() - t - 1}); ++k) {
        along += scale(0) * (change(0, t - k) + change(0, t + k + 1));
        across += scale(1) * (change(1, t - k) + change(1, t + k + 1));
        if (std::hypot(along, across) >= far_enough) {
          return std::atan2(across, along);
        }
      }
      return missing;
    });
    wider.bridge_gaps(wider.placed_++, longest_bridge);
    return wider;
  }

  [[nodiscard]] Indices state_bases() const {
    Indices bases;
    for (Index i = 0; i < size(); ++i) {
      bases.push_back(shape().base_of(i));
      if (frame_.coordinates[i].is_angle) {
        bases.push_back(shape().base_of(i) + 1);
      }
    }
    return bases;
  }

  /// Fills a probe with the history at step `t`, and the state `back` steps before it.
  void probe_at(Index t, Numbers& probe, Index back = 0) const {
    probe.resize(shape().probe_size());
    std::ranges::copy(column_of(past_, t), probe.begin());
    kernels::lift_state(&shape(), frame_.coordinates.data(), state(t - back), probe.data());
  }

 private:
  /// Adds a coordinate. One that is no angle is scaled to a mean square of 1.
  void append(bool is_angle, const std::function<double(Index)>& value_at) {
    Matrix values(1, logs_.steps());
    double squares = 1e-300;
    double count = 0;
    for (Index t = 0; t < logs_.steps(); ++t) {
      values(t) = value_at(t);
      squares += std::isnan(values(t)) ? 0 : values(t) * values(t);
      count += std::isnan(values(t)) ? 0 : 1;
    }
    kernels::scale_into(values.data(), values.size(), is_angle ? 1 : std::sqrt(count / squares),
                        values.data());
    states_ = stacked(states_, values);
    frame_.coordinates.push_back({is_angle});
    frame_.shape.set_sizes(size() + 1, shape().sight);
  }

  static constexpr Index longest_bridge = 20;

  /// Labels may come at a lower rate than the readings.
  void bridge_gaps(Index i, Index longest) {
    for (Index t = 0, last = -1; t < logs_.steps(); ++t) {
      last = logs_.begins_run(t) ? -1 : last;
      if (!std::isnan(states_(i, t))) {
        for (Index inner = last + 1; last >= 0 && t - last <= longest && inner < t; ++inner) {
          const double share = static_cast<double>(inner - last) / static_cast<double>(t - last);
          states_(i, inner) = states_(i, last) + share * gap(i, states_(i, t), states_(i, last));
        }
        last = t;
      }
    }
  }

  /// The steps whose whole state is known, like that of the step before.
  [[nodiscard]] Index whole_pairs() const {
    Index pairs = 0;
    for (Index t = 1; t < states_.cols(); ++t) {
      pairs += std::none_of(&states_(0, t - 1), &states_(0, t) + size(),
                            [](double value) { return std::isnan(value); })
                   ? 1
                   : 0;
    }
    return pairs;
  }

  const Logs& logs_;
  KalmanFilter frame_;
  Numbers scales_;
  Matrix past_;
  Matrix states_;
  Index placed_;
};

}  // namespace predstate::detail::kalman
