#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/filters/state_space/train/sensitivities.hpp"

namespace predstate::detail {

/// A way in which a filter's hidden states die away, in steps.
struct Mode {
  /// Infinite if it does not.
  double time_constant;
  /// 0 unless it swings.
  double period;
};

/// How the hidden states follow from the last ones, if each unit has the given slope.
template <class = void>
Matrix transition_of(const StateSpaceFilter& filter, const std::vector<double>& slopes = {}) {
  const Matrix& drives = filter.drives.parameters();
  Matrix transition = drives.topLeftCorner(filter.hidden, filter.hidden);
  for (Index i = 0; i < filter.hidden; ++i) {
    transition(i, i) += 1;
    for (Index j = 0; j < std::ssize(slopes); ++j) {
      for (Index k = 0; k < filter.hidden; ++k) {
        transition(i, k) +=
            drives(i, filter.arguments.input_size() + j) * slopes[j] * filter.arguments.parameters()(j, k);
      }
    }
  }
  return transition;
}

/// The modes of a filter's mean linearisation on some runs, the slowest first.
template <PREDSTATE_DEFERRED>
std::vector<Mode> modes_of(const StateSpaceFilter& filter, const RunGroup& runs) {
  if (filter.hidden == 0) {
    return {};
  }
  const Matrix arguments = step_terms(filter, runs, states_of(filter, runs)).arguments;
  std::vector<double> slopes(filter.unit_count());
  for (Index j = 0; j < filter.unit_count(); ++j) {
    for (Index t = 0; t < arguments.cols(); ++t) {
      slopes[j] += slope_of(filter.units[j], arguments(j, t)) / static_cast<double>(arguments.cols());
    }
  }
  // Each eigenvalue, or pair of them, is a block on the diagonal.
  const Matrix blocks = Eigen::RealSchur<Matrix>(transition_of(filter, slopes), false).matrixT();
  std::vector<Mode> modes;
  for (Index i = 0; i < filter.hidden; ++i) {
    std::complex<double> pole = blocks(i, i);
    if (i + 1 < filter.hidden && blocks(i + 1, i) != 0) {
      const double half = (blocks(i, i) - blocks(i + 1, i + 1)) / 2;
      pole += std::sqrt(std::complex(half * half + blocks(i, i + 1) * blocks(i + 1, i))) - half;
      ++i;
    }
    const double decay = -std::log(std::abs(pole));
    const double turn = std::abs(std::arg(pole));
    // A swing that dies within a radian does not show.
    modes.push_back(
        {decay > 0 ? 1 / decay : HUGE_VAL, turn > std::abs(decay) ? 2 * std::numbers::pi / turn : 0});
  }
  std::sort(modes.begin(), modes.end(),
            [](const Mode& a, const Mode& b) { return a.time_constant > b.time_constant; });
  return modes;
}

}  // namespace predstate::detail
