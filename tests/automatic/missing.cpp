// Patterns of missing labels and readings.

#include "common.hpp"

namespace {

/// Each label is missing in its own way, and never on more than about half of the steps.
Logs with_pattern(Logs logs, std::uint64_t seed) {
  ps::Random random(seed);
  const Index steps = logs.front().labels.cols();
  for (Index label = 0; label < 2; ++label) {
    const Index kind = (static_cast<Index>(seed) * 2 + label) % 6;
    const Index edge = 1 + random.below(steps / 4);
    for (Index run = 0; run < std::ssize(logs); ++run) {
      for (Index t = 0; t < steps; ++t) {
        const std::array is_missing{t < edge,
                                    t >= steps - edge,
                                    (run + label) % 2 == 0,
                                    (t + label) % 2 == 0,
                                    random.uniform() < 0.5,
                                    t / edge % 2 == 1};
        logs[run].labels(label, t) *= is_missing[kind] ? missing : 1;
      }
    }
  }
  return logs;
}

/// One sensor starts late, and another drops out now and then.
Logs with_gaps(const Logs& logs) {
  ps::Random random(7);
  return changed(logs, [&](ps::Steps& log) {
    log.observations.row(0).head(5).setConstant(missing);
    log.observations.row(2).segment(random.below(90), 3).setConstant(missing);
  });
}

}  // namespace

TEST_CASE("under any pattern of missing labels and readings the error stays near that of the clean fit",
          "[slow]") {
  // Not the Kalman rung, which needs whole states and which `fit` leaves out where those are rare.
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::kernel, Method::gated,
              Method::trees, Method::state_space);
  const Logs training = with_gaps(simulate_logs(oscillator(), 32, 100, 1));
  const Logs logs = with_gaps(test_logs());
  const double optimal = error_of(optimal_smoothing, logs);
  const double clean = error_of(smoothing(fit_quickly(dataset_of(training), method)), logs);
  // Three patterns show every kind. The methods that cost most share them out.
  const bool is_cheap = method == Method::linear || method == Method::trees;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    if (is_cheap || seed == static_cast<std::uint64_t>(method) % 3) {
      const ValueModel model = fit_quickly(dataset_of(with_pattern(training, seed)), method);
      CAPTURE(seed);
      // The excess over the optimum grows as the labels get fewer, here by 2. The rest is for the noise of a
      // fit.
      CHECK(error_of(smoothing(model), logs) < optimal + 2 * (clean - optimal) + 0.05 * optimal);
    }
  }
}

TEST_CASE("truth that starts late and ends early still teaches a sequence's ends") {
  const auto trim = [](ps::Steps& log) {
    log.labels.leftCols(20).setConstant(missing);
    log.labels.rightCols(20).setConstant(missing);
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 100, 100, 1), trim)), Method::linear);
  const Logs logs = test_logs(300, 6);
  CHECK(error_of(smoothing(model), logs) / error_of(optimal_smoothing, logs) <
        allowance(Method::linear) + 0.05);
}

TEST_CASE("a label that only one run of many has is learned, and judged") {
  Logs training = simulate_logs(oscillator(), 40, 400, 1);
  const Index only = GENERATE(0, 21);
  for (Index run = 0; run < std::ssize(training); ++run) {
    training[run].labels.row(1) *= run == only ? 1 : missing;
  }
  const ValueModel model = fit_quickly(dataset_of(training), Method::linear);
  const Matrix errors = errors_of(smoothing(model), test_logs());
  const Matrix optimal = errors_of(optimal_smoothing, test_logs());
  CHECK(rms(errors.row(0)) / rms(optimal.row(0)) < allowance(Method::linear));
  // Its own sensor has an error of 0.5.
  CHECK(rms(errors.row(1)) < (rms(optimal.row(1)) + 0.5) / 2);
  const Matrix deviations =
      model.estimate(test_logs(1).front().observations, {.uncertainty = true}).deviation;
  CHECK(rms(deviations.row(1)) == Approx(rms(errors.row(1))).epsilon(0.5));
}

TEST_CASE("with truth only at the last steps, smoothing is filtering") {
  const auto last_only = [](ps::Steps& log) { log.labels.leftCols(9).setConstant(missing); };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 300, 10, 1), last_only)), Method::linear);
  const Matrix readings = test_logs(1).front().observations;
  CHECK(model.smooth(readings) == model.filter(readings));
  CHECK(ps::from_bytes<ValueModel>(ps::to_bytes(model)).smooth(readings) == model.filter(readings));
}

TEST_CASE("a sensor that was away for long stretches in training is used in full when it is there") {
  const auto drop_out = [first = Index{0}](ps::Steps& log) mutable {
    log.observations.row(2).segment(first++ * 7 % 80, 20).setConstant(missing);
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 60, 100, 1), drop_out)), Method::linear);
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) <
        allowance(Method::linear) + 0.05);
}

TEST_CASE("no label is invented between two that are known") {
  // The second label is noise that its sensor reads exactly, so that any interpolation is wrong.
  ps::Random random(1);
  const auto draw = [&](ps::Steps& log) { log.observations = log.labels = random.normal(2, 200); };
  const auto take_turns = [](ps::Steps& log) {
    for (Index t = 0; t < log.labels.cols(); ++t) {
      log.labels(t % 2, t) = missing;
    }
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(changed(Logs(10), draw), take_turns)), Method::linear);
  CHECK(error_of(smoothing(model), changed(Logs(2), draw)) < 1e-6);
}
