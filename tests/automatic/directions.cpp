// Directions and quaternions as labels, whichever rung estimates them.

#include "common.hpp"
#include "predstate/train/corpus.hpp"
#include "support/imu.hpp"

namespace {

/// Each label row has a noisy sensor; for a quaternion, each product of two rows has.
Logs seen_directly(Index rows, std::uint64_t seed, Index runs = 4) {
  ps::Random random(seed);
  return changed(Imu{.has_quaternion = rows == 4}.runs(runs, 300, seed), [&](ps::Steps& log) {
    log.observations = 0.02 * random.normal(rows == 3 ? 3 : 10, log.labels.cols());
    for (Index i = 0, sensor = 0; i < rows; ++i) {
      for (Index j = 0; j <= (rows == 3 ? 0 : i); ++j) {
        log.observations.row(sensor++) +=
            rows == 3 ? Matrix(log.labels.row(i)) : Matrix(log.labels.row(i).cwiseProduct(log.labels.row(j)));
      }
    }
  });
}

ps::Schema found_in(const Logs& logs, const ps::Schema& schema = {}) {
  const auto dataset = dataset_of(logs, schema);
  return ps::Corpus(dataset, {.threads = 1}).encoding().schema;
}

}  // namespace

TEST_CASE("labels of norm 1 are recognised among others, and the rest must be declared") {
  using Rows = std::vector<std::vector<Index>>;
  Logs logs = seen_directly(3, 1);
  const Logs quaternions = seen_directly(4, 2);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    using ps::detail::stacked;
    logs[i].labels = stacked(stacked(logs[i].observations.topRows(1), logs[i].labels), quaternions[i].labels);
  }
  CHECK(found_in(logs).directions == Rows{{1, 2, 3}});
  CHECK(found_in(logs).quaternions == Rows{{4, 5, 6, 7}});

  logs = changed(logs, [](ps::Steps& log) { log.labels *= 9.81; });
  CHECK(found_in(logs).directions.empty());
  CHECK(found_in(logs, {.directions = {{3, 1, 2}}}).directions == Rows{{3, 1, 2}});
  CHECK_THROWS_WITH(found_in(logs, {.directions = {{1, 2}}}), mentions("has 3 rows"));
  CHECK_THROWS_WITH(found_in(logs, {.angles = {4}, .quaternions = {{4, 5, 6, 7}}}), mentions("twice"));

  // Indicators of three classes have norm 1 too.
  CHECK(found_in(changed(logs, [](ps::Steps& log) {
          log.labels = Matrix::Identity(3, 3).replicate(1, log.labels.cols() / 3);
        })).directions.empty());
}

TEST_CASE("estimates have norm 1, each component its interval, and the summary their angle") {
  const Index rows = GENERATE(3, 4);
  const ValueModel model = fit_quickly(dataset_of(seen_directly(rows, 1, 32)), Method::linear);
  const ps::Steps log = seen_directly(rows, 2).front();
  const ps::Estimates estimates = model.estimate(log.observations, {.uncertainty = true});
  CHECK(largest_difference(estimates.values.colwise().norm(), Matrix::Ones(1, 300)) < 1e-14);
  const double angle = rms_angle(estimates.values, log.labels);
  // One step's readings alone leave about the noise in each of two or three axes, doubled for a quaternion.
  CHECK(angle < (rows == 3 ? std::sqrt(2) : 2 * std::sqrt(3)) * 0.02 * 1.1);
  CHECK(model.summary().angle_errors.at(0) == Approx(angle * 180 / std::numbers::pi).epsilon(0.3));

  // The signs are steady, so one sign aligns all the truths.
  const Matrix truths = log.labels * (log.labels.col(0).dot(estimates.values.col(0)) < 0 ? -1 : 1);
  const Matrix inside =
      (estimates.low.array() <= truths.array() && truths.array() <= estimates.high.array()).cast<double>();
  CHECK(inside.mean() == Approx(0.9).margin(0.08));
}

TEST_CASE("the signs of training quaternions do not change the estimates") {
  ps::Random random(3);
  const Logs logs = seen_directly(4, 1);
  const Logs flipped = changed(logs, [&](ps::Steps& log) {
    for (Index t = 0; t < log.labels.cols(); ++t) {
      log.labels.col(t) *= random.uniform() < 0.5 ? -1 : 1;
    }
  });
  CHECK(fit_quickly(dataset_of(flipped), Method::linear).smooth(logs[0].observations) ==
        fit_quickly(dataset_of(logs), Method::linear).smooth(logs[0].observations));
}
