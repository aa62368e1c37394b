#include "predstate/filters/state_space/state_space.hpp"

#include <numbers>

#include "predstate/automatic/fit.hpp"
#include "predstate/core/dataset.hpp"
#include "predstate/filters/state_space/train/roll_out_errors.hpp"
#include "predstate/learners/ridge.hpp"
#include "predstate/smach/smach.hpp"
#include "predstate/train/settled_outputs.hpp"
#include "support/catch.hpp"
#include "support/fitting.hpp"
#include "support/matrices.hpp"
#include "support/thread_cluster.hpp"

namespace {

/// A mass on a spring that a force drives. The spring stiffens by the cube of the position.
struct Spring {
  static constexpr double time_constant = 20;
  static constexpr double period = 12;
  static constexpr double noise = 0.01;
  double stiffening = 0;

  /// The labels are exact.
  [[nodiscard]] ps::Steps run(Index steps, double force, std::uint64_t seed) const {
    const double radius = std::exp(-1 / time_constant);
    ps::Steps log{force * ps::Random(seed).normal(1, steps), Matrix(1, steps)};
    double last = 0;
    double before = 0;
    for (Index t = 0; t < steps; ++t) {
      log.labels(t) = 2 * radius * std::cos(2 * std::numbers::pi / period) * last - radius * radius * before -
                      stiffening * last * last * last + 0.2 * log.observations(t);
      before = std::exchange(last, log.labels(t));
    }
    return log;
  }

  /// The labels have noise.
  [[nodiscard]] ps::Dataset<ps::Values> logs(Index steps) const {
    ps::Steps log = run(steps, 1, 1);
    log.labels += noise * ps::Random(2).normal(1, steps);
    ps::Dataset<ps::Values> dataset;
    dataset.add(log.observations, log.labels);
    return dataset;
  }
};

/// Least squares with this many parameters leaves sqrt(parameters / steps) of the noise. Twice that is
/// allowed.
double identification_bound(double parameters, double steps) {
  return 2 * Spring::noise * std::sqrt(parameters / steps);
}

/// Two hidden states, a plain label, an integrated one that is fed back, a clock, and a unit of each shape.
ps::detail::StateSpaceFilter tangled_filter(ps::Random& random) {
  using ps::detail::Unit;
  ps::detail::StateSpaceFilter filter{
      .first = ps::Affine(4, 2),
      .arguments = ps::Affine(4, 6),
      .drives = ps::Affine(4, 10),
      .units = {{Unit::ramp}, {Unit::step}, {Unit::square, 0.1}, {Unit::cube}},
      .rules = {{.kept = 1, .least_pace = 0, .most_pace = 2},
                {.kept = 1},
                {},
                {.kept = 1, .least_pace = 0, .most_pace = 9}},
      .hidden = 2,
      .fed = 4,
      .interval = 1,
      .pace_gain = 0.2};
  return with_parameters(filter, 0.1 * random.normal(parameter_count(filter), 1));
}

bool has_rung(const ps::Summary& summary, std::string_view name) {
  return std::ranges::any_of(summary.rungs,
                             [&](const ps::RungSummary& rung) { return rung.name.starts_with(name); });
}

}  // namespace

TEST_CASE("the gradient of a state-space roll-out matches finite differences") {
  const Index span = GENERATE(0, 3);
  ps::Random random(1);
  const ps::detail::StateSpaceFilter filter = tangled_filter(random);
  ps::detail::Runs runs{{ps::detail::Packing({9, 5, 1}), random.normal(2, 15), random.normal(2, 15)}};
  runs[0].labels(1, 4) = runs[0].labels(0, 7) = missing;
  ps::detail::RollOutErrors<> errors(runs, filter, span, ps::Executor());
  const ps::detail::RolledOut rolled = errors.evaluate(filter);
  const Matrix curvature = errors.linearise(filter, rolled);
  const Vector parameters = parameters_of(filter);
  const Vector gradient = errors.gradient(rolled, parameters.size());
  const double step = 1e-3;
  for (Index i = 0; i < parameters.size(); ++i) {
    const auto moved = [&](double by) {
      return errors.evaluate(with_parameters(filter, parameters + by * Vector::Unit(parameters.size(), i)));
    };
    const ps::detail::RolledOut up = moved(step);
    const ps::detail::RolledOut down = moved(-step);
    double squared_slopes = 0;
    for (std::size_t k = 0; k < up.errors[0].size(); ++k) {
      squared_slopes += std::pow((up.errors[0][k] - down.errors[0][k]) / (2 * step), 2);
    }
    CAPTURE(span, i);
    // The derivatives have single precision.
    CHECK(std::abs((up.sum_of_squares - down.sum_of_squares) / (4 * step) - gradient(i)) <
          2e-3 * (1 + std::abs(gradient(i))));
    CHECK(std::abs(squared_slopes - curvature(i, i)) < 2e-3 * (1 + curvature(i, i)));
  }
}

