#pragma once

#include <cmath>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/schema.hpp"

namespace predstate::detail {

/// One standardised number that is read from an observation row.
struct Channel {
  enum class Reading : unsigned char { plain, cosine, sine, interval };

  Index row = 0;
  Reading reading = Reading::plain;
  double mean = 0;
  /// 0 for a channel that never varied in training.
  double gain = 1;
  /// How far a standardised value may jump in one step before it is taken for a fault.
  double largest_jump = std::numeric_limits<double>::infinity();
  /// Missing often enough in training for a model to learn what that means.
  bool flagged = false;
  /// Flagged, and away for so long that its past says nothing, like a landmark out of view. Its gaps read
  /// as 0, where those of other channels are filled in.
  bool comes_and_goes = false;

  /// What a channel remembers within a sequence.
  struct Memory {
    double accepted = 0;
    /// A first reading is compared with the training mean, and given much more room.
    double steps_since = 500;
    double time = missing;
  };

  /// The standardised value, or NaN if it is missing or wild.
  double read(double observation, Memory& memory) const {
    const double value = (reading == Reading::plain ? observation : derive(observation, memory)) - mean;
    if (gain == 0) {
      return 0;
    }
    const double standard = value * gain;
    if (std::abs(standard - memory.accepted) <= largest_jump * memory.steps_since ||
        std::abs(standard) <= largest_jump) [[likely]] {
      memory.accepted = standard;
      memory.steps_since = 1;
      return standard;
    }
    ++memory.steps_since;
    return missing;
  }

  static void fields(auto& self, auto& archive) {
    archive(self.row, self.reading, self.mean, self.gain, self.largest_jump, self.flagged,
            self.comes_and_goes);
  }

 private:
  double derive(double observation, Memory& memory) const {
    if (reading != Reading::interval) {
      return reading == Reading::cosine ? std::cos(observation) : std::sin(observation);
    }
    const double interval = observation - memory.time;
    if (interval < 0) {
      fail("the clock runs backwards, by ", -interval, "; is this the start of another sequence?");
    }
    memory.time = observation;
    return std::isnan(interval) ? (gain == 1 && mean == 0 ? missing : mean) : interval;
  }
};

/// An observation row of category numbers, coded by one indicator each. Any other number sets none.
struct Categories {
  Index row = 0;
  Index count = 0;

  static void fields(auto& self, auto& archive) { archive(self.row, self.count); }
};

}  // namespace predstate::detail
