#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "predstate/core/matrix.hpp"

namespace predstate::speed {

/// Processor time so far, of this process and of the commands that it has run.
double processor_seconds();

/// A piece of work, and how many steps it covers; 0 if it has no rate.
struct Job {
  Index steps;
  std::function<void()> run;
};

/// Registers a benchmark of a job's processor time. `prepare` is not timed, and runs only if it is selected.
void add_job(const std::string& name, std::function<Job()> prepare);

}  // namespace predstate::speed
