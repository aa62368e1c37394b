// Fits a smoother to a noisy random walk, and fails unless it is much better than the sensor.

#include <iostream>
#include <predstate/core/dataset.hpp>
#include <predstate/smach/smach.hpp>

namespace ps = predstate;

int main() {
  ps::Random random(1);
  const auto walk = [&] {
    ps::Matrix path = 0.2 * random.normal(1, 200);
    for (ps::Index t = 1; t < path.cols(); ++t) {
      path(t) += path(t - 1);
    }
    return ps::Steps{path + random.normal(1, path.cols()), path};
  };
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 5; ++i) {
    const auto [sensor, path] = walk();
    logs.add(sensor, path);
  }
  const auto model = ps::Smach{ps::Psim{ps::Ridge(), ps::Identity()}, ps::Ridge()}.fit(logs);

  const auto [sensor, path] = walk();
  const double ratio = (model.smooth(sensor) - path).norm() / (sensor - path).norm();
  std::cout << "The smoother has " << ratio << " times the sensor's error.\n";
  return ratio < 0.5 ? 0 : 1;
}
