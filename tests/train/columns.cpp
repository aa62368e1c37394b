// What training makes of a column by its behaviour.

#include <numbers>

#include "predstate/train/corpus.hpp"
#include "support/catch.hpp"
#include "support/simulated.hpp"

namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// A random walk, in turns.
Matrix wandering(Index steps, double pace, std::uint64_t seed) {
  Matrix path = pace * ps::Random(seed).normal(1, steps);
  std::partial_sum(path.data(), path.data() + steps, path.data());
  return path;
}

Matrix wrapped_into(const Matrix& turns, double period, double low) {
  return turns.unaryExpr([&](double turn) { return low + period * (turn - std::floor(turn)); });
}

ps::detail::Encoding encoding_of(const Matrix& observations, const Matrix& labels,
                                 const ps::Schema& schema = {}) {
  return ps::Corpus(dataset_of({{observations, labels}}, schema), {.threads = 1}).encoding();
}

}  // namespace

TEST_CASE("a column that wraps shows that it is an angle, its unit and its range") {
  const auto [period, low] = GENERATE(table<double, double>(
      {{full_turn, -full_turn / 2}, {full_turn, 0}, {360, -180}, {360, 0}, {36'000, 0}}));
  CAPTURE(period, low);
  const Matrix headings = wrapped_into(wandering(2000, 0.02, 1), period, low);
  Matrix compass = headings;
  compass(700) = -999'999;
  const auto [schema, inputs, labels] = encoding_of(compass, headings);
  CHECK(inputs.guards[0].period == period);
  CHECK(labels.period(0) == period);
  CHECK(schema.angles == std::vector<Index>{0});
  CHECK(largest_difference(labels.decoded(labels.encode(headings.array() + 3 * period)), headings) <
        1e-9 * period);
}

TEST_CASE("columns that only jump by about a turn are no angles") {
  ps::Random random(1);
  Matrix columns(3, 2000);
  for (Index t = 0; t < columns.cols(); ++t) {
    columns.col(t) << random.uniform(-3.14, 3.14), t / 50 % 2 == 0 ? 0 : 360,
        t % 40 == 0 ? random.uniform(0, 6.28) : columns(2, t - 1);
  }
  CHECK(encoding_of(columns, columns).schema.input_angles.empty());
}

TEST_CASE("a sensor with heavy tails is no angle, though it once leaps by a turn") {
  Matrix speeds = 0.1 * ps::Random(1).normal(1, 20'000);
  for (Index i = 1; i < 9; ++i) {
    speeds(2000 * i) = i % 2 == 0 ? 2.8 : -2.8;
  }
  speeds.middleCols(500, 2) << 3.1, -3.1;
  CHECK(encoding_of(speeds, speeds).schema.input_angles.empty());
}

TEST_CASE("a declared angle that never wraps is in the unit that its range and the other columns show") {
  const Matrix path = wandering(2000, 0.02, 1);
  const Matrix sway = 0.1 * path.array().sin();
  const auto period_of = [](const Matrix& sensor, const Matrix& angle, const ps::Schema& schema) {
    return encoding_of(sensor, angle, schema).labels.period(0);
  };
  CHECK(period_of(sway, full_turn * sway, {.angles = {0}}) == full_turn);
  CHECK(period_of(sway, 360 * sway, {.angles = {0}}) == 360);
  CHECK(period_of(sway, 10 * sway, {.degrees = {0}}) == 360);
  // Radians that count the turns.
  CHECK(period_of((full_turn * 4 * path).array().cos(), full_turn * 4 * path, {.angles = {0}}) == full_turn);
}

TEST_CASE("a sensor with heavy tails keeps its bursts") {
  ps::Random random(1);
  Matrix bursty = random.normal(1, 4000);
  for (Index t = 0; t < bursty.cols(); ++t) {
    bursty(t) *= std::exp(1.5 * random.normal());
  }
  const auto logs = dataset_of({{bursty, random.normal(1, 4000)}});
  // Only the very largest can stand alone.
  CHECK(ps::Corpus(logs, {.threads = 1}).store().readings_set_aside[0] <= 3);
}

TEST_CASE("with a start label, models are compared from a sequence's own start") {
  const auto logs = dataset_of({{ps::Random(1).normal(1, 7000), wandering(7000, 1, 2)}});
  const ps::Corpus validation = ps::Corpus(logs, {.threads = 1, .known_start = true}).validation();
  REQUIRE(validation.segments().size() == 1);
  const ps::Batch batch = validation.shard(0);
  CHECK(batch.inputs.cols() == 7000);
  CHECK(batch.inputs(1, 0) == batch.targets(0, 0));
  CHECK(batch.inputs.row(1).tail(6999).isZero(0));
}

TEST_CASE("gaps in wide inputs are filled as in narrow ones") {
  Matrix readings = ps::Random(1).normal(300, 600).rowwise() + 5 * wandering(600, 0.1, 2).row(0);
  const ps::detail::InputEncoder wide =
      ps::Corpus(dataset_of({{readings, readings.topRows(1)}}), {.threads = 1, .widest_inputs = 256})
          .encoding()
          .inputs;
  REQUIRE(wide.projection);
  ps::detail::InputEncoder narrow = wide;
  narrow.projection.reset();
  readings.middleCols(250, 12).setConstant(missing);
  const auto encoded = [&](const ps::detail::InputEncoder& encoder) {
    Matrix inputs(encoder.size(), readings.cols());
    Matrix gaps(1, readings.cols());
    ps::Scratch scratch;
    encoder.encode(readings, ps::Pass::smoothed, inputs, gaps, scratch);
    return inputs;
  };
  CHECK(largest_difference(encoded(wide), ps::applied(*wide.projection, encoded(narrow))) < 1e-9);
}
