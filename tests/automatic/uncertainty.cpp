#include "common.hpp"

namespace {

struct Coverage {
  /// The share of true values inside the 90% interval.
  double inside = 0;
  /// The root mean square of the errors in units of their stated deviation, and that of the deviations.
  double relative_error = 0;
  double deviation = 0;
};

Coverage coverage_of(const ValueModel& model, ps::Pass pass, const Logs& logs, Index first, Index count) {
  std::vector<Matrix> parts;
  for (const ps::Steps& log : logs) {
    const ps::Estimates estimates = model.estimate(log.observations, {.pass = pass, .uncertainty = true});
    for (Index row = 0; row < log.labels.rows(); ++row) {
      const auto part = [&](const Matrix& all) { return Eigen::ArrayXXd(all.block(row, first, 1, count)); };
      const Eigen::ArrayXXd truth = part(log.labels);
      Matrix& scores = parts.emplace_back(3, count);
      scores.row(0) = (part(estimates.low) <= truth && truth <= part(estimates.high)).cast<double>();
      scores.row(1) = (part(estimates.values) - truth) / part(estimates.deviation);
      scores.row(2) = part(estimates.deviation);
    }
  }
  const Matrix all = ps::detail::side_by_side(parts);
  return {all.row(0).mean(), rms(all.row(1)), rms(all.row(2))};
}

void check_intervals(const robots::System& system, Method method) {
  constexpr Index steps = 100;
  const ValueModel model = fit_quickly(dataset_of(simulate_logs(system, 200, steps, 1)), method);
  const Logs logs = simulate_logs(system, 100, steps, 2);
  const Logs blind =
      changed(logs, [](ps::Steps& log) { log.observations.middleCols(40, 20).setConstant(missing); });
  for (const ps::Pass pass : {ps::Pass::smoothed, ps::Pass::causal}) {
    INFO(system.name << (pass == ps::Pass::smoothed ? ", smoothed" : ", causal"));
    const Coverage usual = coverage_of(model, pass, logs, 0, steps);
    CHECK(usual.inside == Approx(0.9).margin(0.03));
    CHECK(usual.relative_error == Approx(1).margin(0.15));
    const Coverage in_gaps = coverage_of(model, pass, blind, 40, 20);
    CHECK(in_gaps.inside >= 0.85);
    CHECK(in_gaps.relative_error > 0.5);
    CHECK(in_gaps.deviation > 1.5 * usual.deviation);
  }
}

}  // namespace

TEST_CASE("90% intervals hold on several systems, and widen in gaps", "[slow]") {
  check_intervals(robots::find_system(GENERATE("oscillator", "tracker", "pendulum", "cartpole")),
                  Method::automatic);
}

TEST_CASE("90% intervals hold for every single rung", "[slow]") {
  FOR_METHODS(method, Method::linear, Method::bilinear, Method::kernel, Method::gated, Method::trees);
  check_intervals(oscillator(), method);
}

TEST_CASE("a linear model's deviations are the Kalman filter's, also for forecasts", "[slow]") {
  const Matrix observations = test_logs(1).front().observations;
  const ps::Estimates estimates =
      oscillator_model(Method::linear)
          .estimate(observations, {.pass = ps::Pass::causal, .uncertainty = true});
  for (Index lead = 0; lead <= forecast_steps; ++lead) {
    const double exact =
        std::sqrt(robots::kalman_forecast(oscillator(), observations, lead).covariances[30](0, 0));
    CHECK(rms(estimates.deviation.block(2 * lead, 20, 1, 30)) == Approx(exact).epsilon(0.15));
  }
}
