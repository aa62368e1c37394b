#include "predstate/filters/kalman/kalman.hpp"

#include "predstate/learners/ridge.hpp"
#include "predstate/smach/smach.hpp"
#include "robots/kalman.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/landmarks.hpp"
#include "support/simulated.hpp"

namespace {

const ps::TrainingOptions on_one_thread{.corpus = {.threads = 1}};

ps::Dataset<ps::Values> drives_among_landmarks(Index steps, const LandmarkWorld& world = {}) {
  return dataset_of({world.drive(steps, 1)}, {.angles = {2}});
}

/// Trained on logs in which a tenth of the sightings are wrong.
const ps::Kalman::Model& localiser() {
  static const auto model = ps::Kalman().fit(drives_among_landmarks(1500, {0.1}), on_one_thread);
  return model;
}

double position_error(const Matrix& estimates, const ps::Steps& log, Index first = 0) {
  return rms(Matrix(estimates - log.labels).block(0, first, 2, log.labels.cols() - first));
}

}  // namespace

TEST_CASE("on a linear system the learned Kalman smoother equals RTS") {
  const robots::System system = robots::find_system("oscillator");
  // Without the speeds among the labels it must add rates to its state.
  const bool has_speeds = GENERATE(true, false);
  const auto labels = [&](const Matrix& states) { return has_speeds ? states : system.labels(states); };
  ps::Random random(1);
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 4; ++i) {
    const robots::Trajectory run = robots::simulate(system, 2000, random);
    logs.add(run.observations, labels(run.states));
  }
  const auto model = ps::Kalman({.effort = 0.25}).fit(logs, {.corpus = {.threads = 1}, .forecast = 3});
  robots::Trajectory run = robots::simulate(system, 300, random);
  // A gap of 0.1 times the optimal error adds half a percent to that error. Differences of positions only
  // approximate the speeds, and a gap of 0.25 adds 3%.
  const double gap = has_speeds ? 0.1 : 0.25;
  const auto check = [&](const Matrix& learned, const robots::Estimate& exact, Index lead) {
    const Matrix error = labels(exact.mean.leftCols(300 - lead) - run.states.rightCols(300 - lead));
    CHECK(rms(learned - labels(exact.mean)) < gap * rms(error));
  };
  check(model.smooth(run.observations), robots::kalman_smoother(system, run.observations), 0);
  check(model.filter(run.observations), robots::kalman_filter(system, run.observations), 0);
  check(model.forecast(run.observations, 3), robots::kalman_forecast(system, run.observations, 3), 3);
}

TEST_CASE("a Kalman smoother that has learned among landmarks") {
  SECTION("finds them and itself, despite wrong sightings") {
    CHECK_THAT(localiser().summary().rungs.front().structure,
               mentions("4 distances to landmarks; 4 directions to landmarks; driven by row 0, row 1"));
    const ps::Steps log = LandmarkWorld{0.1}.drive(400, GENERATE(2, 3, 4));
    const double smoothed = position_error(localiser().smooth(log.observations), log);
    const double filtered = position_error(localiser().filter(log.observations), log, 100);
    // Even the first steps, before any sighting, are better than one range.
    CHECK(smoothed < LandmarkWorld::range_noise / 2);
    CHECK(filtered < LandmarkWorld::range_noise);
  }

  SECTION("finds its place again when it is carried elsewhere") {
    const ps::Steps before = LandmarkWorld().drive(200, 5);
    const ps::Steps after = LandmarkWorld().drive(200, 8);
    const Matrix observations = ps::detail::side_by_side({before.observations, after.observations});
    REQUIRE((before.labels.col(199) - after.labels.col(0)).head(2).norm() > 2);
    CHECK(position_error(localiser().filter(observations).rightCols(200), after, 60) <
          LandmarkWorld::range_noise);
    CHECK(position_error(localiser().smooth(observations).rightCols(200), after, 15) <
          LandmarkWorld::range_noise);
  }

  SECTION("has Jacobians that match finite differences") {
    namespace kernels = ps::detail::kernels;
    const auto& filter = localiser().parts().core.forward();
    const Index size = filter.shape.size;
    ps::Random random(1);
    Matrix probe = random.normal(filter.shape.probe_size(), 1);
    // The next state and the expected readings, and beside them their slopes.
    const auto linearised = [&](const Vector& state) {
      Vector values(size + filter.shape.sensors);
      Matrix slopes(size, values.size());
      kernels::linearise_motion(&filter.shape, filter.coordinates.data(), filter.terms.data(), state.data(),
                                probe.data(), values.data(), slopes.data());
      values.head(size) += state;
      for (Index s = 0; s < filter.shape.sensors; ++s) {
        values(size + s) = -kernels::reading_error(&filter.shape, filter.coordinates.data(),
                                                   filter.terms.data(), &filter.sensors[s], 0.0, state.data(),
                                                   probe.data(), &slopes(0, size + s));
      }
      return std::pair(values, slopes);
    };
    const Vector state = 0.5 * random.normal(size, 1);
    for (Index i = 0; i < size; ++i) {
      const Vector nudge = 1e-6 * Vector::Unit(size, i);
      const Vector difference = (linearised(state + nudge).first - linearised(state - nudge).first) / 2e-6;
      CHECK(largest_difference(difference, linearised(state).second.row(i).transpose()) < 1e-6);
    }
  }

  SECTION("has a finite state whatever the inputs") {
    const auto& smoother = localiser().parts().core;
    const double size = GENERATE(1.0, 1e3, 1e300);
    const Matrix inputs = size * ps::Random(1).normal(smoother.input_size(), 200);
    const ps::detail::Packing packing(1, inputs.cols());
    CHECK(ps::detail::rolled_out(smoother.forward(), {packing}, inputs).allFinite());
    ps::Scratch scratch;
    Matrix outputs(smoother.output_size(), inputs.cols());
    smoother.smooth({packing, scratch, ps::Executor()}, inputs, outputs);
    CHECK(outputs.allFinite());
  }

  SECTION("is saved, and refused if its parts do not fit") {
    const Matrix observations = LandmarkWorld().drive(60, 2).observations;
    CHECK(ps::from_bytes<ps::Kalman::Model>(ps::to_bytes(localiser())).smooth(observations) ==
          localiser().smooth(observations));
    using Filter = ps::Kalman::Result;
    for (const auto spoil :
         {+[](Filter& f) { f.terms.back().bases[0] = f.shape.bases; },
          +[](Filter& f) { f.sensors[0].axes[1] = f.shape.size; },
          +[](Filter& f) { f.sensors[0].row = f.input_rows; }, +[](Filter& f) { f.seeds.pop_back(); },
          +[](Filter& f) { f.prior[0] = missing; }}) {
      Filter filter = localiser().parts().core.forward();
      spoil(filter);
      CHECK_THROWS_WITH(filter.validate(), mentions("do not fit together"));
    }
  }
}

