#pragma once

#include "predstate/core/random.hpp"

namespace predstate::detail {

/// What a stream of random numbers is for. Each has its own, so that a change in one part of a fit leaves the
/// draws of the others as they were. Add new ones at the end.
enum class Purpose : Index {
  encoding = 1,
  split,
  segment_sample,
  example_sample,
  calibration_gaps,
  start_state,
  networks,
  projection,
  extra_starts,
  state_space,
  kalman
};

inline Random stream_for(Purpose purpose, const Random& seed) {
  return seed.fork(static_cast<Index>(purpose));
}

}  // namespace predstate::detail
