#pragma once

#include <algorithm>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/detail/kernel.hpp"
#include "predstate/detail/lists.hpp"

namespace predstate::detail {

namespace kernels {

/// One standardised number that is read from an observation row.
struct Channel {
  enum Reading : integer { plain, cosine, sine, interval };

  // An angle is multiplied by `unit` to give radians. `gain` is 0 for a channel that never varied in
  // training. A `flagged` one was missing often enough there for a model to learn what that means. One that
  // also `comes_and_goes` is away for so long that its past says nothing, like a landmark out of view: its
  // gaps read as 0, where those of other channels are filled in.
  PREDSTATE_MEMBERS(integer row = 0; integer reading = 0; wide unit = 1; wide mean = 0; wide gain = 1;
                    bool flagged = false; bool comes_and_goes = false;);

  static void fields(auto& self, auto& archive) {
    archive(self.row, self.reading, self.unit, self.mean, self.gain, self.flagged, self.comes_and_goes);
  }
};

PREDSTATE_FUNCTION(wide, standard_value, (), (const Channel* channel, wide reading))
({
  const integer cosine = 1;
  const integer sine = 2;
  const wide value = channel->reading == cosine ? cos(channel->unit * reading)
                     : channel->reading == sine ? sin(channel->unit * reading)
                                                : reading;
  return channel->gain == 0 ? 0 : (value - channel->mean) * channel->gain;
});

// Writes the channels, with NaN where one is to be filled in, and after them the flags. `gap` gets `share`
// for each missing channel.
PREDSTATE_FUNCTION(void, standardise, (standard_value),
                   (const Channel* channels, integer count, const wide* readings, real share, real* inputs,
                    real* gap))
({
  real* flag = inputs + count;
  real absent = 0;
  for (integer c = 0; c < count; ++c) {
    const real value = (real)standard_value(channels + c, readings[channels[c].row]);
    const bool is_missing = isnan(value);
    inputs[c] = is_missing && channels[c].comes_and_goes ? 0 : value;
    absent += is_missing ? share : 0;
    if (channels[c].flagged) {
      *flag++ = is_missing ? 1 : 0;
    }
  }
  *gap = absent;
});

PREDSTATE_KERNEL(indicate, (const wide* category, integer count, real* indicators))
({
  for (integer i = 0; i < count; ++i) {
    indicators[i] = 0;
  }
  if (*category >= 0 && *category < (wide)count) {
    indicators[(integer)*category] = 1;
  }
});

// Copies a step's observations with the time since the last step for the clock, or `usual` if that is
// unknown.
PREDSTATE_KERNEL(read_clock, (const wide* observations, integer rows, integer clock, wide usual,
                              wide* last_time, wide* readings))
({
  const wide interval = observations[clock] - *last_time;
  *last_time = observations[clock];
  for (integer row = 0; row < rows; ++row) {
    readings[row] = observations[row];
  }
  readings[clock] = isnan(interval) ? usual : interval;
});

}  // namespace kernels

using kernels::Channel;

/// An observation row of category numbers, coded by one indicator each. Any other number sets none.
struct Categories {
  Index row = 0;
  Index count = 0;

  static void fields(auto& self, auto& archive) { archive(self.row, self.count); }
};

/// `readings` may be the observations.
inline void read_intervals(Input observations, Index clock, double usual, double& last_time, Output readings,
                           const Scratch& scratch) {
  for (Index t = 0; t < observations.cols(); ++t) {
    const double interval = observations(clock, t) - last_time;
    require(!(interval < 0), "the clock runs backwards, by ", -interval,
            "; is this the start of another sequence?");
    call(kernels::read_clock, scratch, column_of(observations, t), observations.rows(), clock, usual,
         one(last_time), column_of(readings, t));
  }
}

/// Replaces a sequence's clock, unless that is -1, by its intervals.
inline void to_intervals(Output observations, Index clock) {
  if (double last_time = missing; clock >= 0) {
    read_intervals(observations, clock, missing, last_time, observations, Scratch());
  }
}

}  // namespace predstate::detail
