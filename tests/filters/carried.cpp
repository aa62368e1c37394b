#include <functional>

#include "predstate/filters/carried/carried_averages.hpp"
#include "predstate/learners/ridge.hpp"
#include "predstate/smach/smach.hpp"
#include "support/catch.hpp"
#include "support/fitting.hpp"
#include "support/imu.hpp"

namespace {

constexpr Index imu_steps = 600;

using ImuChange = std::function<void(ps::Steps&)>;

ps::Dataset<ps::Values> imu_logs(const Imu& imu, const ImuChange& change = {},
                                 const ps::Schema& schema = {}) {
  ps::Dataset<ps::Values> logs(schema);
  for (ps::Steps& run : imu.runs(6, imu_steps, 1)) {
    if (change) {
      change(run);
    }
    logs.add(run.observations, run.labels);
  }
  return logs;
}

ps::Steps new_imu_run(const Imu& imu) { return imu.runs(1, imu_steps, 2).front(); }

ps::Model<ps::Values> fit_carried(const ps::Dataset<ps::Values>& logs, const ps::FitOptions& options = {}) {
  return fit_quickly(logs, ps::Method::carried, options);
}

/// The steady error of a Kalman filter about two axes, for a random walk that is read with white noise. The
/// smoother's variance is half of that.
double steady_error(const Imu& imu) { return std::sqrt(2 * imu.turn_noise * imu.reference_noise); }

}  // namespace

TEST_CASE("a gyroscope's alignment, bias and delay are recovered") {
  const Imu imu{.has_quaternion = GENERATE(false, true), .shares_start = true, .delay = 1};
  const auto logs = imu_logs(imu);
  const ps::Corpus corpus(logs, {.threads = 1});
  const auto [smoother, structure] = *ps::detail::train_carried(corpus, {}, ps::Direction::forward, 1, {});
  CHECK_THAT(structure, mentions("turned by row 0, row 1, row 2 (delay 1 steps)") &&
                            mentions("average of row 3, row 4, row 5") && mentions("start alike"));

  const ps::detail::Triad& gyroscope = smoother.forward.triads[0];
  Matrix alignment = Matrix::Map(gyroscope.gain, 3, 3);
  Vector turn_at_rest = Vector::Map(gyroscope.offset, 3);
  for (Index row = 0; row < 3; ++row) {
    const ps::detail::Channel& channel = corpus.encoding().inputs.channels[row];
    alignment.col(row) *= channel.gain;
    turn_at_rest += alignment.col(row) * (imu.bias(row) - channel.mean);
  }
  // A regression on every step would leave a sixtieth of the noise, and readings are about 1.5.
  CHECK(largest_difference(alignment, imu.alignment) < imu.turn_noise / 5);
  CHECK(turn_at_rest.norm() < imu.turn_noise / 5);
}

TEST_CASE("carried averages come near the Kalman filter's and smoother's errors") {
  const Imu imu{.shaking = 0};
  const auto model = fit_carried(imu_logs(imu));
  const ps::Steps run = imu.runs(1, 5000, 2).front();
  const auto settled = [&](const Matrix& estimates) {
    return rms_angle(estimates.rightCols(4500), run.labels.rightCols(4500));
  };
  CHECK(settled(model.filter(run.observations)) < 1.3 * steady_error(imu));
  CHECK(settled(model.smooth(run.observations)) < 1.3 * steady_error(imu) / std::sqrt(2));
}

TEST_CASE("a rotation is followed from any start, in either convention, and forecast") {
  const Imu imu{.has_quaternion = true, .has_magnetometer = true};
  const bool is_scalar_last = GENERATE(false, true);
  const ImuChange reorder = [&](ps::Steps& run) {
    if (is_scalar_last) {
      run.labels = ps::detail::stacked(run.labels.bottomRows(3), run.labels.topRows(1));
    }
  };
  const auto model = ps::from_bytes<ps::Model<ps::Values>>(
      ps::to_bytes(fit_carried(imu_logs(imu, reorder), {.forecast = 2})));
  ps::Steps run = new_imu_run(imu);
  reorder(run);
  // Less than one reading's noise, though the accelerations are ten times that.
  CHECK(rms_angle(model.smooth(run.observations), run.labels) < imu.reference_noise / 2);
  const Matrix later = run.labels.rightCols(300);
  CHECK(rms_angle(model.forecast(run.observations, 2).middleCols(298, 300), later) <
        rms_angle(run.labels.middleCols(298, 300), later) / 3);
}

TEST_CASE("without a magnetometer the heading comes from a shared or a given start") {
  const bool is_given = GENERATE(false, true);
  const Imu imu{.has_quaternion = true, .shares_start = !is_given};
  const ps::Steps run = new_imu_run(imu);
  const Matrix start = run.labels.leftCols(is_given ? 1 : 0);
  const auto model = fit_carried(imu_logs(imu), {.known_start = is_given});
  // At most the gyroscope's random walk about three axes.
  CHECK(rms_angle(model.estimate(run.observations, {.starts = start}).values, run.labels) <
        imu.turn_noise * std::sqrt(3 * imu_steps));
}

