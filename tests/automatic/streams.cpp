#include "common.hpp"
#include "support/allocations.hpp"
#include "support/imu.hpp"

namespace {

using LiveStream = ps::Stream;

Matrix streamed(LiveStream& stream, const Matrix& observations) {
  std::vector<Matrix> parts;
  parts.reserve(observations.cols() + 1);
  for (Index t = 0; t < observations.cols(); ++t) {
    parts.push_back(all_of(stream.push(observations.col(t))));
  }
  return ps::detail::side_by_side(parts);
}

Index allocations_in_steps(LiveStream& stream, const Matrix& observations) {
  const Index before = allocation_count();
  for (Index t = 0; t < observations.cols(); ++t) {
    stream.push(observations.col(t));
  }
  stream.reset();
  return allocation_count() - before;
}

void check_streams(const ps::AnyModel& model, const Matrix& observations) {
  const ps::Query causal{.pass = ps::Pass::causal, .uncertainty = true};
  const Matrix filtered = all_of(model.estimate(observations, causal));
  const Index half = observations.cols() / 2;

  Matrix other_future = observations;
  other_future.rightCols(observations.cols() - half).setConstant(3);
  CHECK(all_of(model.estimate(other_future, causal)).leftCols(half) == filtered.leftCols(half));

  for (const Index lag : {0, 3}) {
    CAPTURE(lag);
    LiveStream stream = model.stream({.lag = lag, .uncertainty = true});
    LiveStream fresh_copy = stream;
    CHECK(allocations_in_steps(stream, observations) == 0);
    CHECK(allocations_in_steps(fresh_copy, observations) == 0);

    const Matrix whole = streamed(stream, observations);
    CHECK(whole.cols() == observations.cols() - lag);
    CHECK(stream.finish().steps() == lag);
    if (lag == 0) {
      CHECK(largest_difference(whole, filtered) < 1e-12);
    }

    // After a reset it begins anew, and a copy goes on by itself.
    CHECK(streamed(stream, observations.leftCols(half)) == whole.leftCols(half - lag));
    LiveStream copy = stream;
    streamed(stream, other_future);
    CHECK(streamed(copy, observations.rightCols(observations.cols() - half)) ==
          whole.rightCols(observations.cols() - half));
  }

  // A lagged estimate is the smoothed one, had the sequence ended there.
  const Matrix complete = observations.array().isNaN().select(0.5, observations);
  LiveStream lagged = model.stream({.lag = 4, .uncertainty = true});
  CHECK(largest_difference(streamed(lagged, complete).rightCols(1),
                           all_of(model.estimate(complete, {.uncertainty = true})).col(complete.cols() - 5)) <
        1e-12);
}

}  // namespace

#ifdef COUNTS_ALLOCATIONS
TEST_CASE("Eigen's allocations are counted") {
  const Index before = allocation_count();
  const Matrix noise = ps::Random(1).normal(50, 50);
  const Index after = allocation_count();
  CHECK(noise.allFinite());
  CHECK(after == before + 1);
}
#endif

TEST_CASE("a stream of values equals the filter, copies, resets and never allocates") {
  FOR_EVERY_METHOD(method);
  check_streams(fit_quickly(dataset_of(few_logs()), method, {.forecast = 2}), gappy_observations(40));
}

TEST_CASE("a stream of tags equals the filter, copies, resets and never allocates") {
  FOR_METHODS(method, Method::automatic, Method::linear, Method::trees, Method::bands, Method::cfst);
  const auto logs = tagged_dataset(switching_logs({0.3, 0.3, 0.4}, 0.7, 3, 100, 1), {"a", "b", "c"});
  check_streams(fit_quickly(logs, method, {.forecast = 1, .class_weights = {{"b", 2}}}),
                gappy_observations(40).topRows(1));
}

TEST_CASE("a stream of quaternions equals the filter, copies, resets and never allocates") {
  const Logs logs = Imu{.has_quaternion = true, .shares_start = true}.runs(4, 300, 1);
  check_streams(fit_quickly(dataset_of(logs), Method::carried, {.forecast = 2}),
                logs[0].observations.leftCols(60));
}

TEST_CASE("a stream outlives its model and runs in constant memory without drift", "[slow]") {
  LiveStream stream = fit_quickly(dataset_of(few_logs()), Method::linear).stream({.uncertainty = true});
  const Matrix observations = gappy_observations(1000);
  streamed(stream, observations);
  const Matrix early = streamed(stream, observations).topRows(2);
  const Index before = allocation_count();
  for (Index t = 0; t < 2'000'000; ++t) {
    stream.push(observations.col(t % 1000));
  }
  const Index after = allocation_count();
  CHECK(after == before);
  CHECK(largest_difference(streamed(stream, observations).topRows(2), early) < 1e-5);
}

TEST_CASE("a stream refuses an impossible lag") {
  const ValueModel model = fit_quickly(dataset_of(few_logs()), Method::linear);
  CHECK_THROWS_WITH(model.stream({.lag = -1}), mentions("the lag is -1"));
  CHECK_THROWS_WITH(model.stream({.lag = ps::max_lag + 1}), mentions("from 0 to 100000"));
}
