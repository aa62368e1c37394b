#include "benchmarks/speed/measure.hpp"

#include <sys/resource.h>

#include <ctime>

namespace predstate::speed {

double processor_seconds() {
  timespec own{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  return static_cast<double>(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(children.ru_utime.tv_usec + children.ru_stime.tv_usec) +
         1e-9 * static_cast<double>(own.tv_nsec);
}

void add_job(const std::string& name, std::function<Job()> prepare) {
  const auto time = [prepare = std::move(prepare)](benchmark::State& state) {
    const Job job = prepare();
    for ([[maybe_unused]] const auto round : state) {
      const double began = processor_seconds();
      job.run();
      state.SetIterationTime(processor_seconds() - began);
    }
    if (job.steps > 0) {
      state.counters["steps"] = {static_cast<double>(job.steps),
                                 benchmark::Counter::kIsIterationInvariantRate};
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), time)->UseManualTime()->Unit(benchmark::kMillisecond);
}

}  // namespace predstate::speed
