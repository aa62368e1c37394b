#pragma once

#include "predstate/detail/kernel.hpp"

// Quaternions are (w, x, y, z), and matrices are 3 x 3 by columns. Labels in the order (x, y, z, w) need no
// case of their own: read in this order they are the inverse rotation, between two other fixed frames.

namespace predstate::detail::kernels {

// Of a quaternion with norm 1.
PREDSTATE_KERNEL(rotation_matrix, (const real* q, real* matrix))
({
  matrix[0] = 1 - 2 * (q[2] * q[2] + q[3] * q[3]);
  matrix[1] = 2 * (q[1] * q[2] + q[0] * q[3]);
  matrix[2] = 2 * (q[1] * q[3] - q[0] * q[2]);
  matrix[3] = 2 * (q[1] * q[2] - q[0] * q[3]);
  matrix[4] = 1 - 2 * (q[1] * q[1] + q[3] * q[3]);
  matrix[5] = 2 * (q[2] * q[3] + q[0] * q[1]);
  matrix[6] = 2 * (q[1] * q[3] + q[0] * q[2]);
  matrix[7] = 2 * (q[2] * q[3] - q[0] * q[1]);
  matrix[8] = 1 - 2 * (q[1] * q[1] + q[2] * q[2]);
});

PREDSTATE_FUNCTION(real, inner_product, (), (const real* a, const real* b, integer count))
({
  real sum = 0;
  for (integer i = 0; i < count; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
});

// Scales a vector to norm 1. One that has no length, or no finite one, becomes the first axis.
PREDSTATE_FUNCTION(void, to_unit_norm, (inner_product), (real * vector, integer count))
({
  const real square = inner_product(vector, vector, count);
  const bool has_length = square > (real)1e-30 && isfinite(square);
  const real gain = has_length ? 1 / (real)sqrt(square) : 0;
  for (integer i = 0; i < count; ++i) {
    vector[i] = has_length ? gain * vector[i] : i == 0 ? 1 : 0;
  }
});

// The quaternion of the rotation that is nearest to any matrix, which it overwrites. This is the leading
// eigenvector of Davenport's matrix, here shifted so that it is 4 q qᵀ for a rotation, and found by squaring.
PREDSTATE_FUNCTION(void, nearest_rotation, (to_unit_norm), (real * m, real* q))
({
  const integer squarings = 5;
  const real shift = (real)0.5773502691896258;
  to_unit_norm(m, 9);
  real k[16] = {shift + m[0] + m[4] + m[8], m[5] - m[7], m[6] - m[2], m[1] - m[3], m[5] - m[7],
                shift + m[0] - m[4] - m[8], m[1] + m[3], m[2] + m[6], m[6] - m[2], m[1] + m[3],
                shift - m[0] + m[4] - m[8], m[5] + m[7], m[1] - m[3], m[2] + m[6], m[5] + m[7],
                shift - m[0] - m[4] + m[8]};
  integer largest = 0;
  for (integer pass = 0; pass < squarings; ++pass) {
    real square[16] = {0};
    for (integer i = 0; i < 4; ++i) {
      for (integer j = 0; j < 4; ++j) {
        for (integer row = 0; row < 4; ++row) {
          square[4 * i + row] += k[4 * j + row] * k[4 * i + j];
        }
      }
    }
    for (integer i = 0; i < 16; ++i) {
      k[i] = square[i];
    }
  }
  for (integer i = 1; i < 4; ++i) {
    largest = k[5 * i] > k[5 * largest] ? i : largest;
  }
  for (integer i = 0; i < 4; ++i) {
    q[i] = k[4 * largest + i];
  }
  to_unit_norm(q, 4);
});

}  // namespace predstate::detail::kernels
