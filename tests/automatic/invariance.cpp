// What results must not depend on.

#include <thread>

#include "common.hpp"

TEST_CASE("estimates do not depend on batching, chunks, threads or a save and load", "[threads]") {
  FOR_EVERY_METHOD(method);
  const ValueModel model = fit_quickly(dataset_of(few_logs()), method, {.forecast = 1});
  std::vector<Matrix> sequences{Matrix(3, 0)};
  for (const Index length : {40, 17, 1100, 40, 25, 13, 33}) {
    sequences.push_back(gappy_observations(length));
  }
  sequences.emplace_back(sequences[1].leftCols(1));
  const ValueModel loaded = ps::from_bytes<ValueModel>(ps::to_bytes(model));
  CHECK(ps::to_bytes(loaded) == ps::to_bytes(model));

  for (const ps::Pass pass : {ps::Pass::smoothed, ps::Pass::causal}) {
    const auto query = [&](int threads) {
      return ps::Query{.pass = pass, .uncertainty = true, .threads = threads};
    };
    const std::vector<ps::Estimates> together = loaded.estimate(sequences, query(3));
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      CHECK(largest_difference(all_of(together[i]), all_of(model.estimate(sequences[i], query(1)))) < 1e-12);
    }
    CHECK(all_of(model.estimate(sequences[3], query(4))) == all_of(model.estimate(sequences[3], query(1))));
  }

  // Eight threads share the model.
  std::vector<Matrix> results(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Matrix& result : results) {
      threads.emplace_back([&] { result = model.smooth(sequences[1]) + model.filter(sequences[1]); });
    }
  }
  for (const Matrix& result : results) {
    CHECK(result == model.smooth(sequences[1]) + model.filter(sequences[1]));
  }
}

TEST_CASE("a long sequence in chunks gives the result of one pass", "[slow]") {
  FOR_EVERY_METHOD(method);
  const ValueModel model = fit_quickly(dataset_of(few_logs()), method);
  Matrix observations = gappy_observations(2 * 16'384 + 1);
  observations.middleCols(16'380, 10).setConstant(missing);

  // A stream whose lag is the whole sequence smooths it in one pass, but fills gaps only from the past.
  const Matrix whole = test_logs(1, observations.cols()).front().observations;
  auto waiting = model.stream({.lag = whole.cols(), .uncertainty = true});
  auto live = model.stream({.uncertainty = true});
  std::vector<Matrix> filtered;
  for (Index t = 0; t < whole.cols(); ++t) {
    waiting.push(whole.col(t));
    filtered.push_back(all_of(live.push(observations.col(t))));
  }
  CHECK(largest_difference(all_of(waiting.finish()), all_of(model.estimate(whole, {.uncertainty = true}))) <
        1e-12);
  CHECK(largest_difference(
            ps::detail::side_by_side(filtered),
            all_of(model.estimate(observations, {.pass = ps::Pass::causal, .uncertainty = true}))) < 1e-12);
}

TEST_CASE("estimates do not depend on units or offsets", "[slow]") {
  FOR_EVERY_METHOD(method);
  // The last sensor and the labels are positions near 5,400,000 m with noise of 1 cm.
  const Vector gains{{1e-6, 1e6, 0.02}};
  const Vector offsets{{0, -3e6, 5.4e6}};
  const auto convert = [&](ps::Steps& log) {
    log.observations = (gains.asDiagonal() * log.observations).colwise() + offsets;
    log.labels = 0.02 * log.labels.array() + 5.4e6;
  };
  const Logs training = simulate_logs(oscillator(), 40, 100, 1);
  const Matrix plain = errors_of(smoothing(fit_quickly(dataset_of(training), method)), test_logs());
  const Matrix converted = errors_of(smoothing(fit_quickly(dataset_of(changed(training, convert)), method)),
                                     changed(test_logs(), convert)) /
                           0.02;
  // Gradient descent and the choice of splits amplify rounding.
  CHECK(rms(converted) == Approx(rms(plain)).epsilon(0.05));
  if (method == Method::linear || method == Method::bilinear) {
    CHECK(largest_difference(converted, plain) < 1e-4);
  }
}

namespace {

template <ps::LabelPolicy Policy>
void check_same_bytes(const ps::Source<Policy>& logs, Method method, Index cache_bytes = 0) {
  const std::string bytes = ps::to_bytes(fit_quickly(logs, method, {.threads = 1, .seed = 5}));
  CHECK((ps::to_bytes(fit_quickly(logs, method, {.threads = 4, .seed = 5, .cache_bytes = cache_bytes})) ==
         bytes));
}

}  // namespace

TEST_CASE("the bytes of a model of values depend on neither the threads nor the cache", "[slow]") {
  FOR_EVERY_METHOD(method);
  Logs logs = simulate_logs(oscillator(), 2, 2100, 1);
  logs[0].observations = gappy_observations(2100);
  logs[1].observations(0, 1000) = 1e3;
  check_same_bytes(dataset_of(logs), method);
}

TEST_CASE("the bytes of a model of tags depend on neither the threads nor the cache", "[slow]") {
  FOR_METHODS(method, Method::automatic, Method::kernel, Method::cfst);
  check_same_bytes(tagged_dataset(switching_logs({0.5, 0.5}, 1, 45, 100, 1), {"a", "b"}), method);
}

TEST_CASE("a fit on four threads gives the model of one", "[threads]") {
  check_same_bytes(dataset_of(simulate_logs(oscillator(), 45, 100, 1)), Method::linear);
  check_same_bytes(dataset_of(simulate_logs(oscillator(), 4, 100, 1)), Method::automatic, 1 << 20);
}

TEST_CASE("another seed gives another model") {
  const auto logs = dataset_of(simulate_logs(oscillator(), 40, 10, 1));
  CHECK(fit_quickly(logs, Method::linear, {.seed = 1}).summary().error !=
        fit_quickly(logs, Method::linear, {.seed = 2}).summary().error);
}
