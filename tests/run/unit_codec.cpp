#include "predstate/run/unit_codec.hpp"

#include "predstate/core/model_file.hpp"
#include "predstate/run/label_coder.hpp"
#include "support/catch.hpp"
#include "support/imu.hpp"

namespace {

/// A direction has 3 rows and a quaternion 4. The targets' mean and deviation are arbitrary.
ps::detail::LabelCoder unit_coder(Index rows) {
  const ps::LabelGroup group{rows == 3 ? std::vector<Index>{0, 1, 2} : std::vector<Index>{0, 1, 2, 3},
                             ps::detail::UnitCodec(std::vector<double>(rows == 3 ? 3 : 9, 0.1), 0.5, 0.1)};
  return ps::from_bytes<ps::detail::LabelCoder>(ps::to_bytes(ps::detail::LabelCoder({group})));
}

Matrix random_units(Index rows, Index count) {
  return ps::Random(1).normal(rows, count).colwise().normalized();
}

}  // namespace

TEST_CASE("directions and quaternions come back from their targets, and any outputs give norm 1") {
  const Index rows = GENERATE(3, 4);
  const auto coder = unit_coder(rows);
  const Matrix labels = random_units(rows, 50);
  CHECK(rms_angle(coder.decoded(coder.encode(labels)), labels) < 1e-7);
  CHECK(largest_difference(coder.encode(1.05 * labels), coder.encode(labels)) < 1e-14);

  Matrix outputs = ps::Random(2).normal(coder.size(), 50);
  outputs.col(0).setConstant(-0.2);  // All entries are then 0.
  outputs.col(1) *= 1e200;
  outputs(0, 2) = missing;
  CHECK(largest_difference(coder.decoded(outputs).colwise().norm(), Matrix::Ones(1, 50)) < 1e-14);

  Matrix unusable = labels.leftCols(3);
  unusable(1, 0) = missing;
  unusable.col(1).setZero();
  unusable.col(2) *= 2;
  CHECK(coder.encode(unusable).array().isNaN().all());
}

TEST_CASE("a quaternion's targets are its matrix whatever its sign, and decode to the nearest rotation") {
  const auto coder = unit_coder(4);
  const Matrix labels = random_units(4, 20);
  const Matrix targets = coder.encode(labels);
  CHECK(coder.encode(-labels) == targets);
  Matrix stretched(9, labels.cols());
  for (Index t = 0; t < labels.cols(); ++t) {
    const Eigen::Matrix3d rotation =
        Eigen::Quaterniond(labels(0, t), labels(1, t), labels(2, t), labels(3, t)).toRotationMatrix();
    CHECK(largest_difference(0.5 * targets.col(t).array() + 0.1, rotation.reshaped()) < 1e-14);
    // By the polar decomposition, a positive definite factor does not change the nearest rotation.
    const Eigen::Matrix3d stretch{{1.2, 0.1, 0}, {0.1, 0.6, -0.2}, {0, -0.2, 0.9}};
    stretched.col(t) = (Eigen::Matrix3d(rotation * stretch).reshaped().array() - 0.1) / 0.5;
  }
  CHECK(rms_angle(coder.decoded(stretched), labels) < 1e-7);
}

TEST_CASE("errors are angles in degrees, and a truth takes its estimate's sign") {
  const double radians = 40 * std::numbers::pi / 180;
  const std::array<double, 4> estimate{1, 0, 0, 0};
  std::array direction{2 * std::cos(radians), 0.0, 2 * std::sin(radians)};
  CHECK(ps::detail::align_truth({0, 1, 2}, estimate.data(), direction.data()) == Approx(40));
  std::array quaternion{-std::cos(radians / 2), 0.0, std::sin(radians / 2), 0.0};
  CHECK(ps::detail::align_truth({0, 1, 2, 3}, estimate.data(), quaternion.data()) == Approx(40));
  CHECK(quaternion[0] > 0);
  quaternion[3] = missing;
  CHECK(std::isnan(ps::detail::align_truth({0, 1, 2, 3}, estimate.data(), quaternion.data())));
}
