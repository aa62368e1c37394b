#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/detail/kernel.hpp"

// Tells junk from readings. A reading is junk if it is far from what its own past and a neighbour predict,
// unless the readings after it confirm it.

namespace predstate::detail {

/// A change may be this many times the largest that has been normal.
inline constexpr double change_margin = 2.5;

namespace kernels {

/// What is normal for one row, in the user's units. The default admits every finite number.
struct Guard {
  // `jump` is the largest normal change from one reading to the next, and `low` and `high` bound the normal
  // values. `period` is an angle's full turn, else 0. `repeats` tells whether the row often reads exactly the
  // same twice. If `witness` is a row, `slope` times its reading plus `offset` predicts this one. A new level
  // near the range is doubted for `patience` readings. `code`, unless it is NaN, is what the logger writes
  // for no reading.
  PREDSTATE_MEMBERS(wide jump = HUGE_VAL; wide low = -HUGE_VAL; wide high = HUGE_VAL; wide period = 0;
                    bool repeats = true; integer witness = -1; wide slope = 0; wide offset = 0;
                    wide patience = 2; wide code = NAN;);

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Admits what another guard admits, too, unless that has seen no change to go by.
  void widen_to(const Guard& other) {
    if (std::isfinite(other.jump)) {
      jump = std::max(jump, other.jump);
      cover(other.low);
      cover(other.high);
      code = std::isnan(code) ? other.code : code;
    }
  }

  /// Whether a reading is within the normal range, or outside by no more than its width.
  [[nodiscard]] bool is_near(double value) const {
    return std::max(low - value, value - high) <= std::max(high - low, jump);
  }

