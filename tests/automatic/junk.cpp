// Junk among the readings and the labels, and what only looks like it.

#include "common.hpp"

namespace {

Logs training_logs() { return simulate_logs(oscillator(), 20, 100, 1); }

ValueModel linear_model(const Logs& logs, const ps::Schema& schema = {}) {
  return fit_quickly(dataset_of(logs, schema), Method::linear);
}

}  // namespace

TEST_CASE("junk in training is counted, and gives the model of logs that lack those values") {
  const double junk = GENERATE(40.0, -999.0, 1e200);
  const Index length = GENERATE(1, 10);
  CAPTURE(junk, length);
  const auto spoiled = [&](double value) {
    Logs logs = training_logs();
    for (const Index run : {3, 8, 15}) {
      logs[run].observations.row(1).segment(run == 3 ? 0 : 30 + run, length).setConstant(value);
      logs[run + 1].labels.row(0).segment(run == 8 ? 100 - length : 60 + run, length).setConstant(value);
    }
    return logs;
  };
  const ValueModel model = linear_model(spoiled(junk));
  CHECK(model.summary().readings_set_aside == std::vector<Index>{0, 3 * length, 0});
  CHECK(model.summary().labels_set_aside == std::vector<Index>{3 * length, 0});
  CHECK(error_of(smoothing(model), test_logs()) ==
        Approx(error_of(smoothing(linear_model(spoiled(missing))), test_logs())).epsilon(0.02));
}

TEST_CASE("junk at run time gives the estimates of a missing reading") {
  const ValueModel model = linear_model(training_logs());
  CHECK(model.summary().readings_set_aside == std::vector<Index>(3));
  const auto [first, length, junk] = GENERATE(table<Index, Index, double>(
      {{0, 1, -999}, {50, 1, 40}, {50, 10, -999}, {20, 70, 65535}, {99, 1, -40}}));
  CAPTURE(first, length, junk);
  Matrix spoiled = test_logs(1).front().observations;
  Matrix blanked = spoiled;
  spoiled.row(2).segment(first, length).setConstant(junk);
  blanked.row(2).segment(first, length).setConstant(missing);
  CHECK(model.smooth(spoiled) == model.smooth(blanked));
  CHECK(model.filter(spoiled) == model.filter(blanked));
}

TEST_CASE("a step far larger than any in training gets through") {
  // The sensor is the label.
  ps::Random random(1);
  const auto wander = [&](ps::Steps& log) {
    log.labels = 0.01 * random.normal(1, 200);
    log.labels(0) = random.normal();
    std::partial_sum(log.labels.data(), log.labels.data() + 200, log.labels.data());
    log.observations = log.labels;
  };
  const ValueModel model = linear_model(changed(Logs(20), wander));
  const double step = GENERATE(1.0, 1000.0);
  Matrix readings = changed(Logs(1), wander).front().observations;
  readings.rightCols(100).array() += step;
  CHECK(largest_difference(model.smooth(readings), readings) < 1e-4 * step);
  // A filter cannot know at once that it is no junk.
  const Index doubted = step == 1 ? 2 : 12;
  CHECK(largest_difference(model.filter(readings).rightCols(100 - doubted),
                           readings.rightCols(100 - doubted)) < 1e-4 * step);
}

TEST_CASE("rare spikes that move the label are readings, not junk") {
  ps::Random random(1);
  const auto knocked = [&](ps::Steps& log) {
    log = {0.01 * random.normal(1, 300), Matrix(1, 300)};
    log.observations(20 + random.below(250)) = random.uniform(2, 4);
    double speed = 0;
    for (Index t = 0; t < 300; ++t) {
      log.labels(t) = speed = 0.9 * speed + log.observations(t);
    }
  };
  const ValueModel model = linear_model(changed(Logs(12), knocked));
  CHECK(model.summary().readings_set_aside == std::vector<Index>{0});
  CHECK(model.summary().labels_set_aside == std::vector<Index>{0});
  // Without its spike a run would have an error of 0.4.
  CHECK(error_of(filtering(model), changed(Logs(5), knocked)) < 0.04);
}

TEST_CASE("corrupt lines, short glitches of the truth and a code inside the range are junk too") {
  ps::Random random(1);
  // Steady runs, against which a glitch of a few deviations stands out.
  const auto drift = [&](ps::Steps& log) {
    log.labels = 0.02 * random.normal(1, 200);
    log.labels(0) = random.uniform(-3, 3);
    std::partial_sum(log.labels.data(), log.labels.data() + 200, log.labels.data());
    log.observations = log.labels + 0.02 * random.normal(1, 200);
  };
  Logs logs = changed(Logs(24), drift);
  for (Index run = 0; run < 8; ++run) {
    const Index t = 20 + random.below(150);
    logs[run].observations(t) = random.uniform(20, 100) * (run % 2 == 0 ? 1 : -1);
    logs[run].labels(t) = random.uniform(20, 100) * (run % 4 < 2 ? 1 : -1);
    logs[8 + run].labels.middleCols(t, 5).array() += 2;
    logs[16 + run].labels.middleCols(t, 8).setZero();
  }
  const ps::Summary summary = linear_model(logs).summary();
  CHECK(summary.readings_set_aside == std::vector<Index>{8});
  CHECK(summary.labels_set_aside == std::vector<Index>{Index{8} * (1 + 5 + 8)});
}

TEST_CASE("a label that is switched off, or spikes with its sensor, is no junk") {
  ps::Random random(1);
  const bool spikes = GENERATE(false, true);
  const auto draw = [&](ps::Steps& log) {
    log.labels = 12 + 0.1 * random.normal(1, 200).array();
    if (spikes) {
      log.labels(20 + random.below(150)) += random.uniform(5, 30);
    } else {
      log.labels.middleCols(random.below(150), 30).setZero();
    }
    log.observations = 0.5 * log.labels + 0.02 * random.normal(1, 200);
  };
  const ValueModel model = linear_model(changed(Logs(10), draw));
  CHECK(model.summary().labels_set_aside == std::vector<Index>{0});
  // Twice the error of the sensor alone. Missing the events would give 0.35 or more.
  CHECK(error_of(filtering(model), changed(Logs(5), draw)) < 0.08);
}

TEST_CASE("a row that counts steps is left out, unless it is called a sensor") {
  const auto stamped = [](Logs logs, double first) {
    return changed(std::move(logs), [&](ps::Steps& log) {
      const Matrix stamps = Vector::LinSpaced(100, first, first + 99).transpose();
      log.observations = ps::detail::stacked(log.observations, stamps);
      first += 100;
    });
  };
  const Matrix plain = test_logs(1).front().observations;
  const Matrix later = stamped(test_logs(1), 1e6).front().observations;
  CHECK(linear_model(stamped(training_logs(), 0)).smooth(later) ==
        linear_model(training_logs()).smooth(plain));
  CHECK(linear_model(stamped(training_logs(), 0), {.sensors = {3}}).parts().encoding.inputs.size() == 4);
}
