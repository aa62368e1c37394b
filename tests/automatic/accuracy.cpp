// One model of a linear system for each method, against the Kalman filter and smoother.

#include "common.hpp"

namespace {

Matrix with_lag(const ValueModel& model, Index lag, const Matrix& observations) {
  auto stream = model.stream({.lag = lag});
  std::vector<Matrix> parts;
  parts.reserve(observations.cols() + 1);
  for (Index t = 0; t < observations.cols(); ++t) {
    parts.push_back(stream.push(observations.col(t)).values);
  }
  parts.push_back(stream.finish().values);
  return ps::detail::side_by_side(parts);
}

}  // namespace

TEST_CASE("a model of a linear system is nearly optimal, and robust at run time", "[slow]") {
  FOR_EACH_METHOD(method);
  const ValueModel& model = oscillator_model(method);
  const Logs logs = test_logs();
  const double error = error_of(smoothing(model), logs);
  const auto excess = [&](const Logs& on, Index first = 0, Index count = -1) {
    return error_of(smoothing(model), on, first, count) / error_of(optimal_smoothing, on, first, count);
  };

  SECTION("smoothing, and the error that the summary promises") {
    CHECK(excess(logs) < allowance(method));
    CHECK(model.summary().error == Approx(error).epsilon(0.15));
    CHECK(model.summary().causal_error == Approx(error_of(filtering(model), logs)).epsilon(0.15));
  }
  SECTION("filtering and forecasting") {
    const robots::System system = oscillator();
    for (Index lead = 0; lead <= forecast_steps; ++lead) {
      double learned = 0;
      double optimal = 0;
      for (const auto& [observations, labels] : logs) {
        const Index count = labels.cols() - lead;
        const Matrix kalman = system.labels(robots::kalman_forecast(system, observations, lead).mean);
        learned += rms(model.forecast(observations, lead).leftCols(count) - labels.rightCols(count));
        optimal += rms(kalman.leftCols(count) - labels.rightCols(count));
      }
      CAPTURE(lead);
      CHECK(learned / optimal < allowance(method));
    }
    CHECK_THROWS_WITH(model.forecast(logs[0].observations, 4), mentions("forecast 3 steps, not 4"));
  }
  SECTION("the error with a fixed lag falls from the filter's to the smoother's") {
    double previous = error_of(filtering(model), logs);
    for (const Index lag : {1, 2, 4, 25}) {
      const double lagged = error_of([&](const Matrix& seen) { return with_lag(model, lag, seen); }, logs);
      CAPTURE(lag);
      CHECK(lagged < previous * (lag <= 2 ? 1 : 1.01));
      previous = lagged;
    }
    CHECK(previous == Approx(error).epsilon(0.02));
  }
  SECTION("the first and last ten steps do not dip towards the mean") {
    const Logs many = test_logs(150, 60);
    for (const Index first : {0, 50}) {
      CAPTURE(first);
      CHECK(excess(many, first, 10) < allowance(method) + 0.05);
    }
  }
  SECTION("a sequence 1,000 times as long as any in training") {
    const Logs endless = test_logs(1, 50'000);
    CHECK(error_of(smoothing(model), endless, 45'000) == Approx(error).epsilon(0.1));
    CHECK(error_of(filtering(model), endless, 45'000) ==
          Approx(error_of(filtering(model), logs)).epsilon(0.1));
  }
  SECTION("one of two redundant sensors drops out, though it never did in training") {
    const Logs damaged =
        changed(logs, [](ps::Steps& log) { log.observations.block(0, 40, 1, 20).setConstant(missing); });
    CHECK(excess(damaged, 40, 20) < allowance(method) + 0.05);
  }
  SECTION("all sensors drop out for 50 steps") {
    const Logs damaged =
        changed(logs, [](ps::Steps& log) { log.observations.middleCols(20, 50).setConstant(missing); });
    CHECK(excess(damaged, 20, 50) < 1.25);
    CHECK(excess(damaged, 75) < allowance(method) + 0.05);
    CHECK(error_of(filtering(model), damaged, 80) < 1.05 * error_of(filtering(model), logs, 80));
  }
  SECTION("a wild reading, even as the first, harms no estimate") {
    const Logs damaged = changed(logs, [](ps::Steps& log) {
      log.observations(0, 50) = 1e9;
      log.observations(1, 0) = -1e9;
      log.observations(2, 70) = std::numeric_limits<double>::infinity();
    });
    CHECK(error_of(smoothing(model), damaged) < 1.03 * error);
    CHECK(error_of(filtering(model), damaged) < 1.05 * error_of(filtering(model), logs));
  }
}

TEST_CASE("the other sensors are used where one is missing in training too", "[slow]") {
  FOR_EACH_METHOD(method);
  ps::Random random(3);
  const auto thin = [&](ps::Steps& log) {
    for (double& reading : log.observations.row(0)) {
      reading = random.uniform() < 0.4 ? missing : reading;
    }
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 40, 100, 1), thin)), method);
  const Logs logs = changed(test_logs(), thin);
  CHECK(error_of(smoothing(model), logs) / error_of(optimal_smoothing, logs) < allowance(method));
}

TEST_CASE("labels on one step in ten are enough", "[slow]") {
  FOR_EACH_METHOD(method);
  const Logs sparse = changed(simulate_logs(oscillator(), 100, 100, 1), [](ps::Steps& log) {
    for (Index t = 0; t < log.labels.cols(); ++t) {
      log.labels.col(t) *= t % 10 == 3 ? 1 : missing;
    }
  });
  const ValueModel model = fit_quickly(dataset_of(sparse), method);
  // A step's own readings alone would give twice the optimal error.
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) <
        allowance(method) + 0.2);
}

