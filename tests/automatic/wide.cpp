// Many channels, categories, labels or tags.

#include "common.hpp"
#include "support/allocations.hpp"

namespace {

/// The oscillator's sensors are replaced by `mixing` times its labels, plus noise.
Logs seen_through(const Matrix& mixing, double noise, Logs logs, std::uint64_t seed) {
  ps::Random random(seed);
  return changed(std::move(logs), [&](ps::Steps& log) {
    log.observations =
        mixing.lazyProduct(log.labels) + noise * random.normal(mixing.rows(), log.labels.cols());
  });
}

}  // namespace

TEST_CASE("a faint signal that is spread over many channels is found", "[slow]") {
  const Matrix mixing = ps::Random(3).normal(1000, 2);
  const auto logs = dataset_of(seen_through(mixing, 6, simulate_logs(oscillator(), 40, 100, 1), 4));
  const ValueModel model = fit_quickly(logs, Method::linear);
  CHECK(model.parts().encoding.inputs.size() <= 256);
  // Least squares on each step alone, with the true mixing, has this error.
  CHECK(error_of(smoothing(model), seen_through(mixing, 6, test_logs(5), 5)) < 1.25 * 6 / std::sqrt(1000));
}

TEST_CASE("two good channels among many useless ones are found, and stream", "[slow]") {
  Matrix mixing = Matrix::Zero(1000, 2);
  mixing(123, 0) = mixing(877, 1) = 5;
  const ValueModel model = fit_quickly(
      dataset_of(seen_through(mixing, 1, simulate_logs(oscillator(), 40, 100, 1), 4)), Method::linear);
  Logs logs = seen_through(mixing, 1, test_logs(2, 300), 5);
  CHECK(error_of(smoothing(model), logs) < 0.22);

  Matrix& observations = logs[0].observations;
  observations.block(100, 250, 50, 10).setConstant(missing);
  CHECK(error_of(smoothing(model), logs) < 0.3);
  auto stream = ps::from_bytes<ValueModel>(ps::to_bytes(model)).stream();
  Matrix streamed(2, observations.cols());
  const Index before = allocation_count();
  for (Index t = 0; t < observations.cols(); ++t) {
    streamed.col(t) = stream.push(observations.col(t)).values;
  }
  const Index after = allocation_count();
  CHECK(after == before);
  CHECK(largest_difference(streamed, model.filter(observations)) < 1e-12);
}

TEST_CASE("each of a thousand categories has its own effect", "[slow]") {
  ps::Random random(1);
  const Matrix effects = random.normal(1, ps::max_categories);
  const auto draw = [&](ps::Steps& log) {
    log = {Matrix(1, 200), Matrix(1, 200)};
    for (Index t = 0; t < 200; ++t) {
      const Index category = random.below(effects.size());
      log.observations(t) = static_cast<double>(category);
      log.labels(t) = effects(category);
    }
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(Logs(100), draw), {.categorical = {0}}), Method::linear);
  const double error = error_of(smoothing(model), changed(Logs(10), draw));
  CHECK(error < 0.15);
  CHECK(model.summary().error == Approx(error).epsilon(0.25));
}

TEST_CASE("hundreds of labels are smoothed through a small state", "[slow]") {
  const Matrix mixing = ps::Random(3).normal(300, 2);
  const auto spread = [&](ps::Steps& log) { log.labels = Matrix(mixing.lazyProduct(log.labels)); };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 40, 100, 1), spread)), Method::linear);
  CHECK(model.parts().core.forward_size() <= 64);
  const double optimal = rms(mixing.lazyProduct(errors_of(optimal_smoothing, test_logs())));
  CHECK(error_of(smoothing(model), changed(test_logs(), spread)) < 1.2 * optimal);
}

TEST_CASE("more tags than the limit are refused") {
  ps::Dataset<ps::Tags> logs;
  for (Index tag = 0; tag <= ps::max_tags; ++tag) {
    logs.add(Matrix::Zero(1, 1), {std::to_string(tag)});
  }
  CHECK_THROWS_WITH(fit_quickly(logs, Method::automatic), mentions("1001 different tags; the limit is 1000"));
}
