#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/carried/train/find_turn.hpp"

// Finds the inputs whose carried averages keep one direction in the world.

namespace predstate::detail {

/// Adds, to an example of `TriadRegression`, the averages of the input `rows` along each axis of the body.
/// They are taken in the frame that does not turn, with weights that fall to 0 at `reach` steps from
/// `centre`.
template <class = void>
void average_around(const Recording& recording, const Matrix& frames, const Attitude& own_frame,
                    const std::vector<Index>& rows, Index centre, Index reach, Output example) {
  const Index first = std::max<Index>(centre - reach + 1, 0);
  const Index end = std::min(centre + reach, recording.steps());
  const Attitude back = inverse_of(own_frame.data());
  double total = 0;
  for (Index t = first; t < end; ++t) {
    total += static_cast<double>(reach - std::abs(t - centre));
  }
  for (Index t = first; t < end; ++t) {
    std::array<double, 9> matrix{};
    kernels::rotation_matrix(product_of(back.data(), column_of(frames, t).data()).data(), matrix.data());
    const double weight = static_cast<double>(reach - std::abs(t - centre)) / total;
    for (Index c = 0; c <= std::ssize(rows); ++c) {
      const double reading = weight * (c < std::ssize(rows) ? recording.inputs(rows[c], t) : 1);
      for (Index i = 0; i < 9; ++i) {
        example(3 * c + i / 3, i % 3) += reading * matrix[i];
      }
    }
  }
}

/// The targets are a direction, or the world's three axes as the body sees them.
template <class = void>
Matrix reference_examples(const CarriedFilter& filter, const Recordings& recordings,
                          const std::vector<Index>& rows) {
  // Long enough for accelerations to cancel, and short enough for the gyroscope to hold.
  constexpr Index strides = 16;
  const Index targets = filter.target_size() / 3;
  const Index first_target = 3 * std::ssize(rows) + 3;
  std::vector<Matrix> examples;
  for (const Recording& recording : recordings) {
    const Index reach = std::clamp<Index>(recording.steps() / 8, 1, strides * filter.stride);
    const Matrix frames = carried_frames(filter, recording);
    for (const Span& span : spans_of(recording, divide_up(reach, 4))) {
      Matrix& example = examples.emplace_back(Matrix::Zero(first_target + targets, 3));
      average_around(recording, frames, frame_at(filter, frames, span.last), rows, span.last, reach, example);
      std::array<double, 9> matrix{};
      kernels::rotation_matrix(recording.label(span.last), matrix.data());
      for (Index axis = 0; axis < 3; ++axis) {
        std::copy_n(&matrix[3 * axis + 3 - targets], targets, &example(first_target, axis));
      }
    }
  }
  return side_by_side(examples);
}

/// The three `free` channels that explain most. They are neighbours, unless others are far better.
template <class = void>
typename TriadRegression<>::Fit best_triple(const TriadRegression<>& regression,
                                            const std::vector<Index>& free) {
  constexpr Index most_to_mix = 12;
  constexpr double far_better = 3;
  const Index count = std::ssize(free);
  typename TriadRegression<>::Fit best;
  double least = HUGE_VAL;
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) {
      for (Index c = b + 1; c < count && (count <= most_to_mix || c == a + 2); ++c) {
        auto trial = regression.fit({free[a], free[b], free[c]});
        if (const double cost = trial.unexplained * (c == a + 2 ? 1 : far_better); cost < least) {
          least = cost;
          best = std::move(trial);
        }
      }
    }
  }
  return best;
}

/// Scales a triad so that its readings have length 1 along the reference. Returns their usual squared
/// distance from it.
template <class = void>
double normalise_reference(const Recordings& recordings, const Reference& reference, Triad& triad) {
  std::vector<std::pair<Vector3, Vector3>> pairs;
  double along = 0;
  for (const Recording& recording : recordings) {
    for (const Span& span : spans_of(recording, 4)) {
      auto& [reading, expected] = pairs.emplace_back();
      kernels::read_triad(&triad, recording.readings(span.last), reading.data());
      expected = seen_from(recording.label(span.last), reference.axes + 6);
      along += kernels::scalar_product(reading.data(), expected.data());
    }
  }
  const double gain = along > 0 ? static_cast<double>(pairs.size()) / along : 1;
  std::ranges::for_each(triad.gain, [&](double& value) { value *= gain; });
  std::ranges::for_each(triad.offset, [&](double& value) { value *= gain; });
  std::vector<double> squares;
  squares.reserve(pairs.size());
  for (const auto& [reading, expected] : pairs) {
    squares.push_back(square_of(
        {gain * reading[0] - expected[0], gain * reading[1] - expected[1], gain * reading[2] - expected[2]}));
  }
  return squares.empty() ? 1 : quantile(squares, 0.5);
}

/// Adds one reference for a direction, and up to two for a rotation, with first guesses of their noises.
template <class = void>
void find_references(CarriedFilter& filter, const Recordings& recordings, const std::vector<Index>& rows) {
  constexpr Index fewest_examples = 16;
  constexpr double most_unexplained = 0.6;
  std::vector<Index> free(rows.size());
  std::iota(free.begin(), free.end(), 0);
  Matrix examples = free.size() < 3 ? Matrix() : reference_examples(filter, recordings, rows);
  if (examples.cols() < 3 * fewest_examples) {
    return;
  }
  TriadRegression<> regression(std::move(examples), std::ssize(rows));
  while (free.size() >= 3 &&
         filter.reference_count() < (filter.has_heading() ? CarriedFilter::most_references : 1)) {
    auto best = best_triple(regression, free);
    for (int round = 0; round < 2; ++round) {
      regression.reweigh(best);
      best = best_triple(regression, free);
    }
    if (best.unexplained > most_unexplained) {
      return;
    }
    std::erase_if(free, [&](Index channel) { return lists(best.channels, channel); });
    Reference reference;
    if (filter.has_heading()) {
      const Vector3 direction{-best.weights.end()[-3], -best.weights.end()[-2], -best.weights.end()[-1]};
      // Any first axis will do that is far from the direction.
      std::swap(reference.axes[0],
                reference.axes[std::abs(direction[0]) > 0.5 ? std::abs(direction[1]) > 0.5 ? 2 : 1 : 0]);
      point(reference, direction);
    }
    Triad triad = regression.triad_of(best, rows);
    const double scatter = normalise_reference(recordings, reference, triad) + 1e-8;
    reference.offset_variance = std::min(scatter, 1e-3) / 10;
    reference.offset_rate = 3e-3;
    reference.white = std::min(scatter, 1e-3) / 10;
    reference.white_gain = 3e-3;
    reference.swing = scatter;
    reference.swing_gain = 3;
    reference.stretch_gain = 1;
    reference.first_swing = 10 * scatter;
    reference.filled_weight = 0.5;
    filter.references.push_back(reference);
    filter.triads.push_back(triad);
  }
}

}  // namespace predstate::detail
