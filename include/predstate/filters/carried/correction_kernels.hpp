#pragma once

#include "predstate/filters/carried/instruments.hpp"
#include "predstate/filters/carried/turns.hpp"

// What happens once in a stride: an error-state Kalman filter weighs the carried averages against the turns.
//
// Its `size` errors are the attitude's in the world (3), the bias's (3), and for each of the two axes across
// each reference the offset and the swing's sum. A direction has no heading, so the third
// error stays 0 unless the label `has_heading`.

namespace predstate::detail::kernels {

// `count` is even. Pairs are compiled to vector instructions.
PREDSTATE_KERNEL(add_errors, (const real* from, real weight, integer count, real* to))
({
  for (integer i = 0; i < count; i += 2) {
    const real first = from[i];
    const real second = from[i + 1];
    to[i] += weight * first;
    to[i + 1] += weight * second;
  }
});

PREDSTATE_KERNEL(begin_errors, (const Gyroscope* gyroscope, const Reference* references, integer size,
                                bool has_heading, const real* variance, real* errors, real* covariance))
({
  for (integer i = 0; i < size * size; ++i) {
    covariance[i] = 0;
  }
  for (integer i = 0; i < size; ++i) {
    errors[i] = 0;
    covariance[i * size + i] = i < 3        ? (i < 2 || has_heading ? *variance : 0)
                               : i < 6      ? gyroscope->bias_variance
                               : i % 2 == 0 ? references[(i - 6) / 4].offset_variance
                                            : references[(i - 6) / 4].first_swing;
  }
});

// One error becomes a weighted sum of errors. `move` holds the number of terms, and then the place and the
// weight of each; the first is that error itself. The backward pass reads it again.
PREDSTATE_FUNCTION(void, move_error, (add_errors),
                   (const real* move, integer size, real* errors, real* covariance))
({
  const integer terms = (integer)move[0];
  const integer own = (integer)move[1];
  real row[14] = {0};
  real error = 0;
  real variance = 0;
  for (integer term = 0; term < terms; ++term) {
    add_errors(covariance + (integer)move[2 * term + 1] * size, move[2 * term + 2], size, row);
  }
  for (integer term = 0; term < terms; ++term) {
    error += move[2 * term + 2] * errors[(integer)move[2 * term + 1]];
    variance += move[2 * term + 2] * row[(integer)move[2 * term + 1]];
  }
  errors[own] = error;
  for (integer i = 0; i < size; ++i) {
    covariance[own * size + i] = covariance[i * size + own] = row[i];
  }
  covariance[own * size + own] = variance;
});

// Writes a stride's moves, 11 numbers for each but the bias's three errors, in the order in which they apply.
PREDSTATE_KERNEL(write_moves, (const Reference* references, integer count, bool has_heading, integer stride,
                               const real* frames, const real* sums, real* moves))
({
  for (integer i = 0; i < 3; ++i, moves += 11) {
    moves[0] = i < 2 || has_heading ? 4 : 1;
    moves[1] = (real)i;
    moves[2] = 1;
    for (integer j = 0; j < 3; ++j) {
      moves[2 * j + 3] = (real)(3 + j);
      moves[2 * j + 4] = -frames[3 * j + i];
    }
  }
  for (integer axis = 0; axis < 2 * count; ++axis, moves += 22) {
    const Reference* reference = references + axis / 2;
    const real share = sums[axis / 2 * 4 + 3] / (real)stride;
    // An error about one axis moves the reading along the other.
    const real* about = reference->axes + (axis % 2 == 0 ? 3 : 0);
    const real gain = axis % 2 == 0 ? share : -share;
    const real offset = (real)(6 + 2 * axis);
    const real fading[3] = {1, offset, 1 / (1 + reference->offset_rate)};
    const real reading[11] = {5, offset + 1,      1, offset,         -share, 0, gain * about[0],
                              1, gain * about[1], 2, gain * about[2]};
    for (integer i = 0; i < 11; ++i) {
      moves[i] = i < 3 ? fading[i] : 0;
      moves[11 + i] = reading[i];
    }
  }
});

// Follows a reference's average over 8 strides in the first three of `recent`, and the variance about it in
// the fourth. Returns how far the average has turned away, squared, beyond what that variance explains.
PREDSTATE_FUNCTION(real, follow_average, (scalar_product),
                   (const Reference* reference, const real* sums, real* recent))
({
  const bool is_first = recent[0] == 0 && recent[1] == 0 && recent[2] == 0;
  real change = 0;
  real misfit = 0;
  if (!(sums[3] > 0)) {
    return 0;
  }
  for (integer i = 0; i < 3; ++i) {
    const real difference = sums[i] / sums[3] - recent[i];
    recent[i] += is_first ? difference : difference / 8;
    change += is_first ? 0 : difference * difference;
    misfit += (recent[i] - reference->axes[6 + i]) * (recent[i] - reference->axes[6 + i]);
  }
  // The floor keeps a long stream clear of subnormal numbers.
  recent[3] = larger(recent[3] + (change - recent[3]) / 4, (real)1e-30);
  // A wrong attitude leaves the length alone; a disturbance seldom does.
  const real stretch = (real)sqrt(scalar_product(recent, recent)) - 1;
  return misfit - recent[3] - 16 * stretch * stretch;
});

// Measures the error at `place` as 0. `measured` gets the Kalman gains, and then the
// innovation over its variance.
PREDSTATE_FUNCTION(void, measure_swing, (add_errors),
                   (integer place, real noise, integer size, real* errors, real* covariance, real* measured))
({
  real row[14] = {0};
  add_errors(covariance + place * size, 1, size, row);
  const real precision = 1 / (larger(row[place], (real)0) + noise);
  measured[size] = -errors[place] * precision;
  add_errors(row, measured[size], size, errors);
  for (integer i = 0; i < size; ++i) {
    measured[i] = row[i] * precision;
    add_errors(row, -measured[i], size, covariance + i * size);
  }
});

// Half of a stride's noise comes before its readings, and half after them.
PREDSTATE_KERNEL(add_half_noise, (const real* noise, bool has_heading, integer size, real* covariance))
({
  const integer axes = has_heading ? 3 : 2;
  for (integer i = 0; i < axes; ++i) {
    for (integer j = 0; j < axes; ++j) {
      covariance[i * size + j] += noise[3 * i + j] / 2;
    }
  }
});

// `steps` counts the steps of a stride, and is 0 after its last. The kernels below work only then.
PREDSTATE_KERNEL(count_step, (integer stride, real* steps))
({ *steps = *steps + 1 < (real)stride ? *steps + 1 : 0; });

// Moves the errors over the stride. `rows` gets the attitude's rows of the covariance before it, and
// `misfits` what `follow_average` returns.
PREDSTATE_FUNCTION(void, predict_errors, (follow_average, add_half_noise, write_moves, move_error),
                   (const real* steps, const Reference* references, integer count, bool has_heading,
                    integer stride, const real* frames, const real* noise, const real* sums, real* recent,
                    real* errors, real* covariance, real* rows, real* moves, real* misfits))
({
  const integer size = 6 + 4 * count;
  real lost[9] = {0};
  if (*steps > 0) {
    return;
  }
  for (integer i = 0; i < 3 * size; ++i) {
    rows[i] = covariance[i];
  }
  for (integer i = 0; i < count; ++i) {
    misfits[i] = follow_average(references + i, sums + 4 * i, recent + 4 * i);
    lost[0] = lost[4] = lost[8] = lost[0] + (misfits[i] > references[i].lost_tolerance ? misfits[i] : 0);
  }
  add_half_noise(lost, has_heading, size, covariance);
  add_half_noise(noise, has_heading, size, covariance);
  write_moves(references, count, has_heading, stride, frames, sums, moves);
  for (integer i = 0; i < size - 3; ++i) {
    move_error(moves + 11 * i, size, errors, covariance);
  }
  add_half_noise(noise, has_heading, size, covariance);
});

// Takes in the stride's readings. `measured` has `size` + 1 numbers for each axis: see `measure_swing`.
PREDSTATE_FUNCTION(void, weigh_readings, (scalar_product, measure_swing),
                   (const real* steps, const Gyroscope* gyroscope, const Reference* references, integer count,
                    integer stride, const real* sums, const real* recent, real* errors, real* covariance,
                    real* measured))
({
  const integer size = 6 + 4 * count;
  if (*steps > 0) {
    return;
  }
  for (integer i = 3; i < 6; ++i) {
    covariance[i * (size + 1)] += gyroscope->bias_drift;
  }
  for (integer axis = 0; axis < 2 * count; ++axis) {
    const Reference* reference = references + axis / 2;
    const real* own = sums + axis / 2 * 4;
    const integer offset = 6 + 2 * axis;
    const real kept = 1 / (1 + reference->offset_rate);
    const real* average = recent + axis / 2 * 4;
    const real stretch = (real)sqrt(scalar_product(average, average)) - 1;
    errors[offset + 1] += scalar_product(reference->axes + axis % 2 * 3, own) / (real)stride;
    covariance[offset * (size + 1)] += (1 - kept * kept) * reference->offset_variance;
    covariance[(offset + 1) * (size + 1)] +=
        own[3] / (real)stride *
        (reference->white + reference->white_gain * average[3] + reference->stretch_gain * stretch * stretch);
  }
  for (integer axis = 0; axis < 2 * count; ++axis) {
    const Reference* reference = references + axis / 2;
    measure_swing(7 + 2 * axis, reference->swing + reference->swing_gain * recent[axis / 2 * 4 + 3], size,
                  errors, covariance, measured + axis * (size + 1));
  }
  for (integer i = 0; i < size; ++i) {
    for (integer j = 0; j < i; ++j) {
      covariance[i * size + j] = covariance[j * size + i];
    }
  }
});

// Moves the errors of the attitude and the bias into those themselves, and writes the attitude's to
// `correction`. Errors that are no longer sound begin anew.
PREDSTATE_FUNCTION(void, apply_errors, (begin_errors, turn_attitude, turn_vector, scalar_product),
                   (const real* steps, const Gyroscope* gyroscope, const Reference* references, integer count,
                    bool has_heading, real* errors, real* covariance, real* attitude, real* bias,
                    real* recent, real* correction))
({
  const integer size = 6 + 4 * count;
  const real unknown = 1;
  const real wildest = (real)1e12;
  // Ten deviations, after 10,000 strides.
  const real largest_bias = 10 * (real)sqrt(gyroscope->bias_variance + 10000 * gyroscope->bias_drift);
  bool is_sound = true;
  if (*steps > 0) {
    return;
  }
  for (integer i = 0; i < size; ++i) {
    is_sound = is_sound && fabs(errors[i]) < wildest && covariance[i * (size + 1)] >= 0 &&
               covariance[i * (size + 1)] < wildest;
  }
  if (!is_sound) {
    begin_errors(gyroscope, references, size, has_heading, &unknown, errors, covariance);
  }
  const real shortening = 1 / larger((real)sqrt(scalar_product(errors, errors)), (real)1);
  for (integer i = 0; i < 3; ++i) {
    correction[i] = shortening * errors[i];
    bias[i] = smaller(larger(bias[i] + errors[3 + i], -largest_bias), largest_bias);
    errors[i] = errors[3 + i] = 0;
  }
  turn_attitude(attitude, correction, true, attitude);
  for (integer i = 0; i < count; ++i) {
    turn_vector(correction, recent + 4 * i);
  }
});

// Clears the `count` sums of a stride that has ended. `noise` is among them; `total` gets its trace first.
PREDSTATE_KERNEL(close_stride, (const real* steps, const real* noise, integer count, real* sums, real* total))
({
  *total = noise[0] + noise[4] + noise[8];
  for (integer i = 0; *steps == 0 && i < count; ++i) {
    sums[i] = 0;
  }
});

}  // namespace predstate::detail::kernels
