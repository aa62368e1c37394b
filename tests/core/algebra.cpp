#include "predstate/detail/packing.hpp"
#include "predstate/train/regression.hpp"
#include "support/catch.hpp"
#include "support/simulated.hpp"

TEMPLATE_TEST_CASE("multiply agrees with Eigen on odd shapes", "", float, double) {
  using Dense = ps::MatrixOf<TestType>;
  ps::Random random(1);
  const auto draw = [&](Index rows, Index columns) {
    return Dense(random.normal(rows, columns).cast<TestType>());
  };
  const double tolerance = 2000 * std::numeric_limits<TestType>::epsilon();
  for (const Index rows : {1, 3, 8, 17, 32, 47, 161}) {
    for (const Index depth : {0, 1, 5, 300}) {
      for (const Index columns : {0, 1, 3, 4, 70}) {
        CAPTURE(rows, depth, columns);
        const Index padded = ps::detail::round_up(rows, ps::detail::row_padding<TestType>);
        const Dense left = draw(padded, depth);
        const Dense right = draw(depth, columns);
        const Dense across = right.transpose();
        const Dense before = draw(padded, columns);
        const Matrix product =
            Matrix(left.template cast<double>()).lazyProduct(Matrix(right.template cast<double>()));

        // Rows beyond the result are left alone.
        Dense result = before;
        Matrix expected = before.template cast<double>();
        expected.topRows(rows) = product.topRows(rows);
        ps::detail::multiply(left, right, result.topRows(rows));
        CHECK(largest_difference(result.template cast<double>(), expected) < tolerance);

        expected.topRows(rows) *= 2;
        ps::detail::multiply(left, across.transpose(), result.topRows(rows), ps::detail::Write::add);
        CHECK(largest_difference(result.template cast<double>(), expected) < tolerance);
      }
    }
  }
}

TEST_CASE("an affine map's result for a column does not depend on the other columns") {
  ps::Random random(1);
  const Matrix weights = random.normal(43, 9);
  const Vector bias = random.normal(43, 1);
  const ps::Affine map(weights, bias);
  const Matrix inputs = random.normal(9, 11);
  Matrix together(43, 11);
  Matrix alone(43, 11);
  map.apply(inputs, together);
  for (Index column = 0; column < 11; ++column) {
    map.apply(inputs.col(column), alone.col(column));
  }
  CHECK(together == alone);
  CHECK(largest_difference(together, weights.lazyProduct(inputs).colwise() + bias) < 1e-13);
}

TEST_CASE("regression recovers an exact map and ignores examples without weight") {
  ps::Random random(1);
  const Matrix weights = random.normal(3, 37);
  const Matrix inputs = random.normal(37, 300).array() + 5;
  Matrix targets = weights.lazyProduct(inputs).array() - 2;
  Vector shares = random.normal(300, 1).cwiseAbs();
  targets.leftCols(10).setConstant(1e3);
  shares.head(10).setZero();
  const ps::Affine fitted = ps::regress(inputs, targets, shares, 1e-12);
  CHECK(largest_difference(fitted.weights(), weights) < 1e-8);
  CHECK(largest_difference(fitted.bias(), Vector::Constant(3, -2)) < 1e-6);
}

TEST_CASE("packing gives each step of each lane its own column") {
  const ps::detail::Packing packing(GENERATE(std::vector<Index>{5, 5, 3, 1}, std::vector<Index>{4, 4}));
  Matrix packed = Matrix::Constant(3, packing.columns(), missing);
  const auto steps = [&](Index lane) { return ps::Random(lane).normal(3, packing.length(lane)); };
  for (Index lane = 0; lane < packing.lanes(); ++lane) {
    packing.pack(lane, steps(lane), packed);
  }
  CHECK(packed.allFinite());
  for (Index lane = 0; lane < packing.lanes(); ++lane) {
    Matrix unpacked(3, packing.length(lane));
    packing.unpack(lane, packed, unpacked);
    CHECK(unpacked == steps(lane));
    CHECK(packed.col(packing.column(lane, 0, ps::Direction::backward)) == unpacked.rightCols(1));
  }
}
