// Rows with a meaning of their own: clocks, angles and categories; and the label at the start.

#include <numbers>

#include "common.hpp"

namespace {

constexpr double turn = 2 * std::numbers::pi;

Matrix wrapped(const Matrix& angles) {
  return angles.unaryExpr([](double angle) { return std::remainder(angle, turn); });
}

Matrix running_sum(Matrix steps) {
  for (Index t = 1; t < steps.cols(); ++t) {
    steps.col(t) += steps.col(t - 1);
  }
  return steps;
}

Logs generated(Index count, std::uint64_t seed, const std::function<ps::Steps(ps::Random&)>& generate) {
  ps::Random random(seed);
  Logs logs(count);
  std::generate(logs.begin(), logs.end(), [&] { return generate(random); });
  return logs;
}

/// A noisy compass on a heading that wanders around ±π.
ps::Steps compass_log(ps::Random& random) {
  const Matrix heading = running_sum(0.1 * random.normal(1, 100)).array() + turn / 2;
  return {wrapped(heading + 0.3 * random.normal(1, 100)), wrapped(heading)};
}

/// A clock and a noisy sensor. The signal keeps its value over a short interval, and forgets it over a long
/// one.
ps::Steps unevenly_sampled_log(ps::Random& random) {
  ps::Steps log{Matrix(2, 100), Matrix(1, 100)};
  double time = 1.7e9;
  double value = random.normal();
  for (Index t = 0; t < 100; ++t) {
    const double interval = random.uniform() < 0.2 ? 5 : 0.01;
    time += interval;
    value = std::exp(-interval) * value + std::sqrt(1 - std::exp(-2 * interval)) * random.normal();
    log.observations.col(t) << time, value + 0.7 * random.normal();
    log.labels(t) = value;
  }
  return log;
}

}  // namespace

TEST_CASE("a heading that crosses ±π is followed across, and never through 0", "[slow]") {
  FOR_EACH_METHOD(method);
  const ValueModel model =
      fit_quickly(dataset_of(generated(40, 1, compass_log), {.angles = {0}, .input_angles = {0}}), method);
  const Logs logs = generated(10, 2, compass_log);
  const Matrix errors = wrapped(errors_of(smoothing(model), logs));
  CHECK(rms(errors) < 0.17);
  CHECK(errors.cwiseAbs().maxCoeff() < 1);
  CHECK(model.summary().error == Approx(rms(errors)).epsilon(0.3));
  CHECK(model.smooth(logs[0].observations).cwiseAbs().maxCoeff() <= turn / 2);

  const Matrix wound = logs[0].observations.array() + 5 * turn;
  CHECK(rms(wrapped(model.smooth(wound) - model.smooth(logs[0].observations))) < 1e-4);
}

TEST_CASE("headings in degrees are as good as in radians, declared or not, and come back from 0 to 360") {
  const auto in_degrees = [](ps::Steps& log) {
    for (Matrix* angles : {&log.observations, &log.labels}) {
      *angles = angles->array() * 360 / turn + 180;
    }
  };
  const Logs training = generated(20, 1, compass_log);
  const Logs logs = generated(5, 2, compass_log);
  const ValueModel radians =
      fit_quickly(dataset_of(training, {.angles = {0}, .input_angles = {0}}), Method::linear);
  const ps::Schema schema = GENERATE(ps::Schema{}, ps::Schema{.angles = {0}, .input_angles = {0}});
  const ValueModel degrees = fit_quickly(dataset_of(changed(training, in_degrees), schema), Method::linear);
  CHECK(degrees.label_period(0) == 360);
  CHECK(degrees.summary().error == Approx(radians.summary().error * 360 / turn));
  const ps::Estimates plain = radians.estimate(logs[0].observations, {.uncertainty = true});
  const ps::Estimates turned =
      degrees.estimate(changed(logs, in_degrees)[0].observations, {.uncertainty = true});
  CHECK(largest_difference(turned.values, plain.values.array() * 360 / turn + 180) < 1e-6);
  CHECK(rms(turned.deviation) == Approx(rms(plain.deviation) * 360 / turn).epsilon(1e-3));
}

