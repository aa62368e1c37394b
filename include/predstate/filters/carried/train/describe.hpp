#pragma once

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "predstate/filters/carried/train/knobs.hpp"

namespace predstate::detail {

/// The observation rows behind a triad, by name or by number.
inline std::string names_of(const Triad& triad, const Encoding& encoding) {
  const std::vector<std::string>& names = encoding.schema.input_names;
  std::string text;
  for (Index i = 0; i < 3 && (i == 0 || triad.rows[i] != triad.rows[0]); ++i) {
    const Index row = encoding.inputs.channels[triad.rows[i]].row;
    text += (i == 0 ? "" : ", ") + (names.empty() ? concatenate("row ", row) : names[row]);
  }
  return text;
}

/// See `RungSummary::structure`.
inline std::string describe_carried(const CarriedSmoother& model, const Encoding& encoding) {
  const CarriedFilter& filter = model.forward;
  // Against a reading that is the mean rate since the step before.
  const double delay =
      std::accumulate(model.taps.begin(), model.taps.end(), 0.0) - filter.gyroscope.trapezoid;
  std::string text =
      concatenate(filter.has_heading() ? "the rotation" : "the direction", " is turned by ",
                  names_of(filter.triads[0], encoding), " (delay ", std::round(10 * delay) / 10 + 0, " steps",
                  clips(filter.gyroscope) ? ", clipping)" : ")");
  for (Index i = 0; i < filter.reference_count(); ++i) {
    text += (i == 0 ? ", and held by the average of " : " and that of ") +
            names_of(filter.triads[i + 1], encoding);
  }
  return text + (filter.relies_on_start && filter.start_row < 0 ? "; all runs start alike" : "");
}

}  // namespace predstate::detail
