#include "robots/systems.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <set>

#include "robots/models.hpp"
#include "support/catch.hpp"

namespace predstate::robots {
namespace {

TEST_CASE("every system names each row once and repeats itself for a seed") {
  for (const std::string& name : system_names()) {
    CAPTURE(name);
    const System system = find_system(name);
    Random random(1);
    Random twin(1);
    const Trajectory run = simulate(system, 20, random);
    CHECK(run.observations == simulate(system, 20, twin).observations);
    CHECK(run.observations.cols() == 20);

    std::vector<std::string> columns = system.observation_names();
    CHECK(std::ssize(columns) == run.observations.rows());
    CHECK(std::ssize(system.state_names) == run.states.rows());
    CHECK(std::ssize(system.label_names()) == run.labels.rows());
    CHECK(run.labels.bottomRows(1) == run.states.row(system.label_rows.back()));
    columns.insert(columns.end(), system.state_names.begin(), system.state_names.end());
    CHECK(std::set(columns.begin(), columns.end()).size() == columns.size());
  }
}

TEST_CASE("bad requests get a clear error") {
  Random random(1);
  CHECK_THROWS_WITH(find_system("unicycle"), mentions("'unicycle'") && mentions("cartpole, bicycle"));
  CHECK_THROWS_WITH(simulate(tracker(), 0, random), mentions("at least one step"));
  CHECK_THROWS_WITH(mean_distance(Matrix::Zero(2, 3), Matrix::Zero(4, 3)), mentions("2 by 3"));
}

TEST_CASE("a direct sensor reads its label with the stated noise") {
  const System system = find_system(GENERATE("cartpole", "oscillator", "tracker"));
  REQUIRE(system.direct_sensor.has_value());
  const auto [observation_row, label_row] = *system.direct_sensor;
  Random random(1);
  const Trajectory run = simulate(system, 10000, random);
  const double error = (run.observations.row(observation_row) - run.labels.row(label_row)).norm() / 100;
  // The deviation of n normal values has a relative standard error of 1 / sqrt(2 n).
  CHECK(error == Approx(system.sensor_noise(observation_row)).epsilon(4 / std::sqrt(2 * run.labels.cols())));
}

Vector step_without_noise(const System& system, const Vector& state, const Vector& controls) {
  return system.step(state, controls, Vector::Zero(system.disturbance_noise.size()));
}

TEST_CASE("the policy holds each system still at its balance point") {
  const System system = find_system(GENERATE("cartpole", "bicycle", "helicopter", "swimmer", "pendulum"));
  CAPTURE(system.name);
  const Vector next = step_without_noise(system, system.balance, system.policy(system.balance));
  CHECK((next - system.balance).norm() < 1e-12);
}

TEST_CASE("long runs keep the spread of the first step") {
  const System system =
      find_system(GENERATE("cartpole", "bicycle", "helicopter", "swimmer", "oscillator", "pendulum"));
  CAPTURE(system.name);
  Random random(3);
  constexpr int runs = 20;
  Vector variances = Vector::Zero(system.balance.size());
  for (int run = 0; run < runs; ++run) {
    const Matrix offsets = simulate(system, 4000, random).states.colwise() - system.balance;
    variances += offsets.cwiseAbs2().rowwise().mean() / runs;
  }
  const Vector growth = variances.cwiseQuotient(system.start_covariance.diagonal()).cwiseSqrt();
  CHECK(growth.maxCoeff() < 1.5);
  CHECK(growth.minCoeff() > 0.5);
}

TEST_CASE("the bicycle stays up with its policy and falls without it") {
  constexpr double fallen = 12 * std::numbers::pi / 180;
  System system = bicycle();
  Random random(4);
  CHECK(simulate(system, 50000, random).states.row(0).cwiseAbs().maxCoeff() < fallen);
  system.policy = [](const Vector&) -> Vector { return Vector::Zero(2); };
  CHECK(simulate(system, 1000, random).states.row(0).cwiseAbs().maxCoeff() > fallen);
}

/// Kinetic energy, momentum along x and y, and angular momentum, summed rod by rod.
Eigen::Vector4d swimmer_totals(const Vector& state) {
  using Point = std::complex<double>;
  using Points = Eigen::Array3cd;
  Points middles;
  Points velocities;
  Point joint;
  Point joint_velocity;
  for (Index link = 0; link < 3; ++link) {
    const Point rod = std::polar(1.0, state(2 + link));
    const Point sweep = Point(0, state(7 + link)) * rod;
    middles(link) = joint + rod / 2.0;
    velocities(link) = joint_velocity + sweep / 2.0;
    joint += rod;
    joint_velocity += sweep;
  }
  middles += Point(state(0), state(1)) - middles.mean();
  velocities += Point(state(5), state(6)) - velocities.mean();
  return {velocities.abs2().sum() / 2 + state.tail(3).squaredNorm() / 24, velocities.sum().real(),
          velocities.sum().imag(),
          (middles.conjugate() * velocities).sum().imag() + state.tail(3).sum() / 12};
}

TEST_CASE("the swimmer keeps its energy and momentum unless something acts on it") {
  const Vector start{{0.3, -0.2, 0.5, -0.4, 0.9, 0.2, 0.1, 1.0, -0.7, 0.4}};
  const auto change = [&](Drag drag, const Vector& torques) -> Eigen::Vector4d {
    const System system = swimmer(drag);
    Vector state = start;
    for (int step = 0; step < 200; ++step) {
      state = step_without_noise(system, state, torques);
    }
    return swimmer_totals(state) - swimmer_totals(start);
  };
  constexpr Drag vacuum{.across = 0, .along = 0};
  CHECK(change(vacuum, Vector::Zero(2)).norm() < 1e-6);
  CHECK(change(vacuum, Vector{{0.05, -0.03}}).tail(3).norm() < 1e-5);
  CHECK(change({}, Vector::Zero(2))(0) < -0.9 * swimmer_totals(start)(0));
}

}  // namespace
}  // namespace predstate::robots
