#include "predstate/train/regression.hpp"

#include "support/catch.hpp"
#include "support/simulated.hpp"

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