TEST_CASE("labels that are zeroed at the start keep that heading where the compass points elsewhere") {
  Imu imu{.has_quaternion = true, .has_magnetometer = true, .shares_start = true, .shaking = 0.02};
  const auto model = fit_carried(imu_logs(imu));
  imu.field = {0, 0.5, -0.8};
  const ps::Steps run = new_imu_run(imu);
  CHECK(rms_angle(model.smooth(run.observations), run.labels) < imu.turn_noise * std::sqrt(3 * imu_steps));
}

TEST_CASE("a clock tells carried averages how far a step has turned") {
  const ImuChange drop_steps = [](ps::Steps& run) {
    std::vector<Index> kept;
    for (Index t = 0; t < imu_steps; t += t % 7 == 0 ? 2 : 1) {
      kept.push_back(t);
    }
    const Matrix timed =
        ps::detail::stacked(run.observations, Vector::LinSpaced(imu_steps, 0, 6).transpose());
    run = {timed(Eigen::seqN(0, 7), kept), run.labels(Eigen::seqN(0, 3), kept)};
  };
  ps::Steps run = new_imu_run({});
  drop_steps(run);
  const auto model = fit_carried(imu_logs({}, drop_steps, {.clock = 6}));
  // One dropped step turns by 0.04 radians.
  CHECK(rms_angle(model.smooth(run.observations), run.labels) < 0.02);
}

TEST_CASE("carried averages recover from a gap, and stay finite on any input") {
  const Imu imu{.has_quaternion = true, .has_magnetometer = true};
  const auto logs = imu_logs(imu);
  ps::Steps run = imu.runs(1, 1500, 2).front();
  run.observations.middleCols(300, 100).setConstant(missing);
  CHECK(rms_angle(fit_carried(logs).filter(run.observations).rightCols(300), run.labels.rightCols(300)) <
        2 * imu.reference_noise);

  // The guards would keep these from the filter.
  const auto filter = ps::CarriedAverages({.rounds = 1})
                          .train(ps::Corpus(logs, {.threads = 1}), ps::Direction::forward)
                          .filter;
  ps::Random random(3);
  ps::Scratch scratch;
  Matrix state(filter.state_size(), 1);
  Matrix next = state;
  filter.start(Matrix::Zero(9, 1), state, scratch);
  for (Index t = 0; t < 3000; ++t) {
    const std::array sizes{0.0, 1e300, 30.0, missing, HUGE_VAL, 1.0};
    filter.step(t, state, Matrix(sizes[t / 500] * random.normal(9, 1)), next, scratch);
    state.swap(next);
    REQUIRE(std::isfinite(state.sum()));
  }
}

TEST_CASE("fit chooses carried averages by itself, and leaves other labels to other rungs") {
  const ImuChange add_label = [](ps::Steps& run) {
    run.labels = ps::detail::stacked(run.observations.topRows(1), run.labels);
  };
  const auto model = fit_quickly(imu_logs({}, add_label), ps::Method::automatic);
  ps::Steps run = new_imu_run({});
  add_label(run);
  const Matrix estimates = model.smooth(run.observations);
  CHECK(rms_angle(estimates.bottomRows(3), run.labels.bottomRows(3)) < Imu().reference_noise / 2);
  CHECK(rms(estimates.topRows(1) - run.labels.topRows(1)) < 0.05 * rms(run.labels.topRows(1)));
}

TEST_CASE("carried averages are a filter for either direction of a smoothing machine") {
  const ps::Smach smach{ps::CarriedAverages({.rounds = 3}), ps::Ridge()};
  const auto model = smach.fit(imu_logs({}), {.corpus = {.threads = 1}});
  const ps::Steps run = new_imu_run({});
  // Each filter starts cold at its own end.
  const auto error_within = [&](const Matrix& estimates) {
    return rms_angle(estimates.middleCols(100, 400), run.labels.middleCols(100, 400));
  };
  CHECK(error_within(model.smooth(run.observations)) < error_within(model.filter(run.observations)));
  CHECK(error_within(model.filter(run.observations)) < Imu().reference_noise);
}

TEST_CASE("carried averages refuse logs without a gyroscope, and parts that do not fit") {
  const ImuChange drop_gyroscope = [](ps::Steps& run) { run.observations.topRows(3).setZero(); };
  CHECK_THROWS_WITH(fit_carried(imu_logs({}, drop_gyroscope)), mentions("no inputs turn"));
  CHECK_THROWS_WITH(fit_carried(imu_logs({}, [](ps::Steps& run) { run.labels *= 2; })),
                    mentions("needs labels"));

  ps::detail::CarriedFilter filter{
      .input_rows = 3, .usual_start = std::vector<double>(9), .taps = {0, 0, 0, 0}};
  CHECK_NOTHROW(filter.validate());
  filter.triads[0].rows[2] = 3;
  CHECK_THROWS_WITH(ps::from_bytes<ps::detail::CarriedFilter>(ps::to_bytes(filter)), mentions("do not fit"));
}
