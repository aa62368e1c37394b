// Steps are timed one by one, so each time includes one reading of the clock; step/clock times that alone.

#include <Eigen/Cholesky>
#include <chrono>

#include "benchmarks/speed/measure.hpp"
#include "benchmarks/speed/suites.hpp"
#include "benchmarks/speed/workload.hpp"

namespace predstate::speed {
namespace {

constexpr Index timed_steps = 200'000;

/// The textbook filter with sizes known at run time. It keeps its temporaries, so a step allocates nothing.
class PlainKalmanFilter {
 public:
  PlainKalmanFilter(Index states, Index sensors)
      : transition_(0.9 * Matrix::Identity(states, states) + 0.02 * Matrix::Random(states, states)),
        disturbance_(0.05 * Matrix::Identity(states, states)),
        sensing_(Matrix::Random(sensors, states)),
        sensor_noise_(Matrix::Identity(sensors, sensors)),
        mean_(Vector::Zero(states)),
        covariance_(disturbance_) {}

  const Vector& push(const Eigen::Ref<const Vector>& observation) {
    predicted_.noalias() = transition_ * mean_;
    moved_.noalias() = transition_ * covariance_;
    covariance_.noalias() = disturbance_ + moved_ * transition_.transpose();
    sensed_.noalias() = sensing_ * covariance_;
    surprise_covariance_.noalias() = sensor_noise_ + sensed_ * sensing_.transpose();
    gain_ = factor_.compute(surprise_covariance_).solve(sensed_);
    surprise_.noalias() = observation - sensing_ * predicted_;
    mean_.noalias() = predicted_ + gain_.transpose() * surprise_;
    covariance_.noalias() -= sensed_.transpose() * gain_;
    return mean_;
  }

 private:
  Matrix transition_, disturbance_, sensing_, sensor_noise_;
  Vector mean_, predicted_, surprise_;
  Matrix covariance_, moved_, sensed_, surprise_covariance_;
  /// Transposed.
  Matrix gain_;
  Eigen::LLT<Matrix> factor_;
};

template <class Step>
void time_steps(benchmark::State& state, const std::string& system, const Step& step) {
  const Matrix& observations = Workload::shared(system, timed_steps, timed_steps).logs()[0].observations;
  std::vector<double> nanoseconds;
  nanoseconds.reserve(timed_steps);
  for ([[maybe_unused]] const auto round : state) {
    const auto began = std::chrono::steady_clock::now();
    benchmark::DoNotOptimize(step(observations.col(std::ssize(nanoseconds))));
    nanoseconds.push_back(
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began).count());
  }
  std::ranges::sort(nanoseconds);
  state.counters["median_ns"] = nanoseconds[timed_steps / 2];
  state.counters["p99.9_ns"] = nanoseconds[timed_steps - timed_steps / 1000];
}

void add_steps(const std::string& name, const std::function<void(benchmark::State&)>& time) {
  benchmark::RegisterBenchmark(("step/" + name).c_str(), time)->Iterations(timed_steps);
}

}  // namespace

void register_stream_steps() {
  add_steps("clock", [](benchmark::State& state) {
    time_steps(state, "oscillator", [](const auto& observation) { return observation(0); });
  });
  add_steps("kalman", [](benchmark::State& state) {
    PlainKalmanFilter filter(4, 2);
    time_steps(state, "oscillator", [&](const auto& observation) { return filter.push(observation)(0); });
  });
  for (const Subject& subject : subjects) {
    add_steps(subject.name, [&subject](benchmark::State& state) {
      auto stream = model_of(subject).stream();
      time_steps(state, subject.system,
                 [&](const auto& observation) { return stream.push(observation).values(0); });
    });
  }
}

}  // namespace predstate::speed