  static void fields(auto& self, auto& archive) {
    archive(self.jump, self.low, self.high, self.period, self.repeats, self.witness, self.slope, self.offset,
            self.patience, self.code);
  }
};

/// What a guard remembers within a sequence.
struct GuardMemory {
  // `allowance` is the largest change that passes without doubt; it rises while the row is lively. `silent`
  // counts the steps without a reading. `run` counts doubted readings that confirm each other, the last of
  // which is `doubted`. `lost` is set until the first reading is accepted, and again by one far outside.
  PREDSTATE_MEMBERS(wide accepted = NAN; wide allowance = 0; wide silent = 0; wide doubted = NAN;
                    wide run = 0; bool lost = true;);
};

PREDSTATE_FUNCTION(wide, distance_between, (), (wide a, wide b, wide period))
({ return fabs(period > 0 ? remainder(a - b, period) : a - b); });

// For a reading that changed by more than is normal: 0 if it is junk, 1 if it is plausible after all, and 2
// if it confirms a new level.
PREDSTATE_FUNCTION(integer, judge_doubtful, (distance_between),
                   (const Guard* guard, GuardMemory* memory, wide value, wide witness))
({
  const wide width = larger(guard->high - guard->low, guard->jump);
  const wide outside = larger(larger(guard->low - value, value - guard->high), 0.0);
  const wide farthest = 10;
  const bool is_near = outside <= width;
  const bool is_far = outside > farthest * width;
  const wide change = distance_between(value, memory->accepted, guard->period);
  const wide allowance = larger(memory->allowance, guard->jump) * sqrt(1 + memory->silent);
  const bool is_stale = memory->lost || memory->silent > 0 || memory->accepted < guard->low - width ||
                        memory->accepted > guard->high + width;
  const wide miss = fabs(value - guard->slope * witness - guard->offset);
  if (change <= allowance || (is_near && is_stale) || (!is_far && miss <= guard->jump && 3 * miss < change)) {
    return 1;
  }
  const bool is_stuck = value == memory->doubted && (is_far || !guard->repeats);
  const bool agrees = is_near || distance_between(value, memory->doubted, guard->period) <= allowance;
  memory->run = !agrees ? 1 : is_stuck ? larger(memory->run, 1.0) : memory->run + 1;
  memory->doubted = value;
  memory->lost = memory->lost || !is_near;
  return memory->run > guard->patience + (is_near ? 0 : smaller(outside / width, farthest)) ? 2 : 0;
});

// Judges the next reading, as `judge_doubtful` does. What is not finite, or is the code, counts as no
// reading.
PREDSTATE_FUNCTION(integer, admit, (distance_between, judge_doubtful),
                   (const Guard* guard, GuardMemory* memory, wide value, wide witness, wide margin))
({
  const wide change = distance_between(value, memory->accepted, guard->period);
  const wide calming = 0.9;
  integer verdict = 0;
  if (!isfinite(value) || value == guard->code) {
    memory->silent += 1;
    return 0;
  }
  verdict = change <= memory->allowance ? 1 : judge_doubtful(guard, memory, value, witness);
  if (verdict > 0) {
    memory->allowance = larger(larger(guard->jump, calming * memory->allowance), margin * change);
    memory->accepted = value;
    memory->silent = 0;
    memory->run = 0;
    memory->lost = false;
  }
  return verdict;
});

PREDSTATE_FUNCTION(void, screen_step, (admit),
                   (const Guard* guards, GuardMemory* memories, integer rows, wide margin,
                    const wide* readings, wide* screened))
({
  for (integer row = 0; row < rows; ++row) {
    const wide witness = guards[row].witness < 0 ? NAN : readings[guards[row].witness];
    screened[row] =
        admit(guards + row, memories + row, readings[row], witness, margin) > 0 ? readings[row] : NAN;
  }
});

}  // namespace kernels

using kernels::distance_between;
using kernels::Guard;
using kernels::GuardMemory;

/// Copies the next steps of a sequence, with NaN for junk, judging each by the steps up to it.
inline void screen(const std::vector<Guard>& guards, std::vector<GuardMemory>& memories, Input readings,
                   Output screened, const Scratch& scratch) {
  for (Index t = 0; t < readings.cols(); ++t) {
    call(kernels::screen_step, scratch, guards, memories, readings.rows(), change_margin,
         column_of(readings, t), column_of(screened, t));
  }
}

/// Gives a screened sequence back the readings that later ones confirmed.
inline void restore_confirmed(const std::vector<Guard>& guards, Input readings, Output screened) {
  const Index steps = readings.cols();
  for (Index row = 0; row < readings.rows(); ++row) {
    const Guard& guard = guards[row];
    GuardMemory memory;
    Index run_start = 0;
    const auto is_reading = [&](Index t) {
      return std::isfinite(readings(row, t)) && readings(row, t) != guard.code;
    };
    const auto restore_until = [&](Index end) {
      for (Index t = run_start; t < end; ++t) {
        screened(row, t) = is_reading(t) ? readings(row, t) : missing;
      }
    };
    for (Index t = 0; t < steps; ++t) {
      const double witness = guard.witness < 0 ? missing : readings(guard.witness, t);
      if (kernels::admit(&guard, &memory, readings(row, t), witness, change_margin) == 2) {
        restore_until(t);
      }
      run_start = memory.run == 1 && is_reading(t) ? t : run_start;
    }
    // A sequence too short to confirm its only level.
    if (std::isnan(memory.accepted) && memory.run > 1) {
      restore_until(steps);
    }
  }
}

/// Whether screening has set any reading aside.
inline bool has_junk(Input readings, Input screened) {
  for (Index t = 0; t < readings.cols(); ++t) {
    for (Index row = 0; row < readings.rows(); ++row) {
      if (std::isnan(screened(row, t)) && !std::isnan(readings(row, t))) {
        return true;
      }
    }
  }
  return false;
}

/// A whole sequence with NaN for junk.
inline Matrix screened_whole(const std::vector<Guard>& guards, Input readings) {
  Matrix screened(readings.rows(), readings.cols());
  std::vector<GuardMemory> memories(guards.size());
  screen(guards, memories, readings, screened, Scratch());
  if (has_junk(readings, screened)) {
    restore_confirmed(guards, readings, screened);
  }
  return screened;
}

/// Whether every reading is so normal that no part of them is screened differently by itself.
inline bool are_beyond_doubt(const std::vector<Guard>& guards, Input readings) {
  for (Index row = 0; row < readings.rows(); ++row) {
    const Guard& guard = guards[row];
    for (Index t = 0; t < readings.cols(); ++t) {
      const double value = readings(row, t);
      if (!std::isnan(value) &&
          (!guard.is_near(value) || value == guard.code ||
           (t > 0 && distance_between(value, readings(row, t - 1), guard.period) > guard.jump))) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace predstate::detail