TEST_CASE("a linear system's order, time constant and period are recovered") {
  const auto model = ps::StateSpace().fit(Spring().logs(3000), {.corpus = {.threads = 1}});
  CHECK(model.summary().rungs.at(0).structure == "order 2, linear; time constants in steps: 20 (period 12)");
  // Larger forces, for longer than any training segment.
  const ps::Steps test = Spring().run(5000, 1.5, 3);
  CHECK(rms((model.filter(test.observations) - test.labels).rightCols(4800)) <
        1.5 * identification_bound(12, 3000));
}

TEST_CASE("a stiffening spring is recovered, also for larger forces", "[slow]") {
  const Spring spring{0.03};
  const auto model = ps::StateSpace().fit(spring.logs(4000), {.corpus = {.threads = 1}});
  const auto linear =
      ps::StateSpace({.order = 2, .most_units = 0}).fit(spring.logs(4000), {.corpus = {.threads = 1}});
  const auto error = [&](const auto& fitted, double force) {
    const ps::Steps test = spring.run(2000, force, 3);
    return rms((fitted.filter(test.observations) - test.labels).rightCols(1800));
  };
  CHECK(error(model, 1) < identification_bound(60, 4000));
  CHECK(error(model, 1.3) < error(linear, 1.3) / 20);

  // No reading, however large or long, gives an estimate that is not finite.
  for (const double size : {30.0, 1e8, 1e300}) {
    Matrix wild = size * ps::Random(4).normal(1, 20'000);
    wild.rightCols(10'000).setConstant(size);
    CHECK(model.filter(wild).allFinite());
  }
}

TEST_CASE("an unstable state-space filter keeps its states finite") {
  ps::Random random(5);
  ps::detail::StateSpaceFilter filter = tangled_filter(random);
  filter = with_parameters(filter, 300 * parameters_of(filter));
  const ps::detail::Packing packing(1, 3000);
  for (const double size : {1.0, 1e300}) {
    CHECK(ps::detail::rolled_out(filter, {packing}, size * random.normal(2, 3000)).allFinite());
  }
}

TEST_CASE("a state-space filter is the same on any number of threads, and in a smoothing machine",
          "[threads]") {
  const auto logs = Spring().logs(9000);
  const ps::StateSpace linear({.order = 2, .most_units = 0});
  const auto model = linear.fit(logs, {.corpus = {.threads = 1}, .forecast = 2});
  CHECK(ps::to_bytes(model) == ps::to_bytes(linear.fit(logs, {.corpus = {.threads = 3}, .forecast = 2})));

  const ps::Steps test = Spring().run(1000, 1, 3);
  // The next two forces are unknown, and reach the position with these gains.
  const double second =
      0.4 * std::exp(-1 / Spring::time_constant) * std::cos(2 * std::numbers::pi / Spring::period);
  CHECK(rms(model.forecast(test.observations, 2).middleCols(200, 798) - test.labels.rightCols(798)) <
        1.1 * std::hypot(0.2, second));

  const auto machine =
      ps::Smach(linear, ps::Psim(ps::Ridge()), ps::Ridge()).fit(logs, {.corpus = {.threads = 2}});
  CHECK(rms((machine.smooth(test.observations) - test.labels).rightCols(800)) <
        identification_bound(24, 9000));
}

TEST_CASE("a state-space filter follows a clock, and is the same on every rank") {
  // Heat that fades by a tenth in a unit of time. Steps last from 0.2 to 1.8 of those.
  const auto heated = [](std::uint64_t seed) {
    ps::Random random(seed);
    ps::Steps log{random.normal(2, 500), Matrix(1, 500)};
    double time = 0;
    double heat = 0;
    for (Index t = 0; t < log.labels.cols(); ++t) {
      const double interval = random.uniform(0.2, 1.8);
      log.observations(1, t) = time += interval;
      log.labels(t) = heat += interval * (log.observations(0, t) - 0.1 * heat);
    }
    return log;
  };
  ps::Dataset<ps::Values> logs({.clock = 1});
  for (std::uint64_t seed = 1; seed < 5; ++seed) {
    const ps::Steps log = heated(seed);
    logs.add(log.observations, log.labels);
  }
  const ps::Steps test = heated(5);
  std::array<Matrix, 2> estimates;
  run_on_ranks(2, [&](const ps::Cluster& cluster) {
    estimates[cluster.rank()] = fit_quickly(RankShare<ps::Values>(logs, cluster.rank()),
                                            ps::Method::state_space, {.cluster = &cluster})
                                    .filter(test.observations);
  });
  CHECK(estimates[0] == estimates[1]);
  // The intervals vary by 0.46 of their mean, and so would a filter's error that ignored them.
  CHECK(rms((estimates[0] - test.labels).rightCols(400)) < 0.46 / 4 * rms(test.labels));
}

TEST_CASE("with a known start, position follows from speed far from the training range", "[slow]") {
  ps::Random random(6);
  const auto drive = [&](Index steps, double start) {
    ps::Steps log{0.05 * random.normal(1, steps), Matrix(1, steps)};
    double speed = 0;
    for (Index t = 0; t < steps; ++t) {
      speed = 0.98 * speed + 0.2 * random.normal();
      log.observations(t) += speed;
      log.labels(t) = t == 0 ? start : log.labels(t - 1) + 0.1 * speed;
    }
    return log;
  };
  ps::Dataset<ps::Values> logs;
  for (int run = 0; run < 30; ++run) {
    const ps::Steps log = drive(200, 5 * random.normal());
    logs.add(log.observations, log.labels);
  }
  const auto model = ps::fit(logs, {.effort = ps::Effort::quick, .threads = 1, .known_start = true});
  double own = 0;
  double summed = 0;
  for (int run = 0; run < 20; ++run) {
    const ps::Steps log = drive(1000, 800);
    Matrix sum = 0.1 * log.observations;
    sum(0) = 800;
    std::partial_sum(sum.data(), sum.data() + sum.size(), sum.data());
    summed += (sum - log.labels).squaredNorm();
    own += (model.estimate(log.observations, {.starts = log.labels.leftCols(1)}).values - log.labels)
               .squaredNorm();
  }
  CHECK(std::sqrt(own / summed) < 1.5);
}

TEST_CASE("no network is trained where a structured rung leaves only noise", "[slow]") {
  const auto model = ps::fit(Spring{0.03}.logs(4000), {.effort = ps::Effort::quick, .threads = 1});
  CHECK(has_rung(model.summary(), "state-space"));
  CHECK(!has_rung(model.summary(), "gated"));
}

TEST_CASE("a network learns what a structured rung leaves", "[slow]") {
  // The sizes of twelve slow disturbances add to the position, which is more than a few units can follow.
  const auto disturbed = [](Index steps, std::uint64_t seed) {
    ps::Steps log = Spring().run(steps, 1, seed);
    Matrix slow = 0.6 * ps::Random(seed + 1).normal(12, steps);
    for (Index t = 1; t < steps; ++t) {
      slow.col(t) += 0.8 * slow.col(t - 1);
    }
    return ps::Steps{ps::detail::stacked(log.observations, slow),
                     log.labels + 0.02 * slow.cwiseAbs().colwise().sum()};
  };
  const ps::Steps log = disturbed(6000, 1);
  ps::Dataset<ps::Values> logs;
  logs.add(log.observations, log.labels);
  const auto model = ps::fit(logs, {.effort = ps::Effort::quick, .threads = 1});
  CHECK(has_rung(model.summary(), "gated on state-space"));
  const ps::Steps test = disturbed(2000, 3);
  const auto error = [&](const auto& fitted) {
    return rms((fitted.filter(test.observations) - test.labels).rightCols(1800));
  };
  CHECK(error(model) < 0.9 * error(ps::StateSpace({.effort = 0.25}).fit(logs, {.corpus = {.threads = 1}})));
}

TEST_CASE("settled outputs of a crop are those of its whole sequence") {
  const auto logs = Spring().logs(5000);
  const ps::Corpus corpus(logs, {.threads = 1});
  const auto model = ps::StateSpace({.order = 2, .most_units = 0}).fit(logs, {.corpus = {.threads = 1}});
  const ps::detail::Evaluation evaluate = ps::detail::evaluation_of(model.parts().core);
  const ps::detail::SettledOutputs<> settled(corpus, evaluate, ps::unlimited_memory);
  const Matrix whole = evaluate(corpus.batch({{0, 0, 5000, 0}}), ps::Pass::causal);
  CHECK(settled(corpus.batch({{0, 3500, 40, 3500}}), ps::Pass::causal) == whole.middleCols(3500, 40));
}
