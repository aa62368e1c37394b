#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/train/modes.hpp"
#include "predstate/filters/state_space/train/roll_out_errors.hpp"
#include "predstate/psim/stability.hpp"

namespace predstate::detail {

/// A filter in training.
struct Trainee {
  StateSpaceFilter filter;
  /// Each parameter's natural size, which is 0 if it is fixed.
  Vector scales{};
  /// The precision of each parameter's prior, about 0, for an error of unit size.
  Vector priors{};
  double damping = 1e-3;
  /// Each label's mean squared error, on held-out steps and in training.
  std::vector<double> held{};
  std::vector<double> fitted{};
  /// How many neighbouring errors tell as much as one independent one.
  double correlation = 1;
  /// The linear filter that it grew from, if any.
  std::shared_ptr<const Trainee> root{};
  Index rounds = 0;
  bool has_converged = false;

  [[nodiscard]] const Trainee& linear() const { return root ? *root : *this; }
};

/// Levenberg-Marquardt on the error of the roll-out. The error's valleys are narrow and curved, so each step
/// is corrected with the errors that it led to, which costs a roll-out but no new derivatives.
template <class = void>
class Marquardt {
 public:
  Marquardt(Trainee& trainee, const Runs& runs, Index span, const Executor& executor)
      : trainee_(trainee),
        runs_(runs),
        span_(span),
        errors_(runs, trainee.filter, span, executor),
        parameters_(parameters_of(trainee.filter)),
        rolled_(errors_.evaluate(trainee.filter)) {}

  void run(Index rounds) {
    // It has converged when this many rounds gain less than this share of the loss each.
    constexpr Index patience = 5;
    constexpr double least_gain = 1e-3;
    std::vector<double> gains;
    trainee_.has_converged = errors_.count() == 0;
    for (Index round = 0; round < rounds && !trainee_.has_converged; ++round, ++trainee_.rounds) {
      gains.push_back(improve());
      trainee_.has_converged = gains.back() == 0 || (std::ssize(gains) >= patience &&
                                                     std::accumulate(gains.end() - patience, gains.end(),
                                                                     0.0) < least_gain * patience);
    }
    trainee_.correlation = errors_.correlation_length(rolled_);
    auto [fitted, held] = mean_squares(runs_, rolled_.states, span_);
    trainee_.fitted = std::move(fitted);
    trainee_.held = std::move(held);
  }

 private:
  struct Trial {
    Vector parameters;
    RolledOut rolled;
    double loss;
  };

  [[nodiscard]] double loss_of(const Vector& parameters, const RolledOut& rolled) const {
    return rolled.sum_of_squares + parameters.cwiseAbs2().dot(priors_);
  }

  /// One round. Returns the share by which the loss has fallen.
  double improve() {
    constexpr double largest_damping = 1e6;
    // The relative error of a curvature that is summed in single precision.
    constexpr double rounding = 3e-8;
    const Index count = parameters_.size();
    errors_.choose_weights(rolled_);
    // Firmer priors would keep a unit from growing as sharp as friction is.
    constexpr double firmest = 100;
    priors_ = trainee_.priors * std::min(errors_.correlation_length(rolled_), firmest);
    const double loss = loss_of(parameters_, rolled_);

    const Matrix curvature = errors_.linearise(trainee_.filter, rolled_);
    const Vector gradient = errors_.gradient(rolled_, count);
    const Vector& scales = trainee_.scales;
    double& damping = trainee_.damping;
    while (damping < largest_damping) {
      Matrix system(count, count);
      Vector brakes(count);
      for (Index j = 0; j < count; ++j) {
        for (Index i = 0; i <= j; ++i) {
          system(j, i) = scales(i) * curvature(i, j) * scales(j);
        }
        brakes(j) = damping * static_cast<double>(errors_.count()) + rounding * system(j, j);
        system(j, j) += brakes(j) + scales(j) * scales(j) * priors_(j);
      }
      const Eigen::LLT<Matrix> factor(system);
      if (std::optional<Trial> trial =
              factor.info() == Eigen::Success ? best_step(factor, brakes, gradient) : std::nullopt;
          trial && trial->loss < loss) {
        parameters_ = std::move(trial->parameters);
        rolled_ = std::move(trial->rolled);
        trainee_.filter = with_parameters(std::move(trainee_.filter), parameters_);
        damping = std::max(damping / 3, 1e-12);
        return 1 - trial->loss / loss;
      }
      damping *= 4;
    }
    trainee_.damping = Trainee().damping;
    return 0;
  }

  /// The damped step, and corrections to it for as long as they help.
  [[nodiscard]] std::optional<Trial> best_step(const Eigen::LLT<Matrix>& factor, const Vector& brakes,
                                               Vector gradient) const {
    constexpr Index corrections = 6;
    // No correction mends a step that multiplies the loss by this.
    constexpr double hopeless = 100;
    // Corrections end with one that brings less than this share of the whole gain.
    constexpr double slight = 0.2;
    const Vector& scales = trainee_.scales;
    Matrix step = Matrix::Zero(scales.size(), 1);
    Vector parameters = parameters_;
    std::optional<Trial> best;
    for (Index pass = 0; pass <= corrections; ++pass) {
      if (best) {
        gradient = errors_.gradient(best->rolled, scales.size());
      }
      Matrix slope(scales.size(), 1);
      for (Index i = 0; i < scales.size(); ++i) {
        slope(i) = scales(i) * (gradient(i) + priors_(i) * parameters(i)) + brakes(i) * step(i);
      }
      step -= Matrix(factor.solve(slope));
      for (Index i = 0; i < scales.size(); ++i) {
        parameters(i) = parameters_(i) + scales(i) * step(i);
      }
      const StateSpaceFilter filter = with_parameters(trainee_.filter, parameters);
      if (filter.units.empty() && spectral_radius(transition_of(filter)) > 1) {
        break;
      }
      RolledOut rolled = errors_.evaluate(filter);
      const double loss = loss_of(parameters, rolled);
      if (!(loss < (best ? best->loss : hopeless * rolled_.sum_of_squares))) {
        break;
      }
      const bool is_settled = best && best->loss - loss < slight * (loss_of(parameters_, rolled_) - loss);
      best = {parameters, std::move(rolled), loss};
      if (is_settled) {
        break;
      }
    }
    return best;
  }

  Trainee& trainee_;
  const Runs& runs_;
  Index span_;
  RollOutErrors<> errors_;
  Vector parameters_;
  RolledOut rolled_;
  Vector priors_;
};

}  // namespace predstate::detail
