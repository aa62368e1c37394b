#pragma once

#include "predstate/filters/bands/band_shape.hpp"

// One step of a band filter. Readings and powers are bounded, so that the state stays finite in single
// precision too, and every decay ends at a tiny number instead of a subnormal one, which would be slow.

namespace predstate::detail::kernels {

PREDSTATE_FUNCTION(real, bounded_reading, (), (real reading))
({
  const real farthest = (real)1e6;
  return reading < farthest ? larger(reading, -farthest) : farthest;
});

/// As if every channel had always read what it reads first.
PREDSTATE_FUNCTION(void, start_bands, (bounded_reading),
                   (const BandShape* shape, const real* first, real* state))
({
  for (integer i = 0; i < shape->size; ++i) {
    state[i] = 0;
  }
  for (integer c = 0; c < shape->channels; ++c) {
    state[shape->smoothed + c] = bounded_reading(first[c]);
    for (integer b = 0; b < shape->width; ++b) {
      state[shape->lows_state + c * shape->width + b] = state[shape->smoothed + c];
    }
  }
});

/// The band-passes are state-variable filters with trapezoidal integrators, which stay exact at low
/// frequencies. `tuning` has three rows: see `BandFilter::tune`.
PREDSTATE_FUNCTION(void, resonate, (bounded_reading),
                   (const BandShape* shape, const number* tuning, const number* readings, number* state))
({
  const number tiny = (number)1e-15;
  const integer width = shape->width;
  for (integer c = 0; c < shape->channels; ++c) {
    const number reading = bounded_reading(readings[c]);
    number* band = state + shape->bands_state + c * width;
    number* low = state + shape->lows_state + c * width;
    number* energy = state + shape->energies + c * width;
    state[shape->sums + c] += reading;
    for (integer b = 0; b < width; b += block_size) {
      const block passed = load(band + b) + load(tuning + b) * (reading - load(low + b));
      store(band + b, load(tuning + width + b) * passed - load(band + b) + tiny);
      store(low + b, load(low + b) + load(tuning + 2 * width + b) * passed);
      store(energy + b, load(energy + b) + passed * passed);
    }
  }
});

/// `gains` turn the energies of a stride into multiples of each band's usual power.
PREDSTATE_KERNEL(average_powers, (const BandShape* shape, const number* gains, number* state))
({
  const number least = (number)1e-15;
  const number most = (number)1e12;
  const integer width = shape->width;
  const number main_rate = shape->rates[shape->main_window];
  for (integer b = 0; b < width; b += block_size) {
    block pooled = 0;
    for (integer i = b; i < shape->channels * width; i += width) {
      const block power = smaller(load(state + shape->energies + i) * load(gains + i) + least, most);
      store(state + shape->energies + i, (block)0);
      pooled = pooled + power;
      if (shape->levels > shape->spectra) {
        number* own = state + shape->spectra + i;
        store(own, load(own) + main_rate * (power - load(own)));
      }
    }
    pooled = pooled * (1 / (number)larger(shape->channels, 1));
    for (integer window = 0; window < shape->windows; ++window) {
      number* average = state + shape->pooled + window * width + b;
      store(average, load(average) * (1 - shape->rates[window]) + shape->rates[window] * pooled);
    }
  }
  for (integer window = 0; window < shape->windows; ++window) {
    state[window] += shape->rates[window] * (1 - state[window]);
  }
});

/// A move is the change of a lightly smoothed channel, in multiples of its usual size. Moves of several times
/// that size are a burst, which wipes the sums out.
PREDSTATE_KERNEL(follow_quiet, (const BandShape* shape, const real* gains, real* state))
({
  const real smoothing = (real)(1.0 / 3);
  const real burst = 5;
  const real longest_stretch = 1000;
  const real largest_move = (real)1e6;
  const real tiny = (real)1e-15;
  real* quiet = state + shape->quiet;
  real* moves = state + shape->sums;
  real square = 0;
  for (integer c = 0; c < shape->channels; ++c) {
    const real change = smoothing * (moves[c] / (real)shape->stride - state[shape->smoothed + c]) + tiny;
    state[shape->smoothed + c] += change;
    moves[c] = smaller(larger(gains[c] * change, -largest_move), largest_move) + tiny;
    square += moves[c] * moves[c] / (real)shape->channels;
  }
  const real excess = square / (burst * burst);
  const real calm = 1 / (1 + excess * excess);
  const real kept = calm * (1 - 1 / longest_stretch);
  quiet[0] = kept * quiet[0] + calm;
  quiet[1] = kept * quiet[1] + calm * square;
  for (integer c = 2; c < 2 + shape->channels; ++c) {
    quiet[c] = kept * quiet[c] + calm * moves[c - 2];
    quiet[shape->channels + c] = kept * quiet[shape->channels + c] + calm * quiet[c];
  }
});

PREDSTATE_FUNCTION(void, push_bands, (resonate, average_powers, follow_quiet),
                   (const BandShape* shape, const number* tuning, const number* power_gains,
                    const number* move_gains, const number* readings, number* state))
({
  const number tiny = (number)1e-15;
  resonate(shape, tuning, readings, state);
  state[shape->phase] += 1;
  if (state[shape->phase] < (number)shape->stride) {
    return;
  }
  average_powers(shape, power_gains, state);
  for (integer c = 0; c < shape->quiet - shape->levels; ++c) {
    const number mean = state[shape->sums + c] / (number)shape->stride + tiny;
    state[shape->levels + c] += shape->rates[shape->main_window] * (mean - state[shape->levels + c]);
  }
  follow_quiet(shape, move_gains, state);
  for (integer i = shape->phase; i < shape->energies; ++i) {
    state[i] = 0;
  }
});

}  // namespace predstate::detail::kernels
