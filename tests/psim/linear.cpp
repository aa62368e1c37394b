#include <algorithm>

#include "fixtures.hpp"

namespace predstate::psim_tests {

TEST_CASE("a linear PSIM approaches the Kalman filter, and a linear SMACH the RTS smoother") {
  double filter_gap = 1;
  double smoother_gap = 1;
  for (const Index sequences : {10, 80, 640}) {
    const Dataset<Values> logs = oscillator_logs(sequences, 100);
    const double filtered = excess_error(linear_psim().fit(logs), Pass::causal);
    const double smoothed = excess_error(linear_smach().fit(logs), Pass::smoothed);
    CHECK(filtered < filter_gap);
    CHECK(smoothed < smoother_gap);
    filter_gap = filtered;
    smoother_gap = smoothed;
  }
  CHECK(filter_gap < excess_within(10, Pass::causal));
  CHECK(smoother_gap < excess_within(10, Pass::smoothed));
}

TEST_CASE("the paper's form gains from its rounds and from a horizon") {
  const Dataset<Values> logs = oscillator_logs(160, 100);
  const auto gap = [&](Index horizon, Index rounds) {
    return excess_error(linear_smach({.horizon = horizon, .rounds = rounds, .form = Form::paper}).fit(logs),
                        Pass::smoothed);
  };
  const double best = gap(2, 20);
  CHECK(best < gap(2, 1));
  CHECK(best < gap(0, 20));
  CHECK(best < excess_within(4, Pass::smoothed));
}

TEST_CASE("later rounds do not drift off, even where the window has far more rows than the system") {
  const Index horizon = GENERATE(2, 4, 8);
  const auto model = linear_smach({.horizon = horizon}).fit(oscillator_logs(30, 100));
  for (const std::vector<double>& losses : model.summary().rungs.front().rounds) {
    CAPTURE(horizon, losses);
    REQUIRE(losses.size() == 6);
    CHECK(*std::max_element(losses.begin(), losses.end()) < 1.02 * losses.front());
    CHECK(losses.back() < 1.001 * losses.front());
  }
}

TEST_CASE("any horizon works on sequences of any length") {
  const Form form = GENERATE(Form::improved, Form::paper);
  const Index steps = GENERATE(1, 2, 5, 12);
  const Index horizon = GENERATE(0, 1, 7, 1000);
  CAPTURE(form, steps, horizon);
  const auto model =
      linear_smach({.horizon = horizon, .rounds = 2, .form = form, .separate_steps = horizon % 2})
          .fit(oscillator_logs(400, steps));
  // Least squares with 3 weights on 400 examples has a mean excess of 3 / 400, and seldom four times that.
  // Beyond it, the model must gain two thirds of what the other steps can give.
  CHECK(excess_error(model, Pass::smoothed, 50, steps) <
        4 * 3.0 / 400 + excess_within(0, Pass::smoothed, 50, steps) / 3);
  const Matrix seen = oscillator_logs(1, 3000)[0].observations;
  // Far past the training length the paper's form may settle at a wrong level, but must not run away.
  const double leeway = form == Form::improved ? 1 : 20;
  CHECK(model.smooth(seen).cwiseAbs().maxCoeff() < leeway * seen.cwiseAbs().maxCoeff());
  CHECK_THROWS_WITH(linear_psim({.horizon = -1}), mentions("horizon"));
}

TEST_CASE("Forward Training learns the gains of the first steps, and goes on far past them") {
  const Dataset<Values> logs = oscillator_logs(2000, 16);
  const Form form = GENERATE(Form::improved, Form::paper);
  CAPTURE(form);
  const auto stationary = linear_psim({.horizon = 1, .form = form}).fit(logs);
  const auto model = linear_psim({.horizon = 1, .form = form, .separate_steps = 100}).fit(logs);
  // Each of the 14 steps that a whole window follows has a predictor; the last also serves all later steps.
  CHECK(model.parts().core.filters().forward.steps().size() == 14);
  CHECK(model.summary().rungs.front().rounds.front().back() <
        stationary.summary().rungs.front().rounds.front().back());
  const bool improved = form == Form::improved;
  const double short_sighted = excess_within(improved ? 9 : 7, Pass::causal);
  CHECK(excess_error(model, Pass::causal, 100, 16) < short_sighted);
  CHECK(excess_error(model, Pass::causal, 1, 20'000) < short_sighted);

  const auto smoother = linear_smach({.horizon = 1, .form = form, .separate_steps = 6}).fit(logs);
  CHECK(smoother.parts().core.filters().backward.steps().size() == 7);
  CHECK(excess_error(smoother, Pass::smoothed, 1, 20'000) < excess_within(improved ? 8 : 4, Pass::smoothed));
}

TEST_CASE("Forward Training needs more sequences than a step has inputs") {
  const auto model = linear_psim({.separate_steps = 10}).fit(oscillator_logs(4, 500));
  CHECK(model.parts().core.filters().forward.steps().size() == 1);
}

TEST_CASE("with separate halves, filters see only the even sequences and heads only the odd ones") {
  const Dataset<Values> logs = oscillator_logs(160, 100);
  const Corpus corpus(logs);
  const auto half = [&](Index which) {
    return corpus.where([&](const Segment& segment) { return segment.sequence % 2 == which; });
  };
  const auto smoother = linear_smach({}, true).train(corpus).estimator;
  CHECK(to_bytes(smoother.filters().backward) ==
        to_bytes(linear_psim().train(half(0), Direction::backward).filter));
  CHECK(to_bytes(smoother) == to_bytes(train_heads(half(1), smoother.filters(), Ridge(), 1)));
  CHECK(excess_error(linear_smach({}, true).fit(logs), Pass::smoothed, 1, 20'000) <
        excess_within(10, Pass::smoothed));
  CHECK_THROWS_WITH(linear_smach({}, true).fit(oscillator_logs(1, 100)), mentions("two sequences"));
}

TEST_CASE("a PSIM alone gives states that predict the coming labels, and survives saving") {
  const Dataset<Values> logs = oscillator_logs(320, 100);
  const auto trained = linear_psim().fit(logs, {.forecast = 1});
  const auto model = from_bytes<LinearPsim::Model<Values>>(to_bytes(trained));
  const Matrix seen = oscillator_logs(1, 400, 7)[0].observations;
  CHECK(model.filter(seen) == trained.filter(seen));
  CHECK(model.smooth(seen) == model.filter(seen));

  const Matrix states = predictive_states(model, seen);
  REQUIRE(states.rows() == 3 * 2 + 2 * 2);
  for (const Index lead : {0, 1, 2}) {
    const Matrix predicted = model.parts().encoding.labels.decoded(states.middleRows(2 * lead, 2));
    const auto exact = [&](Index ahead) -> Matrix {
      return oscillator().labels(robots::kalman_forecast(oscillator(), seen, ahead).mean).middleCols(19, 380);
    };
    // It is far nearer to the exact forecast of its own step than that of the next step is.
    CHECK((predicted.rightCols(380) - exact(lead + 1)).norm() <
          (exact(lead + 2) - exact(lead + 1)).norm() / 4);
  }
  CHECK(predictive_states(model, Matrix(2, 0)).cols() == 0);
  CHECK(predictive_states(model, seen, Direction::backward).rows() == 0);
  CHECK_THROWS_WITH(predictive_states(model, Matrix::Zero(3, 5)), mentions("takes 2 rows"));
}

TEST_CASE("a state depends only on the steps that its filter has read") {
  const auto model = linear_smach({.form = Form::paper}).fit(oscillator_logs(40, 50));
  const Matrix seen = oscillator_logs(1, 21, 7)[0].observations;
  Matrix changed = seen;
  changed(0, 10) += 1;
  const auto moved = [&](Direction direction) -> Vector {
    return (predictive_states(model, changed, direction) - predictive_states(model, seen, direction))
        .colwise()
        .norm();
  };
  CHECK(moved(Direction::forward).head(11).isZero(0));
  CHECK(moved(Direction::forward)(11) > 0);
  CHECK(moved(Direction::backward).tail(11).isZero(0));
  CHECK(moved(Direction::backward)(9) > 0);
}

TEST_CASE("a smoothing machine does not depend on the number of threads") {
  const Dataset<Values> logs = oscillator_logs(100, 100);
  const LinearSmach smach = linear_smach({.separate_steps = 2});
  CHECK(to_bytes(smach.fit(logs, {.corpus = {.threads = 1}})) ==
        to_bytes(smach.fit(logs, {.corpus = {.threads = 3}})));
}

}  // namespace predstate::psim_tests
