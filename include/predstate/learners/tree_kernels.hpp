#pragma once

#include <algorithm>
#include <array>

#include "predstate/detail/kernel.hpp"

// How a `TreeEnsemble` finds and adds up its leaves. A split's inputs lie side by side for all columns.

namespace predstate::detail {

namespace kernels {

/// `children` are for an input up to the threshold, and above it: a later split, or ~(the place of a leaf).
struct TreeSplit {
  PREDSTATE_MEMBERS(int32_t input = 0; narrow threshold = 0; int32_t children[2] = {~0, ~0};);

  static void fields(auto& self, auto& archive) {
    archive(self.input, self.threshold, self.children[0], self.children[1]);
  }
};

/// A tree's first split, and the outputs that each of its leaves adds to.
struct TreeRoot {
  PREDSTATE_MEMBERS(int32_t split = 0; int32_t first_output = 0; int32_t width = 1;);

  static void fields(auto& self, auto& archive) { archive(self.split, self.first_output, self.width); }
};

PREDSTATE_KERNEL(gather_split_inputs, (const real* inputs, integer input_stride, integer columns,
                                       const int32_t* used, integer count, narrow* values, integer stride))
({
  for (integer i = 0; i < count; ++i) {
    const real* from = inputs + used[i];
    for (integer column = 0; column < columns; ++column) {
      values[i * stride + column] = (narrow)from[column * input_stride];
    }
  }
});

/// Follows the paths of all columns through all given trees a level at a time, so that no step waits for the
/// one before it. `reached` and `open` have a place for each path; there are fewer than 2^15.
PREDSTATE_KERNEL(walk_trees,
                 (const TreeRoot* roots, integer trees, const TreeSplit* splits, const narrow* values,
                  integer stride, integer columns, int32_t* reached, int32_t* open))
({
  const int32_t column_bits = 16;
  integer open_count = 0;
  for (integer tree = 0; tree < trees; ++tree) {
    for (integer column = 0; column < columns; ++column, ++open_count) {
      reached[open_count] = roots[tree].split;
      open[open_count] = (int32_t)(open_count << column_bits | column);
    }
  }
  while (open_count > 0) {
    integer kept = 0;
    for (integer i = 0; i < open_count; ++i) {
      const int32_t path = open[i];
      const integer column = path & ((1 << column_bits) - 1);
      const TreeSplit* split = splits + reached[path >> column_bits];
      const int32_t next = split->children[values[split->input * stride + column] > split->threshold];
      reached[path >> column_bits] = next;
      open[kept] = path;
      kept += next >= 0;
    }
    open_count = kept;
  }
});

PREDSTATE_KERNEL(add_values, (const narrow* values, integer count, narrow* sums))
({
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    store(sums + i, load(sums + i) + load(values + i));
  }
  for (; i < count; ++i) {
    sums[i] += values[i];
  }
});

PREDSTATE_FUNCTION(void, add_leaves, (add_values),
                   (const TreeRoot* roots, integer trees, const narrow* leaves, const int32_t* reached,
                    integer columns, narrow* sums, integer stride))
({
  for (integer tree = 0; tree < trees; ++tree, reached += columns) {
    const integer width = roots[tree].width;
    narrow* own = sums + roots[tree].first_output;
    if (width >= block_size) {
      for (integer column = 0; column < columns; ++column) {
        add_values(leaves + ~reached[column], width, own + column * stride);
      }
    } else {
      for (integer k = 0; k < width; ++k) {
        for (integer column = 0; column < columns; ++column) {
          own[column * stride + k] += leaves[~reached[column] + k];
        }
      }
    }
  }
});

PREDSTATE_KERNEL(add_base, (const narrow* sums, const real* base, integer count, real* outputs))
({
  for (integer i = 0; i < count; ++i) {
    outputs[i] = sums[i] + base[i];
  }
});

}  // namespace kernels

inline void add_to(float* sums, const float* values, Index count) {
  kernels::add_values(values, count, sums);
}

/// The columns that `sweep_tree` takes at once.
inline constexpr Index swept_columns = 64;

/// Puts each of a tree's splits, [first, end), to all columns. For a small tree that is faster than a walk.
inline void sweep_tree(const kernels::TreeSplit* splits, std::int32_t first, std::int32_t end,
                       const float* values, Index stride, std::int32_t* reached) {
  std::array<std::int32_t, swept_columns> places;
  places.fill(first);
  for (std::int32_t place = first; place < end; ++place) {
    const kernels::TreeSplit split = splits[place];
    const float* value = values + split.input * stride;
    const std::int32_t below = split.children[0];
    const std::int32_t above = split.children[1];
#pragma GCC unroll 8
    for (Index i = 0; i < swept_columns; ++i) {
      const std::int32_t next = value[i] > split.threshold ? above : below;
      places[i] += (next - place) & -static_cast<std::int32_t>(places[i] == place);
    }
  }
  std::copy(places.begin(), places.end(), reached);
}

}  // namespace predstate::detail
