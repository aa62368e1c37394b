#pragma once

#include "predstate/core/error.hpp"
#include "predstate/core/matrix.hpp"

namespace predstate {

/// Which powers a band filter keeps. It always has the power of the differences and of each band, pooled over
/// the channels and averaged over 1, 2, 8 and 64 strides. It also knows how long it is since the channels
/// last moved in a burst, and how far they have drifted since.
struct BandOptions {
  /// The decimation: averages move on once in this many steps. About a sixtieth of the time for which the
  /// briefest label stays the same is a good start.
  Index stride = 1;
  /// The bands reach this far below the Nyquist frequency, so the slowest has a period of 2^(octaves + 1)
  /// steps.
  Index octaves = 6;
  /// More and narrower bands tell nearby tones apart, and take longer to settle.
  Index bands_per_octave = 1;
  /// Also each channel's own spectrum, averaged over 8 strides.
  bool by_channel = true;
  /// Also each channel's mean over 8 strides. Unlike powers, it depends on a sensor's offset and mounting.
  bool levels = false;

  /// The differences count as the first band.
  [[nodiscard]] Index bands() const { return 1 + octaves * bands_per_octave; }

  friend bool operator==(const BandOptions&, const BandOptions&) = default;

  static void fields(auto& self, auto& archive) {
    archive(self.stride, self.octaves, self.bands_per_octave, self.by_channel, self.levels);
  }

  static constexpr Index longest_stride = 1024;
  static constexpr Index most_octaves = 16;
  static constexpr Index most_bands_per_octave = 4;

  [[nodiscard]] bool is_valid() const {
    return stride >= 1 && stride <= longest_stride && octaves >= 0 && octaves <= most_octaves &&
           bands_per_octave >= 1 && bands_per_octave <= most_bands_per_octave;
  }
  void validate() const {
    require(is_valid(), "band powers take a stride of 1 to ", longest_stride, ", 0 to ", most_octaves,
            " octaves, and 1 to ", most_bands_per_octave, " bands in each");
  }
};

}  // namespace predstate
