#pragma once

#include "predstate/filters/carried/instruments.hpp"
#include "predstate/filters/carried/turns.hpp"

// What happens at every step: the body turns, and the references' readings are added up in the world.

namespace predstate::detail::kernels {

// Returns 1 if a reading is flagged as missing, and otherwise 0. Readings count up to 1,000 deviations.
PREDSTATE_FUNCTION(real, read_triad, (add_vector), (const Triad* triad, const real* inputs, real* vector))
({
  const real farthest = 1000;
  real sum[3] = {triad->offset[0], triad->offset[1], triad->offset[2]};
  real absent = 0;
  for (integer i = 0; i < 3; ++i) {
    const real reading = inputs[triad->rows[i]];
    add_vector(sum,
               fabs(reading) < farthest ? reading
               : reading > 0            ? farthest
                                        : -farthest,
               triad->gain + 3 * i, sum);
    absent = triad->flags[i] >= 0 && inputs[triad->flags[i]] > 0 ? 1 : absent;
  }
  vector[0] = sum[0];
  vector[1] = sum[1];
  vector[2] = sum[2];
  return absent;
});

// Writes this step's length, and then remembers the clock's. The first step has no length.
PREDSTATE_KERNEL(time_step, (const Gyroscope* gyroscope, const real* inputs, bool is_first, real* intervals))
({
  const real longest = 1000;
  const real clocked = gyroscope->clock < 0 ? 1 : 1 + gyroscope->clock_gain * inputs[gyroscope->clock];
  intervals[0] = is_first ? 0 : gyroscope->is_reversed ? intervals[1] : clocked;
  intervals[0] = intervals[0] > 0 ? smaller(intervals[0], longest) : 0;
  intervals[1] = isfinite(clocked) ? clocked : 1;
});

// The direction and size of the turn that clipping hides. The peak that is cut off grows with the `run` of
// clipped steps, and with the steepness of the last `rates` before it, which `run` holds second.
PREDSTATE_FUNCTION(void, measure_clipping, (add_vector, scalar_product),
                   (const Triad* triad, const Gyroscope* gyroscope, const real* inputs, const real* rates,
                    real* run, real* hidden))
({
  const real longest_run = 16;
  real deepest = 0;
  hidden[0] = hidden[1] = hidden[2] = 0;
  for (integer row = 0; row < 3; ++row) {
    const real reading = inputs[triad->rows[row]];
    if (reading > gyroscope->high[row] || reading < gyroscope->low[row]) {
      const real* axis = triad->gain + 3 * row;
      const real edge = reading > gyroscope->high[row] ? gyroscope->high[row] : gyroscope->low[row];
      const real depth = smaller((real)fabs(reading / edge - 1) / gyroscope->clip_width, (real)1);
      const real size = (real)sqrt(scalar_product(axis, axis));
      if (run[0] == 0) {
        const real last = scalar_product(axis, rates + 6);
        run[1] = (real)larger(fabs(scalar_product(axis, rates + 9) - last),
                              fabs(last - scalar_product(axis, rates + 3))) /
                 size;
      }
      deepest = larger(deepest, depth);
      add_vector(hidden, (real)copysign(depth * (run[0] + depth) * run[1] / size, edge), axis, hidden);
    }
  }
  run[0] = deepest > 0 ? smaller(run[0] + deepest, longest_run) : 0;
});

// Moves the last four `rates`, the oldest first, on by one step. Writes the step's `turn`, and its `doubt`:
// the deviation along one axis, and then the variance about all.
PREDSTATE_FUNCTION(void, measure_turn,
                   (read_triad, measure_clipping, cross_product, add_vector, scalar_product),
                   (const Triad* triad, const Gyroscope* gyroscope, const real* inputs, bool is_first,
                    const real* interval, real* clipped_run, real* rates, real* turn, real* doubt))
({
  const real zero[3] = {0};
  real rate[3];
  real coning[3];
  real change[3];
  const real absent = read_triad(triad, inputs, rate);
  for (integer i = 0; i < 12; i += 3) {
    const real* newer = is_first || i == 9 ? rate : rates + i + 3;
    rates[i] = newer[0];
    rates[i + 1] = newer[1];
    rates[i + 2] = newer[2];
  }
  measure_clipping(triad, gyroscope, inputs, rates, clipped_run, doubt);
  cross_product(rates + 6, rate, coning);
  add_vector(rate, -1, rates + 6, change);
  add_vector(zero, *interval, doubt, doubt);
  add_vector(zero, *interval, rate, turn);
  add_vector(turn, -*interval * gyroscope->trapezoid, change, turn);
  add_vector(turn, *interval * *interval * gyroscope->coning, coning, turn);
  add_vector(turn, gyroscope->clip_gain, doubt, turn);
  // Over a hole in the log, the rate is known only at both ends.
  const real hole = larger(*interval - 2, (real)0);
  const real jerk = scalar_product(change, change);
  doubt[3] = *interval * (gyroscope->noise + gyroscope->speed_noise * scalar_product(rate, rate) +
                          gyroscope->jerk_noise * jerk + gyroscope->gap_noise * absent) +
             hole * hole * jerk / 36;
});

// Turns the attitude and writes its `matrix`. `frames` sums the matrices, through which an error of the bias
// acts, and `noise` the covariance of the turns in the world.
PREDSTATE_FUNCTION(void, carry_attitude,
                   (turn_attitude, rotation_matrix, map_vector, add_vector, add_outer_product),
                   (const Gyroscope* gyroscope, const real* turn, const real* doubt, const real* interval,
                    const real* bias, real* attitude, real* matrix, real* frames, real* noise))
({
  real unbiased[3];
  add_vector(turn, -*interval, bias, unbiased);
  turn_attitude(attitude, unbiased, false, attitude);
  rotation_matrix(attitude, matrix);
  for (integer i = 0; i < 3; ++i) {
    add_vector(frames + 3 * i, *interval, matrix + 3 * i, frames + 3 * i);
    noise[4 * i] += doubt[3];
  }
  if (doubt[0] != 0 || doubt[1] != 0 || doubt[2] != 0) {
    real axis[3];
    map_vector(matrix, doubt, axis);
    add_outer_product(axis, axis, gyroscope->clip_noise, noise);
  }
});

// Adds a reference's reading, in the world, to the first three of `sums`, and its weight to the fourth. The
// reading says nothing of a hole in the log.
PREDSTATE_FUNCTION(void, add_reading, (read_triad, turn_vector, map_vector, add_vector),
                   (const Triad* triad, const Reference* reference, const real* inputs, const real* interval,
                    const real* rate, const real* matrix, const real* ignored, real* sums))
({
  const real longest = 3;
  real reading[3];
  real in_world[3];
  const real lag[3] = {-reference->delay * rate[0], -reference->delay * rate[1], -reference->delay * rate[2]};
  const bool is_filled = read_triad(triad, inputs, reading) > 0;
  const real weight = (1 - *ignored) * smaller(*interval, longest) *
                      (is_filled ? smaller(reference->filled_weight, (real)1) : 1);
  turn_vector(lag, reading);
  map_vector(matrix, reading, in_world);
  add_vector(sums, weight, in_world, sums);
  sums[3] += weight;
});

// The attitude at which the first readings point along their references: the first exactly, and the second as
// well as it can. With only one reference, `attitude` keeps its heading.
PREDSTATE_FUNCTION(void, align_with_readings,
                   (read_triad, see_from_body, cross_product, to_unit_norm, add_outer_product,
                    nearest_rotation),
                   (const Triad* triads, const Reference* references, integer count, const real* inputs,
                    real* attitude))
({
  real first[3];
  real second[3];
  real in_body[3];
  real in_world[3];
  real pairs[9] = {0};
  const real* other_axis = count > 1 ? references[1].axes + 6 : references[0].axes;
  see_from_body(attitude, other_axis, second);
  read_triad(triads, inputs, first);
  if (count > 1) {
    read_triad(triads + 1, inputs, second);
  }
  cross_product(first, second, in_body);
  cross_product(references[0].axes + 6, other_axis, in_world);
  to_unit_norm(first, 3);
  to_unit_norm(in_body, 3);
  to_unit_norm(in_world, 3);
  add_outer_product(references[0].axes + 6, first, 1, pairs);
  add_outer_product(in_world, in_body, 1, pairs);
  nearest_rotation(pairs, attitude);
});

// The squared distance of a reading from its reference.
PREDSTATE_FUNCTION(real, reading_misfit, (read_triad, see_from_body, add_vector, scalar_product),
                   (const Triad* triad, const Reference* reference, const real* inputs, const real* attitude))
({
  real reading[3];
  real expected[3];
  read_triad(triad, inputs, reading);
  see_from_body(attitude, reference->axes + 6, expected);
  add_vector(reading, -1, expected, reading);
  return scalar_product(reading, reading);
});

// Starts from a label's targets, unless the first readings contradict it. Writes the attitude, its
// variance, and 1 for each reference that is to be `ignored`.
PREDSTATE_FUNCTION(void, choose_start, (attitude_of_targets, reading_misfit, align_with_readings),
                   (const Labelling* label, const real* targets, real start_variance, const Triad* triads,
                    const Reference* references, integer count, const real* inputs, real* attitude,
                    real* variance, real* ignored))
({
  // One reading, taken in motion, may be off by half a radian.
  const real cold_variance = (real)0.25;
  bool is_contradicted = false;
  attitude_of_targets(label, targets, attitude);
  for (integer i = 0; i < count; ++i) {
    ignored[i] =
        reading_misfit(triads + i, references + i, inputs, attitude) > references[i].start_tolerance ? 1 : 0;
    is_contradicted = is_contradicted || (ignored[i] > 0 && !references[i].yields_to_start);
  }
  if (is_contradicted) {
    ignored[0] = ignored[count - 1] = 0;
    align_with_readings(triads, references, count, inputs, attitude);
  }
  *variance = is_contradicted ? cold_variance : start_variance;
});

}  // namespace predstate::detail::kernels
