#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/sensor_models.hpp"

namespace predstate::detail::kalman {

struct Motion {
  /// Each coordinate's change in a step.
  std::vector<Terms> terms{};
  /// The covariance that a step adds in the long run, and each change's mean square.
  Matrix noise{};
  Numbers squares{};
  /// The labels whose errors go on from step to step, as if the state lacked their rates.
  Indices drifting{};
};

/// The covariance of sums of neighbouring errors, for one step. Jitter in the labels cancels in those, and
/// errors that come in runs add up.
template <class = void>
Matrix long_run_covariance(std::vector<Numbers> errors) {
  constexpr Index window = 8;
  const Index size = std::ssize(errors);
  const Index count = std::max<Index>(std::ssize(errors[0]) - window + 1, 0);
  Numbers weights(count, 1.0);
  for (Numbers& sums : errors) {
    for (Index t = 0; t < count; ++t) {
      sums[t] = kernels::sum_of(&sums[t], window);
    }
    sums.resize(count);
    const ErrorScale scale(sums, Outliers::few);
    for (Index t = 0; t < count; ++t) {
      // Only a jump in the labels is this far out.
      weights[t] = std::min(weights[t], sums[t] == 0 ? 1 : scale.clipped(sums[t] / 4) / (sums[t] / 4));
    }
  }
  Matrix covariance(size, size);
  for (Index i = 0; i < size; ++i) {
    std::ranges::transform(errors[i], weights, errors[i].begin(), std::multiplies());
    for (Index j = 0; j <= i; ++j) {
      covariance(i, j) = covariance(j, i) = kernels::dot_product(errors[i].data(), errors[j].data(), count) /
                                            static_cast<double>(std::max<Index>(count * window, 1));
    }
    covariance(i, i) += count > 0 ? least_variance : 1;
  }
  return covariance;
}

/// Regresses the state's change on the earlier state and these bases of the history.
template <class = void>
Motion learn_motion(const Tracks<>& tracks, Indices bases, const Executor& executor) {
  // Errors whose sums grow this much faster than a random walk's are worth a rate.
  constexpr double persistent = 2;
  constexpr Index neighbours = 64;
  const Index size = tracks.size();
  std::ranges::copy(tracks.state_bases(), std::back_inserter(bases));
  const Indices steps = thinned(tracks.known_steps(true), 2 * enough_examples(std::ssize(bases)), neighbours);
  Motion motion{std::vector<Terms>(size), {}, Numbers(size, least_variance)};
  std::vector<Numbers> errors(size);
  Numbers probe;
  Numbers jacobian(size * size);
  const TermSearch<> search(bases, tracks.shape().bases, std::ssize(steps), [&](Index k) -> const Numbers& {
    const Index t = steps[k];
    tracks.probe_at(t, probe, 1);
    Numbers given(size);
    kernels::add_supplied_motion(&tracks.shape(), tracks.state(t - 1), probe.data(), given.data(),
                                 jacobian.data());
    for (Index i = 0; i < size; ++i) {
      require(std::isfinite(given[i]), "your motion function gave a label that is not finite");
      errors[i].push_back(tracks.gap(i, tracks.change(i, t), given[i]));
      motion.squares[i] += std::pow(tracks.change(i, t), 2) / static_cast<double>(steps.size());
    }
    return probe;
  });
  executor.for_each(size, [&](Index i) {
    FittedTerms fitted = search.fit(errors[i], most_terms, Outliers::few);
    motion.terms[i] = std::move(fitted.terms);
    errors[i] = std::move(fitted.errors);
  });
  motion.noise = long_run_covariance(errors);
  for (Index i = 0; i < tracks.shape().labels; ++i) {
    const double squares = kernels::dot_product(errors[i].data(), errors[i].data(), std::ssize(steps));
    if (motion.noise(i, i) > persistent * (least_variance + squares / static_cast<double>(steps.size())) &&
        motion.noise(i, i) > 1e-4 * motion.squares[i]) {
      motion.drifting.push_back(i);
    }
  }
  return motion;
}

/// The mean of the known states, with angles on the circle, and after it their covariance.
template <class = void>
Numbers state_moments(const Tracks<>& tracks) {
  const Index size = tracks.size();
  const Indices steps = tracks.known_steps();
  const double share = 1 / static_cast<double>(std::max<std::size_t>(steps.size(), 1));
  Numbers moments(tracks.shape().moments_size());
  Numbers probe;
  Numbers lifted(2 * size);
  for (const Index t : steps) {
    tracks.probe_at(t, probe);
    kernels::add_multiple(share, &probe[tracks.shape().lifted], 2 * size, lifted.data());
  }
  for (Index i = 0; i < size; ++i) {
    moments[i] =
        tracks.frame().coordinates[i].is_angle ? std::atan2(lifted[2 * i + 1], lifted[2 * i]) : lifted[2 * i];
    moments[size + i * size + i] = steps.empty() ? 1 : 1e-6;
  }
  Numbers gaps(size);
  for (const Index t : steps) {
    for (Index i = 0; i < size; ++i) {
      gaps[i] = tracks.gap(i, tracks.state(t)[i], moments[i]);
    }
    for (Index i = 0; i < size; ++i) {
      kernels::add_multiple(share * gaps[i], gaps.data(), size, &moments[size + i * size]);
    }
  }
  return moments;
}

/// The leading coordinates of states for a lost filter to try, and the variance that covers the space between
/// them.
struct Seeds {
  std::vector<Numbers> places{};
  double variance = 1;
};

/// Each is the training state that lies farthest from the earlier ones (Gonzalez, 1985).
template <class = void>
Seeds spread_seeds(const Tracks<>& tracks) {
  constexpr std::size_t most = 384;
  // In variances: a seed is trusted no further than a tenth of the labels' spread.
  constexpr double closest = 0.01;
  const Index labels = tracks.placed();
  const Indices steps = thinned(tracks.known_steps(), 4000);
  Numbers distances(steps.size(), HUGE_VAL);
  Seeds seeds;
  while (seeds.places.size() < std::min(most, steps.size()) && seeds.variance > closest) {
    const double* seed = tracks.state(steps[std::ranges::max_element(distances) - distances.begin()]);
    seeds.places.emplace_back(seed, seed + labels);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      double square = 0;
      for (Index i = 0; i < labels; ++i) {
        square += std::pow(tracks.gap(i, tracks.state(steps[k])[i], seed[i]), 2);
      }
      distances[k] = std::min(distances[k], square);
    }
    seeds.variance = std::clamp(std::ranges::max(distances), closest, 1.0);
  }
  return seeds;
}

}  // namespace predstate::detail::kalman
