#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/run/calibration.hpp"
#include "predstate/run/label_coder.hpp"

namespace predstate {

/// Estimates of consecutive steps, one column a step. Causal estimates of a model that forecasts have one
/// block of rows for each lead: the current step, the next, and so on.
struct Estimates {
  /// The labels; for tags, numbers into the model's `tag_names`.
  Matrix values{};
  /// On request, for values: the standard deviation and a 90% interval. An angle's interval is not wrapped.
  Matrix deviation{};
  Matrix low{};
  Matrix high{};
  /// On request, for tags: one row for each of `tag_names`.
  Matrix probabilities{};

  [[nodiscard]] Index steps() const { return values.cols(); }
  [[nodiscard]] Index tag(Index step = 0, Index lead = 0) const {
    return static_cast<Index>(values(lead, step));
  }
};

namespace detail {

/// Turns an estimator's outputs into estimates in the user's units.
struct Decoder {
  const LabelCoder& labels;
  /// For the smoothed estimate, then for each causal lead.
  const std::vector<Confidence>& confidence;
  Pass pass;
  bool uncertainty;

  [[nodiscard]] Index blocks() const { return pass == Pass::smoothed ? 1 : std::ssize(confidence) - 1; }

  [[nodiscard]] Estimates allocate(Index steps) const {
    Estimates estimates{Matrix(blocks() * labels.label_rows(), steps)};
    if (uncertainty && labels.has_tags()) {
      estimates.probabilities.resize(blocks() * labels.classes(), steps);
    } else if (uncertainty) {
      for (Matrix* part : {&estimates.deviation, &estimates.low, &estimates.high}) {
        part->resizeLike(estimates.values);
      }
    }
    return estimates;
  }

  /// Fills the columns from `first` on. See `spread_features` for the gaps and the memories, which are
  /// used only for the uncertainty of values.
  void decode(Input outputs, Input gaps, GapMemory& forward, GapMemory& backward, Estimates& estimates,
              Index first, Scratch& scratch) const {
    const Index size = outputs.rows() / blocks();
    const Index rows = labels.label_rows();
    const Index count = outputs.cols();
    const GapMemory before = forward;
    for (Index block = 0; block < blocks(); ++block) {
      const Confidence& sureness = confidence[pass == Pass::smoothed ? 0 : block + 1];
      const auto own = outputs.middleRows(block * size, size);
      labels.decode(own, sureness.power, estimates.values.block(block * rows, first, rows, count));
      if (uncertainty && labels.has_tags()) {
        LabelCoder::to_probabilities(own, sureness.power,
                                     estimates.probabilities.block(block * size, first, size, count));
      } else if (uncertainty) {
        Temporary features(scratch, sureness.spread.input_size(), count);
        Temporary logarithms(scratch, 2 * rows, count);
        forward = before;
        spread_features(gaps, own, forward, pass == Pass::smoothed ? &backward : nullptr, features);
        sureness.spread.apply(features, logarithms);
        write_spread(logarithms, estimates, block * rows, first);
      }
    }
  }

 private:
  void write_spread(Input logarithms, Estimates& estimates, Index first_row, Index first) const {
    const Index rows = labels.label_rows();
    for (Index t = 0; t < logarithms.cols(); ++t) {
      for (Index label = 0; label < rows; ++label) {
        const auto size = [&](Index row) {
          return labels.values[label].scale * std::exp(std::min(logarithms(row, t), 2.0));
        };
        const double value = estimates.values(first_row + label, first + t);
        const double half_width = size(rows + label);
        estimates.deviation(first_row + label, first + t) = size(label);
        estimates.low(first_row + label, first + t) = value - half_width;
        estimates.high(first_row + label, first + t) = value + half_width;
      }
    }
  }
};

}  // namespace detail

}  // namespace predstate
