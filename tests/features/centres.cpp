#include "predstate/features/rbf_centres.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

/// A user's own distance.
struct Chebyshev {
  float operator()(ps::Point a, ps::Point b) const { return (a - b).cwiseAbs().maxCoeff(); }
};

/// The features of (2, 1) for centres at (1, 0) and (-1, 0), with tau = 2.
template <ps::Distance D>
Vector features_at(ps::CentreShape shape) {
  const ps::CentreFeatures<D> map(ps::detail::Centres<D>(Matrix{{1, -1}, {0, 0}}), shape, 2);
  return ps::applied(map, Matrix{{2}, {1}});
}

bool has_distances(const Vector& features, double first, double second) {
  return features.isApprox(Vector{{std::exp(-first / 2), std::exp(-second / 2)}}, 1e-5);
}

}  // namespace

TEST_CASE("centre features follow their distance and shape") {
  constexpr auto plain = ps::CentreShape::plain;
  CHECK(has_distances(features_at<ps::Euclidean>(plain), 2, 10));
  CHECK(has_distances(features_at<ps::Manhattan>(plain), 2, 4));
  CHECK(has_distances(features_at<ps::Cosine>(plain), 1 - 2 / std::sqrt(5), 1 + 2 / std::sqrt(5)));
  CHECK(has_distances(features_at<Chebyshev>(plain), 1, 3));
  const Vector normalised = features_at<ps::Euclidean>(ps::CentreShape::normalised);
  CHECK(has_distances(normalised * (std::exp(-1) + std::exp(-5)), 2, 10));
  CHECK(features_at<ps::Euclidean>(ps::CentreShape::hard) == Vector{{1, 0}});
}

TEST_CASE("k-means finds separate clusters far from the origin") {
  Matrix points = 0.01 * ps::Random(1).normal(2, 300).array() + 5.4e6;
  for (Index i = 0; i < points.cols(); ++i) {
    points(0, i) += static_cast<double>(i % 3);
  }
  Vector found = ps::detail::k_means(points, 3, ps::Random(2)).row(0).array() - 5.4e6;
  std::sort(found.begin(), found.end());
  CHECK((found - Vector{{0, 1, 2}}).norm() < 0.01);
}

TEST_CASE("k-means gives no more centres than there are different points") {
  CHECK(ps::detail::k_means(Matrix{{1, 2, 1, 2, 1}}, 4, ps::Random(1)).cols() == 2);
}

TEST_CASE("tags share the centres equally, and a rare one leaves its share to the others") {
  Matrix tags = Matrix::Zero(3, 201);
  tags.row(0).head(160).setOnes();
  tags.row(1).segment(160, 40).setOnes();
  tags(2, 200) = 1;
  ps::Problem problem{{ps::Random(1).normal(1, 201), tags, Vector::Ones(201)}, {}, {0, 3, 1}};
  problem.training.inputs += 100 * (problem.training.targets.row(1) - problem.training.targets.row(2));
  const Eigen::ArrayXXd centres = ps::RbfCentres{21}.fit(problem).centres().points();
  CHECK(centres.size() == 21);
  CHECK((centres > 50).count() == 10);
  CHECK((centres < -50).count() == 1);
}
