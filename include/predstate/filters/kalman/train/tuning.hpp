#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/filters/kalman/kalman_smoother.hpp"
#include "predstate/filters/kalman/train/design.hpp"

namespace predstate::detail::kalman {

/// The noises as regression finds them, and no biases.
inline constexpr Knobs first_knobs{1, 1, 1, 1, 0, 0, 9, 0, 0, 0, 0, 0, 1e-3};
/// What a knob that is off is first tried at.
inline constexpr Knobs trial_knobs{0, 0, 0, 0, 1, 1, 0, 0.003, 0.003, 0.003, 0.3, 0.3, 0};

struct SmoothingError {
  /// The mean logarithm of the targets' typical errors.
  double score = HUGE_VAL;
  /// The sum of their mean squares.
  double loss = HUGE_VAL;

  /// By 2%, which is worth a larger state or more tuning.
  [[nodiscard]] bool is_clearly_below(const SmoothingError& other) const {
    return score < other.score - 0.02;
  }
};

struct Trial {
  Design design;
  Knobs knobs;
  SmoothingError error;
};

/// Turns the knobs to lower the smoother's error on the training steps. The models are too small to learn
/// those by heart, so the held-out steps stay for the contest.
template <class = void>
class Tuning {
 public:
  /// Judges on about `most` steps.
  Tuning(const Logs& logs, Index most, Executor executor) : logs_(logs), executor_(std::move(executor)) {
    constexpr Index longest = 3000;
    std::vector<Segment> runs;
    for (std::size_t i = 0; i + 1 < logs.starts.size(); ++i) {
      runs.push_back({0, 0, logs.starts[i + 1] - logs.starts[i], logs.starts[i]});
    }
    pieces_ = sample_segments(cut_up(runs, longest), most, Random(0));
  }

  [[nodiscard]] SmoothingError error_of(const Design& design, const Knobs& knobs) const {
    const KalmanSmoother smoother(Assembly<>(design, knobs).filter(), 1);
    const Matrix sums =
        executor_.sum(std::ssize(pieces_), [&](Index i) { return error_sums(smoother, pieces_[i]); });
    SmoothingError error{0, 0};
    for (Index row = 0; row < sums.rows(); ++row) {
      const double count = std::max(sums(row, 0), 1.0);
      error.score += std::log(sums(row, 1) / count + 1e-9) / static_cast<double>(sums.rows());
      error.loss += sums(row, 2) / count;
    }
    return error;
  }

  /// A design with knobs that are roughly right, so that it can be compared with others. Sensors that are
  /// always there seldom leave any doubt, so with those alone the seeds must pay.
  [[nodiscard]] Trial first_trial(Design design) const {
    const bool may_be_blind = std::ranges::any_of(design.families, &Family::has_gaps);
    Seeds seeds = may_be_blind ? Seeds() : std::exchange(design.seeds, {});
    Trial best{design, first_knobs, error_of(design, first_knobs)};
    const auto consider = [&](const Knobs& knobs) {
      if (const SmoothingError error = error_of(design, knobs); error.is_clearly_below(best.error)) {
        best = {design, knobs, error};
      }
    };
    // Regression understates the noise of a motion whose errors last long.
    Knobs looser = first_knobs;
    looser[Knob::motion_noise] = looser[Knob::angle_noise] = 6;
    consider(looser);
    if (!seeds.places.empty()) {
      design.seeds = std::move(seeds);
      consider(best.knobs);
    }
    return best;
  }

  /// Coordinate search, in ever smaller steps. Appends the loss after each sweep.
  [[nodiscard]] Knobs tuned(const Trial& start, const Monitor& monitor, Numbers& losses) const {
    // A bias costs time at every step, so it must gain more.
    constexpr double least_gain = 0.003;
    constexpr double least_gain_of_bias = 0.01;
    constexpr std::array factors{4.0, 3.0, 2.0};
    constexpr int most_moves = 4;
    const Design& design = start.design;
    Knobs knobs = start.knobs;
    SmoothingError least = start.error;
    const auto improves = [&](Index k, double value) {
      Knobs trial = knobs;
      trial[k] = value;
      const SmoothingError error = error_of(design, trial);
      if (!(error.score < least.score - (knobs[k] == 0 ? least_gain_of_bias : least_gain))) {
        return false;
      }
      least = error;
      knobs = trial;
      return true;
    };
    const auto moves = [&](Index k, double factor) {
      int count = 0;
      while (count < most_moves && improves(k, knobs[k] * factor)) {
        ++count;
      }
      return count > 0;
    };
    for (Index sweep = 0; sweep < std::ssize(factors); ++sweep) {
      const SmoothingError before = least;
      for (Index k = 0; k < Knob::count; ++k) {
        if (!monitor.share(sweep, std::ssize(factors)).share(k, Knob::count).report(0)) {
          return knobs;
        }
        if (!matters(design, knobs, k) || (knobs[k] == 0 && !improves(k, trial_knobs[k]))) {
          continue;
        }
        if (!moves(k, factors[sweep])) {
          moves(k, 1 / factors[sweep]);
        }
      }
      losses.push_back(least.loss);
      if (!least.is_clearly_below(before)) {
        break;
      }
    }
    return knobs;
  }

 private:
  static bool matters(const Design& design, const Knobs& knobs, Index knob) {
    switch (knob) {
      case Knob::angle_noise:
      case Knob::angle_slip:
      case Knob::angle_gain:
      case Knob::angle_drift:
        return std::ranges::any_of(design.frame.coordinates, &Coordinate::is_angle);
      case Knob::direction_noise:
      case Knob::direction_bias:
        return std::ranges::count(design.families, Sight::direction, &Family::sight) > 0;
      case Knob::distance_bias:
        return std::ranges::any_of(design.families, [](const Family& family) {
          return family.sight >= 0 && family.sight != Sight::direction;
        });
      case Knob::forgetting:
        return std::any_of(&knobs[Knob::gain], &knobs[Knob::forgetting],
                           [](double size) { return size > 0; });
      default:
        return true;
    }
  }

  /// For each target row: its known steps, and the sums of their errors to the powers 1 and 2.
  [[nodiscard]] Matrix error_sums(const KalmanSmoother& smoother, const Segment& piece) const {
    const KalmanFilter& filter = smoother.forward();
    Matrix sums;
    sums.setZero(filter.output_rows, 3);
    Matrix inputs(logs_.inputs.rows(), piece.length);
    copy_columns(logs_.inputs.middleCols(piece.position, piece.length), inputs);
    if (filter.shape.has_start) {
      const double* start = &logs_.targets(0, piece.position);
      if (!kernels::are_moderate(start, filter.output_rows)) {
        return sums;
      }
      std::copy_n(start, filter.output_rows, &inputs(filter.start_row, 0));
    }
    Matrix outputs(filter.output_rows, piece.length);
    Scratch scratch;
    smoother.smooth({Packing(1, piece.length), scratch, Executor()}, inputs, outputs);
    for (Index t = 0; t < piece.length; ++t) {
      for (Index row = 0; row < sums.rows(); ++row) {
        if (const double error = outputs(row, t) - logs_.targets(row, piece.position + t);
            !std::isnan(error)) {
          sums(row, 0) += 1;
          sums(row, 1) += std::abs(error);
          sums(row, 2) += error * error;
        }
      }
    }
    return sums;
  }

  const Logs& logs_;
  Executor executor_;
  std::vector<Segment> pieces_;
};

}  // namespace predstate::detail::kalman
