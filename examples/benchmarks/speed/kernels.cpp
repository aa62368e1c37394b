// Each kernel's rate of single-precision multiply-adds. Gates and activations are not counted as work.

#include "benchmarks/speed/measure.hpp"
#include "benchmarks/speed/suites.hpp"
#include "predstate/filters/gated/gated_filter.hpp"

namespace predstate::speed {
namespace {

/// Multiply-adds a second when nothing is loaded or stored and no result is waited for.
double measure_peak() {
  namespace simd = Eigen::internal;
  using Lanes = detail::Packet<float>;
  constexpr int chains = 12;
  constexpr int rounds = 1'000'000;
  double peak = 0;
  for (int attempt = 0; attempt < 20; ++attempt) {
    const double began = processor_seconds();
    // Numbers that the compiler cannot know.
    const Lanes factor = simd::pset1<Lanes>(static_cast<float>(1 / (2 + began)));
    Lanes sums[chains];
#pragma GCC unroll 12
    for (int i = 0; i < chains; ++i) {
      sums[i] = simd::pset1<Lanes>(static_cast<float>(began + i));
    }
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Lanes& sum : sums) {
        sum = simd::pmadd(sum, factor, factor);
      }
    }
#pragma GCC unroll 12
    for (const Lanes& sum : sums) {
      benchmark::DoNotOptimize(simd::predux(sum));
    }
    peak =
        std::max(peak, double{chains} * rounds * detail::packet_size<float> / (processor_seconds() - began));
  }
  return peak;
}

template <class Kernel>
void time_kernel(benchmark::State& state, Index multiply_adds, const Kernel& kernel) {
  static const double peak = measure_peak();
  const double began = processor_seconds();
  for ([[maybe_unused]] const auto round : state) {
    kernel();
    benchmark::ClobberMemory();
  }
  const double rate = static_cast<double>(multiply_adds * state.iterations()) / (processor_seconds() - began);
  state.counters["peak"] = peak;
  state.counters["percent_of_peak"] = 100 * rate / peak;
}

detail::Dense filled_layer(Index outputs, Index inputs) {
  detail::Dense layer(outputs, inputs);
  layer.parameters().setRandom();
  return layer;
}

void time_layer(benchmark::State& state) {
  const detail::Dense layer = filled_layer(state.range(0), state.range(1));
  const Eigen::MatrixXf inputs = Eigen::MatrixXf::Random(layer.input_size(), state.range(2));
  Eigen::MatrixXf outputs(layer.output_size(), inputs.cols());
  time_kernel(state, outputs.rows() * inputs.size(), [&] { layer.apply(inputs, outputs); });
}

void time_weight_gradient(benchmark::State& state) {
  const Eigen::MatrixXf slopes = Eigen::MatrixXf::Random(state.range(0), state.range(2));
  const Eigen::MatrixXf inputs = Eigen::MatrixXf::Random(state.range(1), state.range(2));
  Eigen::MatrixXf gradient = Eigen::MatrixXf::Zero(slopes.rows(), inputs.rows());
  time_kernel(state, slopes.rows() * inputs.size(),
              [&] { detail::multiply(slopes, inputs.transpose(), gradient, detail::Write::add); });
}

void time_gated_step(benchmark::State& state) {
  constexpr Index units = 32;
  constexpr Index sensors = 4;
  const detail::GatedFilter filter{filled_layer(4 * units, sensors), filled_layer(4 * units, units),
                                   filled_layer(units, units)};
  const Eigen::MatrixXf observations = Eigen::MatrixXf::Random(sensors, state.range());
  Eigen::MatrixXf states = Eigen::MatrixXf::Zero(units, state.range());
  Eigen::MatrixXf next = states;
  Scratch scratch;
  time_kernel(state, (4 * (sensors + units) + units) * states.size(), [&] {
    filter.step(0, states, observations, next, scratch);
    states.swap(next);
  });
}

}  // namespace

void register_kernels() {
  const std::vector<std::string> sizes{"outputs", "inputs", "columns"};
  benchmark::RegisterBenchmark("kernel/layer", time_layer)
      ->ArgNames(sizes)
      ->ArgsProduct({{32, 128}, {32}, {1, 2, 16}})
      ->Args({288, 192, 16});
  benchmark::RegisterBenchmark("kernel/weight_gradient", time_weight_gradient)
      ->ArgNames(sizes)
      ->ArgsProduct({{128}, {3, 32}, {1024}});
  benchmark::RegisterBenchmark("kernel/gated_step", time_gated_step)->ArgName("columns")->Arg(1)->Arg(16);
}

}  // namespace predstate::speed