TEST_CASE("labels that are never logged together are all learned") {
  const Logs alternating = changed(simulate_logs(oscillator(), 20, 100, 1), [](ps::Steps& log) {
    for (Index t = 0; t < log.labels.cols(); ++t) {
      log.labels(t % 2, t) = missing;
    }
  });
  const ValueModel model = fit_quickly(dataset_of(alternating), Method::linear);
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) < 1.15);
}

TEST_CASE("a few labelled logs among many without labels are enough", "[slow]") {
  FOR_METHODS(method, Method::linear, Method::bilinear, Method::trees);
  Logs logs = simulate_logs(oscillator(), 4, 500, 1);
  logs.resize(400, {logs[0].observations, Matrix::Constant(2, 500, missing)});
  const ValueModel model = fit_quickly(dataset_of(logs), method);
  CHECK(model.summary().steps == 200'000);
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) <
        allowance(method) + 0.1);
}

TEST_CASE("on nonlinear systems too, a short lag is no worse than none", "[slow]") {
  const robots::System system = robots::find_system(GENERATE("pendulum", "cartpole"));
  const ValueModel model(ps::fit(dataset_of(simulate_logs(system, 100, 200, 1)), {.threads = 1}));
  const Logs logs = simulate_logs(system, 20, 200, 2);
  double previous = 1.03 * error_of(filtering(model), logs);
  for (const Index lag : {1, 3, 10}) {
    const double lagged = error_of([&](const Matrix& seen) { return with_lag(model, lag, seen); }, logs);
    CAPTURE(system.name, lag);
    CHECK(lagged < previous);
    previous = lagged;
  }
}

TEST_CASE("a model that is trained further gains from new logs, and survives a few poor ones", "[slow]") {
  FOR_METHODS(method, Method::automatic, Method::gated);
  const robots::System system = robots::find_system("pendulum");
  const auto logs_of = [&](Index count, std::uint64_t seed) {
    return simulate_logs(system, count, 100, seed);
  };
  const Logs logs = logs_of(40, 2);
  const ValueModel first = fit_quickly(dataset_of(logs_of(5, 1)), method, {.forecast = 2});
  const ValueModel second = fit_quickly(dataset_of(logs_of(100, 3)), method, {}, &first);
  CHECK(second.forecast_steps() == 2);
  const double error = error_of(smoothing(second), logs);
  CHECK(error < 0.9 * error_of(smoothing(first), logs));

  const auto few = dataset_of(logs_of(5, 4));
  const double continued = error_of(smoothing(fit_quickly(few, method, {}, &second)), logs);
  CHECK(continued < 1.15 * error);
  CHECK(continued < error_of(smoothing(fit_quickly(few, method)), logs));
}
