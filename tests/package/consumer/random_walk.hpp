#pragma once

#include <iostream>
#include <predstate/core/dataset.hpp>
#include <predstate/core/random.hpp>

namespace ps = predstate;

inline constexpr double sensor_noise = 1;

/// A random walk and a noisy sensor of it, which misses every tenth reading.
inline ps::Steps random_walk(std::uint64_t seed) {
  ps::Random random(seed);
  ps::Steps walk{ps::Matrix(1, 200), ps::Matrix(1, 200)};
  double position = 0;
  for (ps::Index t = 0; t < walk.labels.cols(); ++t) {
    walk.labels(t) = position += 0.2 * random.normal();
    walk.observations(t) = t % 10 == 5 ? ps::missing : position + sensor_noise * random.normal();
  }
  return walk;
}

inline ps::Dataset<ps::Values> random_walks() {
  ps::Dataset<ps::Values> logs;
  for (int seed = 1; seed <= 5; ++seed) {
    const auto [sensor, path] = random_walk(seed);
    logs.add(sensor, path);
  }
  return logs;
}

/// An exit status: 0 if the model beats the Kalman filter, which has 0.44 of the sensor's error on these
/// walks. The best smoother has 0.32.
int judge(const auto& model) {
  const auto [sensor, path] = random_walk(6);
  const double ratio = (model.smooth(sensor) - path).norm() / std::sqrt(path.cols()) / sensor_noise;
  std::cout << "The smoother has " << ratio << " times the sensor's error.\n";
  return ratio < 0.44 ? 0 : 1;
}
