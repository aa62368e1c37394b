#pragma once

#include "predstate/detail/kernel.hpp"

// Loops over one array that other kernels are built from. Whole blocks come first, then single numbers.

namespace predstate::detail::kernels {

PREDSTATE_FUNCTION(number, dot_product, (), (const number* a, const number* b, integer count))
({
  number total = 0;
  integer i = 0;
  if (count >= block_size) {
    block totals = 0;
    for (; i + block_size <= count; i += block_size) {
      totals = totals + load(a + i) * load(b + i);
    }
    total = sum_of_lanes(totals);
  }
  for (; i < count; ++i) {
    total += a[i] * b[i];
  }
  return total;
});

PREDSTATE_FUNCTION(number, sum_of, (), (const number* values, integer count))
({
  block totals = 0;
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    totals = totals + load(values + i);
  }
  number total = sum_of_lanes(totals);
  for (; i < count; ++i) {
    total += values[i];
  }
  return total;
});

/// For at least one value.
PREDSTATE_FUNCTION(number, least_of, (), (const number* values, integer count))
({
  block lowest = values[0];
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    lowest = smaller(lowest, load(values + i));
  }
  number least = least_of_lanes(lowest);
  for (; i < count; ++i) {
    least = smaller(least, values[i]);
  }
  return least;
});

/// `to` may be `from`.
PREDSTATE_KERNEL(scale_into, (const number* from, integer count, number factor, number* to))
({
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    store(to + i, load(from + i) * factor);
  }
  for (; i < count; ++i) {
    to[i] = from[i] * factor;
  }
});

PREDSTATE_KERNEL(widen_scaled, (const narrow* from, integer count, real factor, real* to))
({
  // Compilers vectorise a loop of a fixed length.
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    for (integer j = 0; j < block_size; ++j) {
      to[i + j] = from[i + j] * factor;
    }
  }
  for (; i < count; ++i) {
    to[i] = from[i] * factor;
  }
});

/// Zeroes the padding up to a whole block. A function of whole blocks then treats every value alike, so that
/// a result does not depend on the value's place.
PREDSTATE_KERNEL(fill_last_block, (number * values, integer count))
({
  for (; count % block_size != 0; ++count) {
    values[count] = 0;
  }
});

/// The values are padded to whole blocks. Results stay clear of subnormal numbers, which are slow.
PREDSTATE_FUNCTION(void, exponentiate, (fill_last_block), (narrow * values, integer count))
({
  const narrow least_exponent = -40;
  fill_last_block(values, count);
  for (integer i = 0; i < count; i += block_size) {
    store(values + i, exp(larger(load(values + i), least_exponent)));
  }
});

}  // namespace predstate::detail::kernels
