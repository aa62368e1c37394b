#include "predstate/run/affine.hpp"

#include "support/catch.hpp"
#include "support/simulated.hpp"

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