TEST_CASE("with uneven steps a clock lowers the error", "[slow]") {
  // A linear model cannot let the interval change its gain.
  FOR_METHODS(method, Method::automatic, Method::bilinear, Method::kernel, Method::gated, Method::trees);
  const auto drop_clock = [](ps::Steps& log) { log.observations = Matrix(log.observations.row(1)); };
  const Logs training = generated(40, 1, unevenly_sampled_log);
  const Logs logs = generated(20, 2, unevenly_sampled_log);
  const ValueModel timed = fit_quickly(dataset_of(training, {.clock = 0}), method);
  const ValueModel untimed = fit_quickly(dataset_of(changed(training, drop_clock)), method);
  CHECK(error_of(smoothing(timed), logs) < 0.95 * error_of(smoothing(untimed), changed(logs, drop_clock)));
}

TEST_CASE("only a clock's intervals matter, and it must not run backwards") {
  const ValueModel model =
      fit_quickly(dataset_of(generated(4, 1, unevenly_sampled_log), {.clock = 0}), Method::linear);
  const Matrix observations = generated(1, 2, unevenly_sampled_log).front().observations;
  Matrix moved = observations;
  moved.row(0).array() -= 1.7e9;
  CHECK(largest_difference(model.smooth(moved), model.smooth(observations)) < 1e-9);
  moved(0, 50) = -1;
  CHECK_THROWS_WITH(model.smooth(moved), mentions("the clock runs backwards"));
}

TEST_CASE("a known start anchors dead reckoning", "[slow]") {
  FOR_METHODS(method, Method::automatic, Method::linear, Method::bilinear, Method::gated);
  const auto odometry_log = [](ps::Random& random) {
    const Matrix moves = 0.1 * random.normal(1, 20);
    return ps::Steps{moves + 0.01 * random.normal(1, 20), running_sum(moves).array() + random.normal()};
  };
  const ValueModel model =
      fit_quickly(dataset_of(generated(200, 1, odometry_log)), method, {.known_start = true});
  CHECK(model.needs_start());
  std::vector<Matrix> errors;
  for (const auto& [observations, labels] : generated(20, 2, odometry_log)) {
    errors.emplace_back(model.estimate(observations, {.starts = labels.col(0)}).values - labels);
    auto stream = model.stream({.start = Vector::Zero(1)});
    stream.reset(labels.col(0));
    stream.push(observations.col(0));
    CHECK(
        stream.push(observations.col(1)).values(0) ==
        Approx(model.estimate(observations, {.pass = ps::Pass::causal, .starts = labels.col(0)}).values(1)));
  }
  // Without the start the error would be 1.
  CHECK(rms(ps::detail::side_by_side(errors)) < 0.15);
  CHECK_THROWS_WITH(model.smooth(Matrix::Zero(1, 5)), mentions("needs the label at the start"));
  CHECK_THROWS_WITH(model.stream({.start = Vector::Constant(1, missing)}), mentions("missing or unknown"));
}

TEST_CASE("a start label is refused by a model that was trained without") {
  const ValueModel model = fit_quickly(dataset_of(few_logs()), Method::linear);
  CHECK_THROWS_WITH(model.stream({.start = Vector::Zero(2)}), mentions("not trained to use a start label"));
}

TEST_CASE("categories have no order, and may be the only inputs", "[slow]") {
  FOR_EACH_METHOD(method);
  const auto category_log = [](ps::Random& random) {
    const Vector effects{{1, -2, 3, 0, -1}};
    ps::Steps log{Matrix(1, 50), Matrix(1, 50)};
    for (Index t = 0; t < 50; ++t) {
      const Index category = random.below(effects.size());
      log.observations(t) = static_cast<double>(category);
      log.labels(t) = effects(category);
    }
    return log;
  };
  const ValueModel model =
      fit_quickly(dataset_of(generated(40, 1, category_log), {.categorical = {0}}), method);
  CHECK(error_of(smoothing(model), generated(5, 2, category_log)) < 0.1);
  const Matrix unknown = model.smooth(Matrix{{1, 77, -3, missing, 2}});
  CHECK(unknown.cwiseAbs().maxCoeff() < 4);
  CHECK(unknown == model.smooth(Matrix{{1, missing, missing, missing, 2}}));
}
