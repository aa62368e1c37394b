#pragma once

#include "predstate/filters/carried/instruments.hpp"
#include "predstate/run/rotations.hpp"

// An attitude is a quaternion that takes vectors from the body, which carries the sensors, to the world. A
// turn is an axis times an angle in radians.

namespace predstate::detail::kernels {

PREDSTATE_FUNCTION(real, scalar_product, (), (const real* a, const real* b))
({ return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; });

// `sum` may be `a`.
PREDSTATE_KERNEL(add_vector, (const real* a, real weight, const real* b, real* sum))
({
  sum[0] = a[0] + weight * b[0];
  sum[1] = a[1] + weight * b[1];
  sum[2] = a[2] + weight * b[2];
});

PREDSTATE_KERNEL(cross_product, (const real* a, const real* b, real* product))
({
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
});

// `product` may be either factor.
PREDSTATE_KERNEL(quaternion_product, (const real* a, const real* b, real* product))
({
  const real w = a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3];
  const real x = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2];
  const real y = a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1];
  const real z = a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0];
  product[0] = w;
  product[1] = x;
  product[2] = y;
  product[3] = z;
});

// The tangent of half the angle comes from its series, which is right to 2e-7 radians in a turn of 0.3.
PREDSTATE_FUNCTION(void, turn_attitude, (scalar_product, quaternion_product),
                   (const real* attitude, const real* turn, bool is_in_world, real* turned))
({
  const real square = scalar_product(turn, turn);
  const real half = (real)0.5 + square * ((real)(1.0 / 24) + square * (real)(1.0 / 240));
  const real change[4] = {1, half * turn[0], half * turn[1], half * turn[2]};
  real q[4];
  if (is_in_world) {
    quaternion_product(change, attitude, q);
  } else {
    quaternion_product(attitude, change, q);
  }
  const real gain = 1 / (real)sqrt(q[0] * q[0] + scalar_product(q + 1, q + 1));
  // A turn too wild for the numbers ends at the identity.
  const bool is_sound = gain > 0 && isfinite(gain);
  turned[0] = is_sound ? gain * q[0] : 1;
  turned[1] = is_sound ? gain * q[1] : 0;
  turned[2] = is_sound ? gain * q[2] : 0;
  turned[3] = is_sound ? gain * q[3] : 0;
});

// To the second order, for small turns.
PREDSTATE_FUNCTION(void, turn_vector, (cross_product, add_vector), (const real* turn, real* vector))
({
  real once[3];
  real twice[3];
  cross_product(turn, vector, once);
  cross_product(turn, once, twice);
  add_vector(once, (real)0.5, twice, once);
  add_vector(vector, 1, once, vector);
});

PREDSTATE_KERNEL(map_vector, (const real* matrix, const real* vector, real* image))
({
  image[0] = matrix[0] * vector[0] + matrix[3] * vector[1] + matrix[6] * vector[2];
  image[1] = matrix[1] * vector[0] + matrix[4] * vector[1] + matrix[7] * vector[2];
  image[2] = matrix[2] * vector[0] + matrix[5] * vector[1] + matrix[8] * vector[2];
});

// Adds `weight` a bᵀ.
PREDSTATE_FUNCTION(void, add_outer_product, (add_vector),
                   (const real* a, const real* b, real weight, real* matrix))
({
  for (integer column = 0; column < 3; ++column) {
    add_vector(matrix + 3 * column, weight * b[column], a, matrix + 3 * column);
  }
});

PREDSTATE_FUNCTION(integer, place_of_target, (), (const Labelling* label, integer i))
({ return label->count == 3 || label->is_inverse ? i % 3 * 3 + (label->count == 3 ? 2 : i / 3) : i; });

// A direction leaves the heading open, and gets some one.
PREDSTATE_FUNCTION(void, attitude_of_targets, (place_of_target, nearest_rotation),
                   (const Labelling* label, const real* targets, real* attitude))
({
  real matrix[9] = {0};
  for (integer i = 0; i < label->count; ++i) {
    matrix[place_of_target(label, i)] = label->mean[i] + label->deviation * targets[i];
  }
  nearest_rotation(matrix, attitude);
});

PREDSTATE_FUNCTION(void, targets_of_attitude, (place_of_target, rotation_matrix),
                   (const Labelling* label, const real* attitude, real* targets))
({
  const real gain = 1 / label->deviation;
  real matrix[9];
  rotation_matrix(attitude, matrix);
  for (integer i = 0; i < label->count; ++i) {
    targets[i] = (matrix[place_of_target(label, i)] - label->mean[i]) * gain;
  }
});

// A vector of the world, as the body sees it.
PREDSTATE_FUNCTION(void, see_from_body, (rotation_matrix, scalar_product),
                   (const real* attitude, const real* vector, real* seen))
({
  real matrix[9];
  rotation_matrix(attitude, matrix);
  for (integer i = 0; i < 3; ++i) {
    seen[i] = scalar_product(matrix + 3 * i, vector);
  }
});

// Turns an attitude on by a weighted sum of `count` rates, which makes up for a delay or forecasts.
PREDSTATE_FUNCTION(void, shift_in_time, (add_vector, turn_attitude),
                   (const real* attitude, const real* rates, const real* taps, integer count, real* shifted))
({
  real turn[3] = {0};
  for (integer tap = 0; tap < count; ++tap) {
    add_vector(turn, taps[tap], rates + 3 * tap, turn);
  }
  turn_attitude(attitude, turn, false, shifted);
});

// The reverse, at a first step, whose four past rates are all the same.
PREDSTATE_FUNCTION(void, undo_shift, (shift_in_time), (const real* rates, const real* taps, real* attitude))
({
  const real back = -(taps[0] + taps[1] + taps[2] + taps[3]);
  shift_in_time(attitude, rates, &back, 1, attitude);
});

}  // namespace predstate::detail::kernels
