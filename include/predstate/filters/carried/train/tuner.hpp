#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/filters/carried/carried_smoother.hpp"
#include "predstate/filters/carried/train/recordings.hpp"
#include "predstate/filters/carried/train/triad_regression.hpp"

namespace predstate::detail {

/// Changes one parameter by an amount. An amount of 1 is as much as it may well be off.
using Knob = std::function<void(CarriedSmoother&, double amount)>;

/// A model's errors on one recording: turns, one after another.
using Misses = std::function<std::vector<Vector3>(const CarriedSmoother&, const Recording&)>;

/// Huber's loss, made smooth: squared up to three times the median error, and then linear. Trackers that give
/// the labels have glitches.
class RobustLoss {
 public:
  explicit RobustLoss(std::vector<double> squares)
      : knee_(9 * (squares.empty() ? 0 : quantile(std::move(squares), 0.5)) + 1e-18) {}

  [[nodiscard]] double operator()(double square) const {
    return 2 * square / (std::sqrt(1 + square / knee_) + 1);
  }
  /// The loss's derivative by the square.
  [[nodiscard]] double weight(double square) const { return 1 / std::sqrt(1 + square / knee_); }

 private:
  double knee_;
};

/// Levenberg-Marquardt on the logarithm of a robust loss, with a Gaussian prior on how far each knob is
/// turned. The Jacobian comes from finite differences through the code that runs the model.
template <PREDSTATE_DEFERRED>
class Tuner {
 public:
  /// The errors are worth `evidence` independent ones.
  Tuner(const Recordings& recordings, std::vector<Knob> knobs, Misses misses, double evidence,
        Executor executor)
      : recordings_(recordings),
        knobs_(std::move(knobs)),
        misses_(std::move(misses)),
        prior_(1 / std::max(evidence, 1.0)),
        executor_(std::move(executor)),
        turned_(knobs_.size()) {}

  /// One round with the first `count` knobs. Returns by how much it has lowered the logarithm of the loss.
  double improve(CarriedSmoother& model, Index count) {
    const std::vector<std::vector<Vector3>> misses = misses_of(model);
    const RobustLoss loss(squares_of(misses));
    const double total = total_of(misses, loss);
    Matrix system = executor_.sum(std::ssize(recordings_), [&](Index i) {
      return normal_equations(model, recordings_[i], misses[i], loss, count);
    });
    system /= total;
    Matrix descent(count, 1);
    for (Index i = 0; i < count; ++i) {
      descent(i) = -system(i, count) - prior_ * turned_[i];
    }
    system.conservativeResize(count, count);

    const double before =
        std::log(total) + prior_ * kernels::inner_product(turned_.data(), turned_.data(), size());
    double least = before;
    const CarriedSmoother start = model;
    const std::vector<double> start_turned = turned_;
    // A trial costs little beside the Jacobian, so the damping rises until the loss has passed its least.
    double damping = least_damping;
    while (damping < most_damping) {
      const Matrix step = solve_damped(system, prior_ + damping, descent);
      damping *= damping_factor;
      CarriedSmoother trial = start;
      std::vector<double> turned = start_turned;
      for (Index i = 0; i < count; ++i) {
        const double amount = std::clamp(step(i), -longest_step, longest_step);
        knobs_[i](trial, amount);
        turned[i] += amount;
      }
      const double own = std::log(total_of(misses_of(trial), loss)) +
                         prior_ * kernels::inner_product(turned.data(), turned.data(), size());
      if (own < least) {
        least = own;
        model = std::move(trial);
        turned_ = std::move(turned);
      } else if (least < before) {
        break;
      }
    }
    return before - least;
  }

  [[nodiscard]] Index size() const { return std::ssize(knobs_); }

  /// The median of the squared errors.
  [[nodiscard]] double usual_square(const CarriedSmoother& model) const {
    const std::vector<double> squares = squares_of(misses_of(model));
    return squares.empty() ? 1 : quantile(squares, 0.5);
  }

 private:
  static constexpr double least_damping = 1e-3;
  static constexpr double most_damping = 1e3;
  static constexpr double damping_factor = 5;
  static constexpr double longest_step = 1;

  [[nodiscard]] std::vector<std::vector<Vector3>> misses_of(const CarriedSmoother& model) const {
    std::vector<std::vector<Vector3>> misses(recordings_.size());
    executor_.for_each(std::ssize(misses), [&](Index i) { misses[i] = misses_(model, recordings_[i]); });
    return misses;
  }

  static std::vector<double> squares_of(const std::vector<std::vector<Vector3>>& misses) {
    std::vector<double> squares;
    for (const std::vector<Vector3>& own : misses) {
      std::transform(own.begin(), own.end(), std::back_inserter(squares), square_of);
    }
    return squares;
  }

  static double total_of(const std::vector<std::vector<Vector3>>& misses, const RobustLoss& loss) {
    double total = 1e-20;
    for (const double square : squares_of(misses)) {
      total += loss(square);
    }
    return total;
  }

  /// The weighted products of the Jacobian's rows and, as a last row, the errors.
  [[nodiscard]] Matrix normal_equations(const CarriedSmoother& model, const Recording& recording,
                                        const std::vector<Vector3>& misses, const RobustLoss& loss,
                                        Index count) const {
    constexpr double difference = 1e-4;
    std::vector<double> roots(misses.size());
    std::transform(misses.begin(), misses.end(), roots.begin(),
                   [&](const Vector3& miss) { return std::sqrt(loss.weight(square_of(miss))); });
    Matrix columns(3 * std::ssize(misses), count + 1);
    executor_.for_each(count + 1, [&](Index knob) {
      std::vector<Vector3> changed;
      if (knob < count) {
        CarriedSmoother trial = model;
        knobs_[knob](trial, difference);
        changed = misses_(trial, recording);
      }
      for (Index i = 0; i < columns.rows(); ++i) {
        const double miss = misses[i / 3][i % 3];
        columns(i, knob) = roots[i / 3] * (knob < count ? (changed[i / 3][i % 3] - miss) / difference : miss);
      }
    });
    const Matrix rows = transposed(columns);
    return misses.empty() ? Matrix(Matrix::Zero(count + 1, count + 1)) : products_of_rows(rows, rows);
  }

  const Recordings& recordings_;
  std::vector<Knob> knobs_;
  Misses misses_;
  double prior_;
  Executor executor_;
  std::vector<double> turned_;
};

}  // namespace predstate::detail
