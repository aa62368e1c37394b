#include "predstate/core/model_file.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/forest.hpp"
#include "support/catch.hpp"
#include "support/examples.hpp"

namespace {

/// One tree that sees everything and takes a full step.
ps::BoostedTrees single_tree(Index leaves) {
  return ps::BoostedTrees{{.rounds = 1,
                           .learning_rate = 1,
                           .max_leaves = leaves,
                           .min_leaf = 1,
                           .penalty = 0,
                           .row_fraction = 1}};
}

/// The fitted values of the best single split, by trying them all.
Matrix best_stump(const ps::Examples& examples) {
  Matrix best;
  double least = std::numeric_limits<double>::infinity();
  for (Index input = 0; input < examples.inputs.rows(); ++input) {
    for (const double threshold : examples.inputs.row(input)) {
      Matrix fitted = Matrix::Zero(examples.targets.rows(), examples.size());
      for (const bool side : {false, true}) {
        const Vector members = ((examples.inputs.row(input).array() > threshold) == side).cast<double>();
        const Vector weights = members.cwiseProduct(examples.weights);
        fitted += Vector(examples.targets * weights / std::max(1e-9, weights.sum())) * members.transpose();
      }
      if (const double loss = (fitted - examples.targets).colwise().squaredNorm().dot(examples.weights);
          loss < least) {
        least = loss;
        best = fitted;
      }
    }
  }
  return best;
}

ps::TreeEnsemble ensemble_of(const ps::detail::Tree& tree) {
  return {2, Vector::Ones(1), {tree}, ps::Probabilities(1)};
}

}  // namespace

TEST_CASE("a stump is the best of all splits") {
  const ps::Examples examples = unevenly_weighted(taught(120, 11, GENERATE(1, 3, 6), 1, waves));
  const Matrix expected = best_stump(examples);
  const ps::Forest forest{
      {.trees = 1, .max_depth = 1, .min_leaf = 1, .inputs_per_split = 11, .bootstrap = false}};
  CHECK(largest_difference(ps::applied(single_tree(2).fit({examples}), examples.inputs), expected) < 1e-5);
  CHECK(largest_difference(ps::applied(forest.fit({examples}), examples.inputs), expected) < 1e-5);
}

TEST_CASE("subtracted histograms give the tree that direct ones do") {
  const ps::Examples examples = taught(3000, 10, 3, 1, waves);
  const ps::BoostedTrees boosted{
      {.rounds = 1, .learning_rate = 1, .max_depth = 4, .penalty = 0, .row_fraction = 1, .bins = 256}};
  const ps::Forest forest{
      {.trees = 1, .max_depth = 4, .min_leaf = 20, .inputs_per_split = 10, .bootstrap = false}};
  CHECK(largest_difference(ps::applied(boosted.fit({examples}), examples.inputs),
                           ps::applied(forest.fit({examples}), examples.inputs)) < 1e-4);
}

