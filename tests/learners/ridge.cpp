#include "predstate/learners/kernel_ridge.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

/// Gaussian process regression, where a wide prior on a constant stands for the free intercept.
Matrix dense_kernel_ridge(const ps::Examples& examples, const ps::KernelRidgeOptions& options,
                          const Matrix& inputs) {
  const Matrix known = standardised(examples.inputs, examples);
  const auto kernel = [&](const Matrix& others) -> Matrix {
    const Matrix products = Matrix(known.transpose()) * others;
    return (gaussian_kernel(known, others, *options.bandwidth) + options.linear * products).array() + 1e7;
  };
  Matrix system = kernel(known);
  system.diagonal() += *options.penalty * examples.weights.sum() * examples.weights.cwiseInverse();
  const Matrix coefficients = Eigen::LLT<Matrix>(system).solve(Matrix(examples.targets.transpose()));
  return Matrix(coefficients.transpose()) * kernel(standardised(inputs, examples));
}

}  // namespace

TEST_CASE("ridge regression satisfies the normal equations") {
  const ps::Examples examples = unevenly_weighted(taught(5000, 37, 3, 1, waves));
  const double penalty = 0.3;
  const ps::Affine fitted = ps::Ridge{{.penalty = penalty}}.fit({examples});
  const Vector shares = examples.weights / examples.weights.sum();
  const Matrix centred = examples.inputs.colwise() - Vector(examples.inputs * shares);
  const double mean_variance = centred.colwise().squaredNorm().dot(shares) / 37;
  const Matrix errors = (examples.targets - ps::applied(fitted, examples.inputs)) * shares.asDiagonal();
  CHECK(errors.rowwise().sum().norm() < 1e-12);
  CHECK(largest_difference(errors * Matrix(centred.transpose()), penalty * mean_variance * fitted.weights()) <
        1e-8);
}

TEST_CASE("ridge regression from merged statistics equals one fit") {
  const ps::Examples all = unevenly_weighted(taught(300, 5, 2, 1, waves));
  const ps::Problem problem{all, taught(100, 5, 2, 2, waves)};
  ps::Examples first = all;
  ps::Examples second = all;
  first.weights.tail(180).setZero();
  second.weights.head(120).setZero();
  const auto solver = ps::Ridge().solver(problem);
  const ps::Affine merged = solver.solve(solver.statistics(first) + solver.statistics(second),
                                         solver.statistics(problem.validation));
  CHECK(largest_difference(merged.parameters(), ps::Ridge().fit(problem).parameters()) < 1e-10);
}

TEST_CASE("kernel ridge equals the dense formula, from rows and from statistics") {
  const ps::KernelRidgeOptions options{.bandwidth = 0.5, .penalty = 1e-3, .linear = GENERATE(0.0, 2.0)};
  ps::Problem problem{unevenly_weighted(taught(90, 3, 2, 1, waves))};
  problem.training.inputs = 3 * problem.training.inputs.array() + 20;
  const Matrix inputs = 3 * ps::Random(2).normal(3, 30).array() + 20;
  const Matrix expected = dense_kernel_ridge(problem.training, options, inputs);
  const ps::KernelRidge learner(options);
  CHECK(largest_difference(ps::applied(learner.fit(problem), inputs), expected) < 1e-5);
  CHECK(largest_difference(ps::applied(ps::detail::solve_from_rows(learner.solver(problem), problem), inputs),
                           expected) < 1e-5);
}

TEST_CASE("kernel ridge finds its own settings and beats the best number of nearest neighbours") {
  const Index count = GENERATE(150, 5000);
  const ps::Problem problem{taught(count, 1, 1, 1, waves), taught(200, 1, 1, 2, waves)};
  const ps::Examples fresh = taught(500, 1, 1, 3, waves);
  const auto fitted = ps::KernelRidge{{.centres = 150}}.fit(problem);
  const double error = mean_squared_error(ps::applied(fitted, fresh.inputs), fresh);
  for (const Index neighbours : {3, 10, 30}) {
    CHECK(error < mean_squared_error(nearest_neighbours(problem.training, fresh.inputs, neighbours), fresh));
  }
}

TEST_CASE("kernel ridge copes with centres that coincide") {
  ps::Examples examples = taught(2000, 2, 1, 1, waves);
  examples.inputs = (examples.inputs.array() > 0).cast<double>();
  examples.targets = (examples.inputs.row(0) - examples.inputs.row(1)).cwiseAbs();
  const auto fitted = ps::KernelRidge{{.centres = 200, .penalty = 1e-10}}.fit({examples});
  CHECK(largest_difference(ps::applied(fitted, examples.inputs), examples.targets) < 1e-5);
}

TEST_CASE("kernel ridge refuses bad settings") {
  CHECK_THROWS_AS(ps::KernelRidge({.centres = 0}), ps::Error);
  CHECK_THROWS_AS(ps::KernelRidge({.bandwidth = -1}), ps::Error);
}
