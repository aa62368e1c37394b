#pragma once

#include <array>
#include <utility>

#include "predstate/core/limits.hpp"
#include "predstate/detail/kernel.hpp"
#include "predstate/filters/bands/band_options.hpp"

namespace predstate::detail {

/// The lengths of the moving averages, in strides: from the edges of a label to its context.
inline constexpr std::array<Index, 4> band_windows{1, 2, 8, 64};
/// The one over which spectra and levels are averaged.
inline constexpr Index band_main_window = 2;

namespace kernels {

/// Where the parts of a band filter's state begin. A row of bands is padded to `width`.
///
/// The summary comes first, and changes only once in a stride. Its moving averages start at 0, and it begins
/// with the weight that each window has gathered so far.
/// - `pooled`: a row of powers for each window. `spectra`: a row for each channel. `levels`: their means.
/// - `quiet`: sums over the strides since the last burst. They are the count, the squared moves, each
///   channel's moves, and each channel's running totals of those.
///
/// The rest changes at every step.
/// - `phase`: the steps read in this stride. `sums`: of each channel's readings in it.
/// - `energies`: of each band in it. `bands_state`, `lows_state`: the two integrators of each band-pass.
/// - `smoothed`: the readings whose changes are the moves.
struct BandShape {
  PREDSTATE_MEMBERS(integer channels = 0; integer bands = 0; integer width = 0; integer stride = 1;
                    integer windows = 0; integer main_window = 0; real rates[4] = {}; integer pooled = 0;
                    integer spectra = 0; integer levels = 0; integer quiet = 0; integer phase = 0;
                    integer sums = 0; integer energies = 0; integer bands_state = 0; integer lows_state = 0;
                    integer smoothed = 0; integer size = 0;);

  [[nodiscard]] Index summary_size() const { return phase; }
};

}  // namespace kernels

using kernels::BandShape;

inline BandShape band_shape(const BandOptions& options, Index channels) {
  options.validate();
  require(channels >= 0 && channels <= max_rows, "a band filter has the wrong number of channels");
  BandShape shape{.channels = channels,
                  .bands = options.bands(),
                  .width = round_up(options.bands(), row_padding<double>),
                  .stride = options.stride,
                  .windows = std::ssize(band_windows),
                  .main_window = band_main_window,
                  .size = std::ssize(band_windows)};
  for (Index window = 0; window < shape.windows; ++window) {
    shape.rates[window] = 1 / static_cast<double>(band_windows[window]);
  }
  const auto next = [&](Index count) { return std::exchange(shape.size, shape.size + count); };
  const Index all_bands = channels * shape.width;
  shape.pooled = next(shape.windows * shape.width);
  shape.spectra = next(options.by_channel ? all_bands : 0);
  shape.levels = next(options.levels ? channels : 0);
  shape.quiet = next(2 + 2 * channels);
  shape.phase = next(1);
  shape.sums = next(channels);
  shape.energies = next(all_bands);
  shape.bands_state = next(all_bands);
  shape.lows_state = next(all_bands);
  shape.smoothed = next(channels);
  require(shape.size <= max_rows, "a band filter has too many channels and bands");
  return shape;
}

}  // namespace predstate::detail