TEST_CASE("without a heading among its labels a Kalman smoother follows the course") {
  const auto without_heading = [](ps::Steps log) {
    return ps::Steps{log.observations, log.labels.topRows(2)};
  };
  const auto model =
      ps::Kalman().fit(dataset_of({without_heading(LandmarkWorld().drive(1500, 1))}), on_one_thread);
  const ps::Steps log = without_heading(LandmarkWorld().drive(300, 2));
  CHECK_THAT(model.summary().rungs.front().structure, mentions("their course"));
  CHECK(position_error(model.smooth(log.observations), log) < LandmarkWorld::range_noise);
}

TEST_CASE("a Kalman smoother takes the user's own motion and sensors") {
  double fault = 0;
  const auto motion = [&](ps::Input labels, ps::Input readings, ps::Output next) {
    next(0, 0) = labels(0, 0) + fault + LandmarkWorld::interval * readings(0, 1) * std::cos(labels(2, 0));
    next(1, 0) = labels(1, 0) + LandmarkWorld::interval * readings(0, 1) * std::sin(labels(2, 0));
    next(2, 0) = labels(2, 0) + LandmarkWorld::interval * readings(1, 1);
  };
  const auto sensor = [&](Index row, ps::Input labels) {
    return row < 2 ? missing : LandmarkWorld::sighting(row, labels(0, 0) + fault, labels(1, 0), labels(2, 0));
  };
  const auto model = ps::Kalman({.motion = motion}).fit(drives_among_landmarks(500), on_one_thread);
  const auto with_sensor = ps::Kalman({.sensor = sensor}).fit(drives_among_landmarks(500), on_one_thread);
  const ps::Steps log = LandmarkWorld().drive(150, 2);
  CHECK(position_error(model.smooth(log.observations), log) < LandmarkWorld::range_noise / 2);
  CHECK(position_error(with_sensor.smooth(log.observations), log) < LandmarkWorld::range_noise / 2);
  // They rely on the functions: a metre's fault in those shows in the estimates.
  fault = 1;
  CHECK(position_error(model.smooth(log.observations), log) > LandmarkWorld::range_noise);
  CHECK(position_error(with_sensor.smooth(log.observations), log) > LandmarkWorld::range_noise);
  fault = 0;
  CHECK_THROWS_WITH(ps::to_bytes(model), mentions("cannot be saved"));

  ps::Stream stream = model.stream({.lag = 2});
  const Index before = allocation_count();
  for (Index t = 0; t < 20; ++t) {
    stream.push(log.observations.col(t));
  }
  const Index after = allocation_count();
  CHECK(after == before);
}

TEST_CASE("a Kalman smoother does not depend on threads or the cache", "[threads]") {
  const auto logs = drives_among_landmarks(200);
  const auto filter_of = [&](const ps::CorpusOptions& options) {
    return ps::to_bytes(ps::Kalman().fit(logs, {.corpus = options}).parts().core);
  };
  const std::string expected = filter_of({.threads = 1});
  CHECK((filter_of({.threads = 3, .cache_bytes = 0}) == expected));
}

TEST_CASE("Kalman filters in a smoothing machine approach RTS") {
  const robots::System system = oscillator();
  const auto model =
      ps::Smach{ps::Kalman(), ps::Ridge()}.fit(dataset_of(simulate_logs(system, 20, 100, 1)), on_one_thread);
  const ps::Steps log = simulate_logs(system, 1, 400, 2).front();
  const Matrix exact = system.labels(robots::kalman_smoother(system, log.observations).mean);
  CHECK(rms(model.smooth(log.observations) - log.labels) < 1.08 * rms(exact - log.labels));
}
