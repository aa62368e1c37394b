// Times predstate on one thread. See docs/speed.md.
//
//     speed_benchmark [--benchmark_filter=PATTERN]
//     speed_benchmark MODEL LOG.csv...

#include <benchmark/benchmark.h>

#include <iostream>

#include "benchmarks/speed/suites.hpp"

int main(int count, char** words) {
  namespace speed = predstate::speed;
  benchmark::Initialize(&count, words);
  if (count == 2) {
    std::cerr << "Usage: speed_benchmark [--benchmark_filter=PATTERN] [MODEL LOG.csv...]\n";
    return 2;
  }
  try {
    if (count > 2) {
      speed::register_logs(words[1], {words + 2, words + count});
    } else {
      speed::register_kernels();
      speed::register_stream_steps();
      speed::register_features();
    }
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
  }
}
