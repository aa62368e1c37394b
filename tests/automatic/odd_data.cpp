#include "common.hpp"

namespace {

void check_all_finite(const ps::AnyModel& model, const Matrix& observations) {
  for (const ps::Pass pass : {ps::Pass::smoothed, ps::Pass::causal}) {
    const ps::Estimates estimates = model.estimate(observations, {.pass = pass, .uncertainty = true});
    CHECK(estimates.steps() == observations.cols());
    CHECK(all_of(estimates).allFinite());
  }
}

}  // namespace

TEST_CASE("sequences of length 0, 1, 2 and 5,000 train and smooth together", "[slow]") {
  FOR_EACH_METHOD(method);
  Logs logs{{Matrix(3, 0), Matrix(2, 0)}};
  for (const Index length : {1, 2, 5000, 1}) {
    logs.push_back(simulate_logs(oscillator(), 1, length, 10 + length).front());
  }
  const ValueModel model = fit_quickly(dataset_of(logs), method, {.forecast = 2});
  for (const ps::Steps& log : logs) {
    check_all_finite(model, log.observations);
  }
  CHECK(model.smooth(Matrix(3, 0)).rows() == 2);
  CHECK(error_of(smoothing(model), test_logs()) / error_of(optimal_smoothing, test_logs()) <
        allowance(method) + 0.05);
  // So few sequences must still teach how one begins. The optimal error at the first step is 0.36.
  CHECK(error_of(filtering(model), test_logs(100, 3)) < 0.55);
}

TEST_CASE("sequences that are all shorter than the horizon train", "[slow]") {
  FOR_EVERY_METHOD(method);
  const Index length = GENERATE(1, 2);
  CAPTURE(length);
  const ValueModel model = fit_quickly(dataset_of(simulate_logs(oscillator(), 1000, length, 1)), method);
  const Logs logs = test_logs(300, length);
  CHECK(error_of(smoothing(model), logs) / error_of(optimal_smoothing, logs) < allowance(method) + 0.05);
  check_all_finite(model, test_logs(1).front().observations);
}

TEST_CASE("30 steps in all give a model that beats the mean", "[slow]") {
  FOR_EVERY_METHOD(method);
  const Logs few = simulate_logs(oscillator(), 1, 30, 1);
  if (method == Method::kalman) {
    CHECK_THROWS_WITH(fit_quickly(dataset_of(few), method), mentions("at least 100 labelled steps"));
    return;
  }
  const ValueModel model = fit_quickly(dataset_of(few), method);
  check_all_finite(model, gappy_observations(50));
  const auto error_of_always = [](const Vector& answer) {
    return error_of([&](const Matrix& seen) { return Matrix(answer.replicate(1, seen.cols())); },
                    test_logs());
  };
  const double of_the_mean = error_of_always(few[0].labels.rowwise().mean());
  const bool may_choose = method == Method::automatic || method == Method::linear;
  CHECK((!may_choose || model.summary().rungs.size() == 1));
  const double error = error_of(smoothing(model), test_logs());
  if (method == Method::trees) {
    // A leaf needs 20 examples, so no tree can split: each takes the mean of a random half.
    CHECK(error == Approx(of_the_mean).epsilon(0.01));
  } else {
    CHECK(error < (may_choose ? 0.8 * error_of_always(Vector::Zero(2)) : of_the_mean));
  }
}

TEST_CASE("with too few steps to hold any out, the error bars claim nothing") {
  FOR_METHODS(method, Method::automatic, Method::bilinear, Method::kernel, Method::trees);
  const Index steps = GENERATE(1, 2, 30);
  CAPTURE(steps);
  const Logs logs = simulate_logs(oscillator(), 1, steps, 1);
  const ValueModel model = fit_quickly(dataset_of(logs), method);
  CHECK(model.summary().held_out_steps == 0);
  check_all_finite(model, gappy_observations(50));
  const Matrix labels = logs[0].labels.row(0);
  CHECK(model.estimate(logs[0].observations, {.uncertainty = true}).deviation(0, 0) ==
        Approx(rms(labels.array() - labels.mean())));
}

