#pragma once

#include "predstate/detail/kernel.hpp"

// What has been learned of the sensors. Times are in usual steps or in strides, and noises are variances.

namespace predstate::detail {

void archive_each(auto& archive, auto&... arrays) {
  const auto each = [&](auto& array) {
    for (auto& value : array) {
      archive(value);
    }
  };
  (each(arrays), ...);
}

namespace kernels {

/// How a label's targets stand for an attitude.
struct Labelling {
  // They are `count` entries of its matrix, less `mean` and over `deviation`: all 9, or the world's third
  // axis in the body. A rotation `is_inverse` if it takes vectors from the world to the body.
  PREDSTATE_MEMBERS(integer count = 9; bool is_inverse = false; real mean[9] = {}; real deviation = 1;);

  static void fields(auto& self, auto& archive) {
    archive(self.count, self.is_inverse, self.deviation);
    archive_each(archive, self.mean);
  }
};

/// Three input rows that measure a vector in the body.
struct Triad {
  // The vector is `gain`, by columns, times the `rows` plus `offset`. `flags` are the rows that mark missing
  // readings, or -1.
  PREDSTATE_MEMBERS(integer rows[3] = {}; integer flags[3] = {-1, -1, -1}; real gain[9] = {};
                    real offset[3] = {};);

  static void fields(auto& self, auto& archive) {
    archive_each(archive, self.rows, self.flags, self.gain, self.offset);
  }
};

/// How the first triad, the rate, turns the body.
struct Gyroscope {
  // A step lasts 1 plus `clock_gain` times the row `clock`, unless that is -1; if time `is_reversed`, the
  // row of the step before tells it. Its turn has the share `trapezoid` of the rate before, and `coning`
  // times the cross product of the two.
  //
  // A step's noise is `noise`, plus `speed_noise` times the squared rate, `jerk_noise` times its squared
  // change, and `gap_noise` if it is missing. A recording's bias begins with `bias_variance`, which grows by
  // `bias_drift` in a stride.
  //
  // A row begins to clip at `low` and `high`, and does so fully `clip_width` further out. The turn that is
  // then lost has the mean `clip_gain` and the variance `clip_noise`, relative to what `measure_clipping`
  // gives.
  PREDSTATE_MEMBERS(integer clock = -1; real clock_gain = 0; bool is_reversed = false; real trapezoid = 0;
                    real coning = 0; real noise = 0; real speed_noise = 0; real jerk_noise = 0;
                    real gap_noise = 0; real bias_variance = 0; real bias_drift = 0;
                    real low[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
                    real high[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL}; real clip_width = 1; real clip_gain = 0;
                    real clip_noise = 0;);

  static void fields(auto& self, auto& archive) {
    archive(self.clock, self.clock_gain, self.is_reversed, self.trapezoid, self.coning, self.noise,
            self.speed_noise, self.jerk_noise, self.gap_noise, self.bias_variance, self.bias_drift,
            self.clip_width, self.clip_gain, self.clip_noise);
    archive_each(archive, self.low, self.high);
  }
};

/// A further triad, whose average points one way in the world, like gravity or the magnetic field.
struct Reference {
  // `axes` are two directions across it, and then its own. The reading is `delay` steps older than the turn,
  // and one that was filled in has `filled_weight`.
  //
  // Along each of the two axes the reading has three disturbances. An offset of `offset_variance` fades at
  // `offset_rate`. White noise is `white`. The third swings, as an acceleration does: its sum stays within
  // `swing`, and begins within `first_swing`. The last two grow with the reading's recent variance by their
  // `_gain`. A reading that is too long or too short is disturbed across its direction too, so white noise
  // also grows by `stretch_gain`.
  //
  // These are squared distances from its own direction. A first reading beyond `start_tolerance` contradicts
  // the start, and an average beyond `lost_tolerance` shows that the attitude is lost. A reference that
  // `yields_to_start` is ignored in a run whose start it alone contradicts.
  PREDSTATE_MEMBERS(real axes[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1}; real delay = 0; real filled_weight = 1;
                    real offset_variance = 0; real offset_rate = 0; real white = 0; real white_gain = 0;
                    real stretch_gain = 0; real swing = 1; real swing_gain = 0; real first_swing = 0;
                    real start_tolerance = HUGE_VAL; real lost_tolerance = HUGE_VAL;
                    bool yields_to_start = false;);

  static void fields(auto& self, auto& archive) {
    archive_each(archive, self.axes);
    archive(self.delay, self.filled_weight, self.offset_variance, self.offset_rate, self.white,
            self.white_gain, self.stretch_gain, self.swing, self.swing_gain, self.first_swing,
            self.start_tolerance, self.lost_tolerance, self.yields_to_start);
  }
};

}  // namespace kernels

using kernels::Gyroscope;
using kernels::Labelling;
using kernels::Reference;
using kernels::Triad;

}  // namespace predstate::detail
