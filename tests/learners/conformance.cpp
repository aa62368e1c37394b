#include "predstate/learners/conformance.hpp"

#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/forest.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/learners/network.hpp"
#include "predstate/learners/softmax.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

const ps::ConformanceOptions counting{.allocations = allocation_count};
const std::vector<std::string> no_failures;

std::string joined(const std::vector<std::string>& failures) {
  std::string text;
  for (const std::string& failure : failures) {
    text += failure + '\n';
  }
  return text;
}

struct IgnoresWeights {
  static ps::Affine fit(ps::Problem problem) {
    problem.training.weights.setOnes();
    return ps::Ridge().fit(problem);
  }
};

/// Centres each batch on its own mean, in a new vector.
struct CentresBatches {
  Index size = 0;

  static CentresBatches fit(const ps::Problem& problem) { return {problem.input_size()}; }
  [[nodiscard]] Index input_size() const { return size; }
  [[nodiscard]] Index output_size() const { return size; }
  static void apply(ps::Input inputs, ps::Output outputs, ps::Scratch& /*scratch*/) {
    const Vector mean = inputs.rowwise().mean();
    outputs = inputs.colwise() - mean;
  }
};

}  // namespace

#ifdef COUNTS_ALLOCATIONS
TEST_CASE("conformance notices a transform that allocates") {
  CHECK_THAT(joined(ps::check_feature_map(CentresBatches{}, counting)), mentions("allocations: "));
}
#endif

TEST_CASE("conformance notices broken promises") {
  CHECK_THAT(joined(ps::check_learner(IgnoresWeights{})), mentions("zero weights: "));
  CHECK_THAT(joined(ps::check_learner(IgnoresWeights{})), mentions("squared error of its mean"));
  CHECK_THAT(joined(ps::check_feature_map(CentresBatches{})), mentions("batching: "));
}

TEST_CASE("ridge regression conforms") {
  CHECK(ps::check_learner(ps::Ridge{}, counting) == no_failures);
  CHECK(ps::check_learner(ps::Mapped{ps::RandomFourier{.count = 50}, ps::Ridge{}}, counting) == no_failures);
}

TEST_CASE("kernel ridge conforms") {
  CHECK(ps::check_learner(ps::KernelRidge{{.centres = 60}}, counting) == no_failures);
  CHECK(ps::check_learner(ps::KernelRidge{{.centres = 400, .bandwidth = 1, .linear = 0}}, counting) ==
        no_failures);
}

TEST_CASE("linear classifiers conform") {
  CHECK(ps::check_learner(ps::Softmax{}, counting) == no_failures);
  CHECK(ps::check_learner(ps::LinearSvm{}, counting) == no_failures);
  CHECK(ps::check_learner(ps::Mapped{ps::RandomFourier{.count = 50}, ps::LinearSvm{}}, counting) ==
        no_failures);
}

TEST_CASE("the network conforms") {
  CHECK(ps::check_learner(ps::Network{{.batch = 64}}, counting) == no_failures);
}

TEST_CASE("trees conform") {
  CHECK(ps::check_learner(ps::Forest{{.trees = 60, .max_depth = 30}}, counting) == no_failures);
  CHECK(ps::check_learner(ps::BoostedTrees{{.rounds = 60}}, counting) == no_failures);
  CHECK(ps::check_learner(ps::BoostedTrees{{.rounds = 40, .shared_trees = false}}, counting) == no_failures);
}
