#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/learners/softmax.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

constexpr ps::Layout three_classes{.classes = 3, .tag_groups = 1};

/// The weights on the standardised inputs and, last, the intercepts, read off the log probabilities. Like
/// those of an optimum, they add up to zero over the classes.
Matrix read_weights(const ps::Softmax::Predictor& predictor, const ps::Examples& examples) {
  const Index size = examples.inputs.rows();
  const Matrix unit = standardised(Matrix::Identity(size, size + 1), examples);
  Matrix scores = ps::applied(predictor, Matrix::Identity(size, size + 1)).array().log();
  scores.rowwise() -= Eigen::RowVectorXd(scores.colwise().mean());
  Matrix weights = scores;
  weights.leftCols(size) =
      (scores.leftCols(size).colwise() - scores.col(size)) / (unit(0, 0) - unit(0, size));
  weights.col(size) -= weights.leftCols(size) * unit.col(size);
  return weights;
}

/// `inputs` are the examples' standardised ones.
double svm_objective(const Matrix& weights, const Matrix& inputs, const ps::Examples& examples, double cost) {
  const Index size = inputs.rows();
  const Matrix scores = ps::applied(ps::Affine::from_parameters(weights), inputs);
  // The intercept is the weight of a constant input of 1/4.
  double objective = (weights.leftCols(size).squaredNorm() + 16 * weights.col(size).squaredNorm()) / 2;
  const double unit_cost = cost / examples.weights.mean();
  const double* score = scores.data();
  const double* tag = examples.targets.data();
  for (const double weight : examples.weights) {
    double rival = -std::numeric_limits<double>::infinity();
    double own = 0;
    for (const double* end = score + scores.rows(); score != end; ++score, ++tag) {
      rival = std::max(rival, *score - *tag);
      own += *score * *tag;
    }
    objective += unit_cost * weight * (1 + rival - own);
  }
  return objective;
}

}  // namespace

TEST_CASE("softmax regression ends where the gradient is zero") {
  const ps::Examples examples = unevenly_weighted(taught(3000, 5, 3, 1, softmax_tag));
  const double cost = 0.05;
  const auto fitted = ps::Softmax{{.cost = cost, .tolerance = 1e-10}}.fit({examples, {}, three_classes});
  const Vector costs = cost * examples.weights / examples.weights.mean();
  const Matrix pulls = (examples.targets - ps::applied(fitted, examples.inputs)) * costs.asDiagonal();
  const Matrix weights = read_weights(fitted, examples).leftCols(5);
  CHECK(weights.norm() > 3);
  CHECK(pulls.rowwise().sum().norm() < 0.02);
  CHECK(largest_difference(pulls * Matrix(standardised(examples.inputs, examples).transpose()), weights) <
        0.01);
}

TEST_CASE("the SVM finds the widest margin") {
  const ps::Examples examples{Matrix{{-3, -1, 1, 3}}, Matrix{{1, 1, 0, 0}, {0, 0, 1, 1}}, Vector::Ones(4)};
  const ps::LinearSvm svm{{.cost = 100, .tolerance = 1e-6, .max_passes = 1000, .calibrate = false}};
  const Matrix scores =
      ps::applied(svm.fit({examples, {}, {.classes = 2, .tag_groups = 1}}), examples.inputs).array().log();
  CHECK(largest_difference(scores.row(1) - scores.row(0), examples.inputs) < 1e-3);
}

TEST_CASE("no nearby weights improve on the SVM's") {
  const ps::Examples examples = unevenly_weighted(taught(300, 4, 3, 1, softmax_tag));
  const double cost = GENERATE(0.05, 2.0);
  const ps::LinearSvm svm{{.cost = cost, .tolerance = 1e-5, .max_passes = 10'000, .calibrate = false}};
  const Matrix weights = read_weights(svm.fit({examples, {}, three_classes}), examples);
  const Matrix inputs = standardised(examples.inputs, examples);
  double least = svm_objective(weights, inputs, examples, cost);
  const double found = least;
  Matrix best = weights;
  ps::Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const Matrix nearby = best + std::pow(10, random.uniform(-4, -1)) * random.normal(3, 5);
    if (const double objective = svm_objective(nearby, inputs, examples, cost); objective < least) {
      least = objective;
      best = nearby;
    }
  }
  CHECK(found < least * (1 + 2e-5));
}

TEST_CASE("linear classifiers recover the true probabilities") {
  const ps::Problem problem{taught(6000, 6, 3, 1, softmax_tag), taught(2000, 6, 3, 2, softmax_tag),
                            three_classes};
  const Matrix inputs = ps::Random(3).normal(6, 500);
  Matrix truth = (2 * inputs.topRows(3)).array().exp();
  truth.array().rowwise() /= Eigen::RowVectorXd(truth.colwise().sum()).array();
  const auto divergence = [&](const auto& learner) {
    const Matrix found = ps::applied(learner.fit(problem), inputs);
    return (truth.array() * (truth.array() / found.array()).log()).sum() / static_cast<double>(inputs.cols());
  };
  // For maximum likelihood on n examples, 2 n times the divergence is chi-squared with the 14 free weights as
  // its degrees of freedom. This is its 99% point. The SVM's probabilities rest on the validation examples.
  constexpr double chi_squared = 29.1;
  CHECK(divergence(ps::Softmax()) < chi_squared / static_cast<double>(2 * problem.training.size()));
  CHECK(divergence(ps::LinearSvm()) < chi_squared / static_cast<double>(2 * problem.validation.size()));
}

TEST_CASE("linear classifiers leave value rows to ridge regression") {
  const auto both = [](const Vector& input, Eigen::Ref<Vector> target, ps::Random& random) {
    softmax_tag(input, target.head(3), random);
    waves(input, target.tail(2), random);
  };
  const ps::Problem problem{taught(300, 4, 5, 1, both), {}, three_classes};
  const Matrix& inputs = problem.training.inputs;
  const Matrix expected = ps::applied(ps::Ridge().fit(problem), inputs).bottomRows(2);
  CHECK(largest_difference(ps::applied(ps::LinearSvm().fit(problem), inputs).bottomRows(2), expected) <
        1e-10);
  CHECK(largest_difference(ps::applied(ps::Softmax().fit(problem), inputs).bottomRows(2), expected) < 1e-10);
}

TEST_CASE("an SVM on random Fourier features learns a ring better than the nearest neighbour does") {
  const auto ring = [](const Vector& input, Eigen::Ref<Vector> target, ps::Random& /*random*/) {
    target(input.norm() > 1.2 ? 1 : 0) = 1;
  };
  const ps::Problem problem{
      taught(1000, 2, 2, 1, ring), taught(300, 2, 2, 2, ring), {.classes = 2, .tag_groups = 1}};
  const ps::Examples fresh = taught(1000, 2, 2, 3, ring);
  CHECK(error_rate(ps::applied(ps::Mapped{ps::RandomFourier{}, ps::LinearSvm{}}.fit(problem), fresh.inputs),
                   fresh) < error_rate(nearest_neighbours(problem.training, fresh.inputs, 1), fresh));
}

TEST_CASE("linear classifiers refuse bad settings") {
  CHECK_THROWS_AS(ps::LinearSvm({.cost = 0}), ps::Error);
  CHECK_THROWS_AS(ps::Softmax({.tolerance = -1}), ps::Error);
}
