#pragma once

// Small seeded data sets. Needs the CMake target `predstate_robots`.

#include <cmath>
#include <string>
#include <vector>

#include "predstate/core/dataset.hpp"
#include "robots/systems.hpp"
#include "support/matrices.hpp"

namespace robots = predstate::robots;

using Logs = std::vector<ps::Steps>;

/// A linear system with two sensors of its first label and one of its second.
inline robots::System oscillator() {
  robots::System system = robots::find_system("oscillator");
  system.sensor_names = {"x_sensor", "other_x_sensor", "y_sensor"};
  system.sense = [](const Vector& state) { return Vector{{state(0), state(0), state(1)}}; };
  system.sensor_noise = Vector::Constant(3, 0.5);
  return system;
}

inline Logs simulate_logs(const robots::System& system, Index count, Index steps, std::uint64_t seed) {
  ps::Random random(seed);
  Logs logs;
  for (Index i = 0; i < count; ++i) {
    const robots::Trajectory run = robots::simulate(system, steps, random);
    logs.push_back({run.observations, run.labels});
  }
  return logs;
}

/// A Markov chain that now and then draws a new tag by `shares`. Tag k shows as k plus noise of this size.
inline Logs switching_logs(const std::vector<double>& shares, double noise, Index count, Index steps,
                           std::uint64_t seed) {
  ps::Random random(seed);
  Logs logs;
  for (Index i = 0; i < count; ++i) {
    Matrix tags(1, steps);
    for (Index t = 0, tag = 0; t < steps; ++t) {
      if (t == 0 || random.uniform() < 0.1) {
        double draw = random.uniform();
        for (tag = 0; tag + 1 < std::ssize(shares) && draw >= shares[tag]; ++tag) {
          draw -= shares[tag];
        }
      }
      tags(t) = static_cast<double>(tag);
    }
    logs.push_back({tags + noise * random.normal(1, steps), tags});
  }
  return logs;
}

inline ps::Dataset<ps::Values> dataset_of(const Logs& logs, const ps::Schema& schema = {}) {
  ps::Dataset<ps::Values> dataset(schema);
  for (const ps::Steps& log : logs) {
    dataset.add(log.observations, log.labels);
  }
  return dataset;
}

/// The labels are numbers into `names`.
inline ps::Dataset<ps::Tags> tagged_dataset(const Logs& logs, const std::vector<std::string>& names) {
  ps::Dataset<ps::Tags> dataset;
  for (const ps::Steps& log : logs) {
    std::vector<std::string> tags;
    for (const double tag : log.labels.row(0)) {
      tags.push_back(std::isnan(tag) ? "" : names.at(static_cast<Index>(tag)));
    }
    dataset.add(log.observations, tags);
  }
  return dataset;
}
