#pragma once

// Seeded logs of a tumbling inertial unit. Its geometry is Eigen's, and shares no code with the library.

#include <Eigen/Geometry>
#include <vector>

#include "predstate/core/dataset.hpp"
#include "predstate/core/random.hpp"
#include "support/matrices.hpp"

/// Observations are a gyroscope, an accelerometer and perhaps a magnetometer, three rows each. Labels are the
/// quaternion (w, x, y, z) from the body to the world, or the world's third axis in the body.
struct Imu {
  bool has_quaternion = false;
  bool has_magnetometer = false;
  /// Otherwise every run begins at an attitude of its own.
  bool shares_start = false;
  /// A step's turn in radians is this times the gyroscope's reading, less `bias`, `delay` steps later.
  Eigen::Matrix3d alignment{{0.001, 0.02, 0}, {-0.021, 0, 0.002}, {0, -0.001, 0.019}};
  Eigen::Vector3d bias{0.1, -0.2, 0.05};
  Index delay = 0;
  /// Deviations: of the turn in radians, and of the references relative to their length.
  double turn_noise = 2e-4;
  double reference_noise = 0.02;
  /// The size of the accelerations, relative to gravity.
  double shaking = 0.2;
  Eigen::Vector3d field{0.5, 0, -0.8};

  [[nodiscard]] ps::Steps run(Index steps, ps::Random& random) const {
    const auto noise = [&] { return Eigen::Vector3d{random.normal(), random.normal(), random.normal()}; };
    const Eigen::Vector3d up{0, 0, 1};
    const Eigen::Matrix3d to_reading = alignment.inverse();
    Eigen::Quaterniond attitude(
        Eigen::AngleAxisd(1, (shares_start ? Eigen::Vector3d{0.5, 0, -0.8} : noise()).normalized()));
    Eigen::Vector3d turn = 0.03 * noise();
    Eigen::Vector3d velocity = noise();
    Matrix readings = Matrix::Zero(9, steps + delay);
    Matrix labels(has_quaternion ? 4 : 3, steps);
    for (Index t = 0; t < steps; ++t) {
      turn = 0.98 * turn + 0.006 * noise();
      attitude *= Eigen::Quaterniond(Eigen::AngleAxisd(t == 0 ? 0 : turn.norm(), turn.normalized()));
      const Eigen::Vector3d acceleration = noise() - 0.2 * velocity;
      velocity += acceleration;
      const Eigen::Quaterniond to_body = attitude.conjugate();
      readings.col(t + delay) << to_reading * (turn + turn_noise * noise()) + bias,
          9.81 * (to_body * (up + shaking * acceleration) + reference_noise * noise()),
          50 * (to_body * field + reference_noise * noise());
      if (has_quaternion) {
        labels.col(t) << attitude.w(), attitude.vec();
      } else {
        labels.col(t).head<3>() = to_body * up;
      }
    }
    readings.leftCols(delay) = readings.col(delay).replicate(1, delay);
    return {readings.topLeftCorner(has_magnetometer ? 9 : 6, steps), labels};
  }

  [[nodiscard]] std::vector<ps::Steps> runs(Index count, Index steps, std::uint64_t seed) const {
    ps::Random random(seed);
    std::vector<ps::Steps> logs;
    while (std::ssize(logs) < count) {
      logs.push_back(run(steps, random));
    }
    return logs;
  }
};

/// The RMS angle between directions or between rotations, in radians.
inline double rms_angle(const Matrix& estimates, const Matrix& truths) {
  const Eigen::ArrayXd cosines = estimates.cwiseProduct(truths).colwise().sum().array().min(1).max(-1);
  return truths.rows() == 4 ? 2 * rms(cosines.abs().acos()) : rms(cosines.acos());
}
