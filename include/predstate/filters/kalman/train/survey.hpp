#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/backward_pass.hpp"
#include "predstate/filters/kalman/train/sensor_models.hpp"

namespace predstate::detail::kalman {

/// Bundle adjustment with known poses. Its unknowns are a family's weights, where its sensor is mounted, and
/// for each member the landmark and an offset.
template <class = void>
class Survey {
 public:
  explicit Survey(const Tracks<>& tracks) : tracks_(tracks), gauge_(tracks) {}

  /// Levenberg-Marquardt on Cauchy's loss.
  void adjust(Family& family) {
    constexpr int most_rounds = 12;
    constexpr double progress = 0.995;
    double damping = 1e-4;
    Numbers errors = gauge_.errors(family);
    for (int round = 0; round < most_rounds; ++round) {
      const ErrorScale scale = family.scale_of(errors);
      Family trial = stepped(family, scale, damping);
      Numbers trial_errors = gauge_.errors(trial);
      double before = 0;
      double after = 0;
      for (std::size_t i = 0; i < errors.size(); ++i) {
        before += scale.loss(errors[i]);
        after += scale.loss(trial_errors[i]);
      }
      if (!(after < before)) {
        damping *= 30;
        continue;
      }
      family = std::move(trial);
      errors = std::move(trial_errors);
      damping /= 10;
      if (after > progress * before) {
        break;
      }
    }
    family.variance = family.scale_of(errors).variance();
  }

 private:
  static constexpr Index mount_size = 2;
  /// A point, and then the offset.
  static constexpr Index member_size = 4;

  /// The slopes of the last expected reading along the shared unknowns, and then along the member's own.
  void differentiate(const Family& family, const Sensor& sensor, Numbers& slopes) {
    const double* toward = &gauge_.probe()[2 * tracks_.shape().bases];
    slopes.clear();
    for (Monomial term : family.terms) {
      term.weight = 1;
      slopes.push_back(gauge_.sum({&term, 1}));
    }
    for (Index i = 0; i < mount_size; ++i) {
      slopes.push_back(sensor.heading < 0 ? 0 : -toward[i]);
    }
    for (Index i = 0; i < 2; ++i) {
      slopes.push_back(-gauge_.slopes()[sensor.axes[i]] / sensor.stretch[i]);
    }
    slopes.push_back(family.sight < Sight::direction ? toward[2] : 0);
    slopes.push_back(-1);
  }

  /// The normal equations, one in each column, with the right-hand side last.
  Matrix equations_of(const Family& family, const ErrorScale& scale) {
    const Index shared = std::ssize(family.terms) + mount_size;
    const Index count = shared + member_size * std::ssize(family.members);
    Matrix equations;
    equations.setZero(count + 1, count);
    Numbers slopes;
    Index own = shared;
    for (const auto& [sensor, steps] : family.members) {
      for (const Index t : steps) {
        const double error = gauge_.error(sensor, family.terms, t);
        differentiate(family, sensor, slopes);
        for (Index i = 0; i < shared + member_size; ++i) {
          double* equation = &equations(0, i < shared ? i : own + i - shared);
          const double weight = scale.weight(error) * slopes[i];
          kernels::add_multiple(weight, slopes.data(), shared, equation);
          kernels::add_multiple(weight, &slopes[shared], member_size, equation + own);
          equation[count] += weight * error;
        }
      }
      own += member_size;
    }
    return equations;
  }

  Family stepped(Family family, const ErrorScale& scale, double damping) {
    // Seen from one side, an offset and a farther landmark look alike. This much of a member's weight holds
    // its offset near 0.
    constexpr double offset_penalty = 0.003;
    // Terms can mimic a mount. It is expected within a tenth of the positions' spread, where a hundred errors
    // count as one.
    const double mount_penalty = 1e4 * scale.variance();
    Matrix equations = equations_of(family, scale);
    const Index count = equations.cols();
    Index last = count - member_size * std::ssize(family.members) - 1;
    const auto hold_near_zero = [&](Index unknown, double value, double penalty) {
      equations(unknown, unknown) += penalty;
      equations(count, unknown) -= penalty * value;
    };
    for (Index i = 0; i < mount_size; ++i) {
      hold_near_zero(std::ssize(family.terms) + i, family.members[0].sensor.mount[i], mount_penalty);
    }
    for (const auto& [sensor, steps] : family.members) {
      last += member_size;
      hold_near_zero(last, sensor.shift, offset_penalty * equations(last, last));
    }
    for (Index i = 0; i < count; ++i) {
      equations(i, i) += damping * equations(i, i) + 1e-9;
    }
    eliminate(equations.data(), count + 1, count, count + 1);
    Index next = 0;
    for (Monomial& term : family.terms) {
      term.weight += equations(count, next++);
    }
    const Index mount = std::exchange(next, next + mount_size);
    for (auto& [sensor, steps] : family.members) {
      for (Index i = 0; i < mount_size; ++i) {
        sensor.mount[i] += equations(count, mount + i);
      }
      for (double& place : sensor.point) {
        place += equations(count, next++);
      }
      sensor.shift += equations(count, next++);
    }
    return family;
  }

  const Tracks<>& tracks_;
  Gauge<> gauge_;
};

}  // namespace predstate::detail::kalman
