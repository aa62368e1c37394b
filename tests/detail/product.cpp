#include "predstate/detail/product.hpp"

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

        // Without padding, where the address sanitizer would see a read past the last row.
        const Dense tight_left = left.topRows(rows);
        Dense tight(rows, columns);
        ps::detail::multiply(tight_left, right, tight);
        ps::detail::multiply(tight_left, right, tight, ps::detail::Write::add);
        CHECK(largest_difference(tight.template cast<double>(), expected.topRows(rows)) < tolerance);
      }
    }
  }
}