TEST_CASE("constant, identical and absent channels and a constant label do no harm", "[slow]") {
  FOR_EVERY_METHOD(method);
  const auto widen = [](ps::Steps& log) {
    Matrix extra = Matrix::Constant(3, log.labels.cols(), 7.3);
    extra.row(1) = log.observations.row(0);
    extra.row(2).setConstant(missing);
    log.observations = ps::detail::stacked(log.observations, extra);
    log.labels = ps::detail::stacked(log.labels, extra.topRows(1));
  };
  const ValueModel model =
      fit_quickly(dataset_of(changed(simulate_logs(oscillator(), 40, 100, 1), widen)), method);
  const Logs logs = changed(test_logs(), widen);
  const Matrix errors = errors_of(smoothing(model), logs);
  CHECK(errors.row(2).isZero(0));
  CHECK(rms(errors.topRows(2)) / error_of(optimal_smoothing, test_logs()) < allowance(method));

  // Channels that told nothing in training are not listened to later.
  Matrix awake = logs[0].observations;
  awake.row(3).setConstant(100);
  awake.row(5).setConstant(100);
  CHECK(model.smooth(awake) == model.smooth(logs[0].observations));
  check_all_finite(model, awake);
}

TEST_CASE("data in which nothing varies give that constant") {
  FOR_EACH_METHOD(method);
  const ValueModel model =
      fit_quickly(dataset_of({{Matrix::Ones(1, 80), Matrix::Constant(1, 80, -2.5)}}), method);
  check_all_finite(model, Matrix::Ones(1, 5));
  CHECK(model.smooth(Matrix::Zero(1, 5)) == Matrix::Constant(1, 5, -2.5));
}

TEST_CASE("observations of the wrong shape are refused with both sizes") {
  const ValueModel model = fit_quickly(dataset_of(few_logs()), Method::linear);
  CHECK_THROWS_WITH(model.smooth(Matrix::Zero(100, 3)), mentions("are 100 x 3 but the model takes 3 rows"));
  CHECK_THROWS_WITH(model.estimate(std::vector<Matrix>{Matrix::Zero(3, 9), Matrix::Zero(4, 9)}),
                    mentions("sequence 1: the observations are 4 x 9"));
  CHECK_THROWS_WITH(model.stream().push(Vector::Zero(2)), mentions("are 2 x 1 but the model takes 3 rows"));
  CHECK_THROWS_WITH(ValueModel().smooth(Matrix::Zero(3, 1)), mentions("neither fitted nor loaded"));

  const Logs narrow =
      changed(few_logs(), [](ps::Steps& log) { log.observations = Matrix(log.observations.row(0)); });
  CHECK_THROWS_WITH(fit_quickly(dataset_of(narrow), Method::linear, {}, &model),
                    mentions("1 observation rows but the model has 3"));
}

TEST_CASE("impossible requests are refused before training") {
  const auto fit = [](const Logs& logs, const ps::FitOptions& options = {}) {
    return fit_quickly(dataset_of(logs), Method::linear, options);
  };
  CHECK_THROWS_WITH(fit({}), mentions("no steps"));
  CHECK_THROWS_WITH(fit(few_logs(), {.forecast = -1}), mentions("from 0 to 100"));
  CHECK_THROWS_WITH(fit(few_logs(), {.forecast = 100}), mentions("no sequence is long enough"));
  CHECK_THROWS_WITH(fit(few_logs(), {.class_weights = {{"walk", 2}}}), mentions("no such tag"));
  CHECK_THROWS_WITH(fit(changed(few_logs(), [](ps::Steps& log) { log.labels.setConstant(missing); })),
                    mentions("no step has a label"));
  CHECK_THROWS_WITH(fit(changed(few_logs(), [](ps::Steps& log) { log.labels.row(1).setConstant(missing); })),
                    mentions("label 1 is missing at every step"));
}