TEST_CASE("a threshold lies midway between two values, not on the edge of a bin") {
  const double threshold = 0.3217;
  const auto step = [&](const Vector& input, Eigen::Ref<Vector> target, ps::Random& /*random*/) {
    target(0) = input(1) > threshold ? 1 : 0;
  };
  const ps::Examples examples = taught(20'000, 3, 1, 1, step);
  const Eigen::ArrayXd values = examples.inputs.row(1);
  const double middle = ((values > threshold).select(values, 9).minCoeff() +
                         (values > threshold).select(-9, values).maxCoeff()) /
                        2;
  const Matrix beside{{0, 0}, {middle - 1e-6, middle + 1e-6}, {0, 0}};
  CHECK(largest_difference(ps::applied(single_tree(2).fit({examples}), beside), Matrix{{0, 1}}) < 1e-4);
}

TEST_CASE("trees find an input that is rarely set") {
  ps::Examples examples{Matrix::Zero(1, 50'000), Matrix::Zero(1, 50'000), Vector::Ones(50'000)};
  examples.inputs(123) = examples.targets(123) = 1;
  CHECK(largest_difference(ps::applied(single_tree(2).fit({examples}), examples.inputs), examples.targets) <
        1e-4);
}

TEST_CASE("a deep tree reproduces its examples, with more classes than channels") {
  const ps::Examples examples = taught(3000, 12, 12, 1, softmax_tag);
  const ps::Forest forest{{.trees = 1, .max_depth = 200, .bootstrap = false}};
  const auto fitted = forest.fit({examples, {}, {.classes = 12, .tag_groups = 1}});
  CHECK(largest_difference(ps::applied(fitted, examples.inputs), examples.targets) < 1e-6);
}

TEST_CASE("boosted trees come within twice the noise, with shared and with separate trees") {
  const ps::Problem problem{taught(4000, 20, 2, 1, waves), taught(500, 20, 2, 2, waves)};
  const ps::Examples fresh = taught(1000, 20, 2, 3, waves);
  const ps::BoostedTrees learner{{.input_fraction = 0.7, .shared_trees = GENERATE(true, false)}};
  CHECK(mean_squared_error(ps::applied(learner.fit(problem), fresh.inputs), fresh) <
        2 * wave_noise * wave_noise);
}

TEST_CASE("boosting returns the round with the least validation loss") {
  const ps::Problem problem{
      taught(500, 3, 3, 1, softmax_tag), taught(300, 3, 3, 2, softmax_tag), {.classes = 3, .tag_groups = 1}};
  std::vector<double> losses;
  const auto record = [&](const ps::BoostingProgress& progress) {
    losses.push_back(progress.validation_loss);
    return true;
  };
  const auto fitted = ps::BoostedTrees{{.patience = 7, .keep_going = record}}.fit(problem);
  const auto least = std::min_element(losses.begin(), losses.end());
  CHECK(fitted.tree_count() == least - losses.begin() + 1);
  CHECK(std::ssize(losses) == fitted.tree_count() + 7);
  const Matrix logs = ps::applied(fitted, problem.validation.inputs).array().log();
  CHECK(-logs.cwiseProduct(problem.validation.targets).sum() / 300 == Approx(*least).epsilon(1e-5));
}

TEST_CASE("a callback stops boosting") {
  const ps::BoostedTrees learner{
      {.keep_going = [](const ps::BoostingProgress& progress) { return progress.rounds < 3; }}};
  CHECK(learner.fit({taught(200, 2, 1, 1, waves)}).tree_count() == 3);
}

TEST_CASE("boosting on many inputs gives the same bytes on any number of threads") {
  ps::Problem problem{taught(3000, 100, 9, 1, waves), taught(300, 100, 9, 2, waves)};
  const ps::BoostedTrees learner{{.rounds = 5}};
  const std::string alone = ps::to_bytes(learner.fit(problem));
  problem.executor = ps::Executor(3);
  CHECK((ps::to_bytes(learner.fit(problem)) == alone));
  problem.seed = 1;
  CHECK((ps::to_bytes(learner.fit(problem)) != alone));
}

TEST_CASE("an ensemble follows its splits, and refuses those that lead nowhere") {
  const ps::detail::Tree tree{{{1, 0.5, {~0, 1}}, {0, -1, {~1, ~2}}}, {10, 20, 30}};
  CHECK(ps::applied(ensemble_of(tree), Matrix{{0, -1, 0}, {0.5, 1, 1}}) == Matrix{{11, 21, 31}});
  for (const int child : {0, 1, 2, ~3}) {
    ps::detail::Tree broken = tree;
    broken.splits[1].children[0] = child;
    CHECK_THROWS_WITH(ensemble_of(broken), mentions("leads nowhere"));
  }
  CHECK_THROWS_AS(ensemble_of({tree.splits, tree.leaves, /*first_output=*/1}), ps::Error);
  CHECK_THROWS_AS(ensemble_of({{{2, 0}}, tree.leaves}), ps::Error);
}

TEST_CASE("trees refuse bad settings and inputs") {
  ps::Examples examples = taught(50, 2, 1, 1, waves);
  examples.inputs(7) = ps::missing;
  CHECK_THROWS_WITH(ps::Forest().fit({examples}), mentions("NaN"));
  CHECK_THROWS_AS(ps::Forest({.trees = 0}), ps::Error);
  CHECK_THROWS_AS(ps::BoostedTrees({.row_fraction = 0}), ps::Error);
  CHECK_THROWS_AS(ps::BoostedTrees({.bins = 257}), ps::Error);
}
