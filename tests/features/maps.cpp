#include "predstate/features/bilinear.hpp"
#include "predstate/features/moments.hpp"
#include "predstate/features/one_hot.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/mapped.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

ps::Problem unlabelled(const Matrix& inputs) {
  return {{inputs, Matrix(0, inputs.cols()), Vector::Ones(inputs.cols())}};
}

}  // namespace

TEST_CASE("moments are the inputs and each product once") {
  const Matrix input{{2}, {3}, {5}};
  const Matrix expected{{2}, {3}, {5}, {4}, {6}, {9}, {10}, {15}, {25}};
  CHECK(ps::applied(ps::Moments::fit(unlabelled(input)), input) == expected);
  CHECK_THROWS_WITH(ps::Moments::fit(unlabelled(Matrix::Ones(200, 1))), mentions("too many"));
}

TEST_CASE("one-hot coding marks the nearest level") {
  const auto features = ps::OneHot{}.fit(unlabelled(Matrix{{7, 1, 3, 1}, {0, 0, 1, 1}}));
  const Matrix expected{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, 0}, {1, 0, 1}};
  CHECK(ps::applied(features, Matrix{{-9, 4.9, 5.1}, {1, 0.4, 80}}) == expected);
}

TEST_CASE("one-hot coding cuts many values at quantiles") {
  const Matrix inputs = Vector::LinSpaced(400, 0, 1).transpose();
  const Vector counts = ps::applied(ps::OneHot{4}.fit(unlabelled(inputs)), inputs).rowwise().sum();
  REQUIRE(counts.size() == 4);
  CHECK(largest_difference(counts, Vector::Constant(4, 100)) <= 1);
}

TEST_CASE("random Fourier features approximate the Gaussian kernel") {
  const ps::Problem problem = unlabelled(4 * ps::Random(1).normal(3, 20).array() + 10);
  const Matrix& inputs = problem.training.inputs;
  const ps::RandomFourier map{.count = 20'000, .bandwidth = 0.8, .keep_inputs = false};
  const Matrix features = ps::applied(map.fit(problem), inputs);
  const Matrix scaled = standardised(inputs, problem.training);
  // Each entry is a mean of `count` terms whose variance is at most 1.
  const double standard_error = 1 / std::sqrt(map.count);
  CHECK(largest_difference(Matrix(features.transpose()) * features, gaussian_kernel(scaled, scaled, 0.8)) <
        4 * standard_error);
}

TEST_CASE("bilinear features span every product of state and observation") {
  const auto product = [](const Vector& input, Eigen::Ref<Vector> target, ps::Random& /*random*/) {
    target(0) = input(0) * input(4) - 2 * input(1) * input(2) + input(3) + 1;
  };
  const ps::Problem problem{taught(200, 5, 1, 1, product), {}, {.state_rows = 2}};
  const ps::Examples fresh = taught(50, 5, 1, 2, product);
  const auto predictor = ps::Mapped{ps::Bilinear{}, ps::Ridge{{.penalty = 1e-12}}}.fit(problem);
  CHECK(largest_difference(ps::applied(predictor, fresh.inputs), fresh.targets) < 1e-8);
  CHECK(ps::Bilinear{}.fit(problem).output_size() == 5 + 2 * 3);
  CHECK(ps::Bilinear{.max_products = 4}.fit(problem).output_size() <= 5 + 4);
}
