#include "predstate/learners/conformance.hpp"

#include "predstate/features/bilinear.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/features/moments.hpp"
#include "predstate/features/one_hot.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/features/rbf_centres.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/matrices.hpp"

namespace {

const ps::ConformanceOptions counting{.allocations = allocation_count};
const std::vector<std::string> no_failures;

}  // namespace

TEST_CASE("feature maps conform") {
  CHECK(ps::check_feature_map(ps::Identity{}, counting) == no_failures);
  CHECK(ps::check_feature_map(ps::Moments{}, counting) == no_failures);
  CHECK(ps::check_feature_map(ps::OneHot{}, counting) == no_failures);
  CHECK(ps::check_feature_map(ps::RandomFourier{.count = 50}, counting) == no_failures);
  CHECK(ps::check_feature_map(ps::Bilinear{}, counting) == no_failures);
}

TEST_CASE("centre features conform") {
  CHECK(ps::check_feature_map(ps::RbfCentres{20}) == no_failures);
  CHECK(ps::check_feature_map(ps::RbfCentres{20, {.shape = ps::CentreShape::hard}}) == no_failures);
  CHECK(ps::check_feature_map(ps::RbfCentres{20, {.shape = ps::CentreShape::plain}, ps::Euclidean{}}) ==
        no_failures);
  CHECK(ps::check_feature_map(ps::RbfCentres{20, {}, ps::Cosine{}}) == no_failures);
}
