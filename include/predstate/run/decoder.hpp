#pragma once

#include <vector>

#include "predstate/core/estimates.hpp"
#include "predstate/run/calibration.hpp"
#include "predstate/run/label_coder.hpp"

namespace predstate::detail {

namespace kernels {

// No error is taken for more than e² times the label's own spread.
PREDSTATE_KERNEL(write_spread, (const real* of_deviation, const real* of_half_width, wide scale,
                                const wide* value, wide* deviation, wide* low, wide* high))
({
  const wide half_width = scale * exp(smaller(*of_half_width, (real)2));
  *deviation = scale * exp(smaller(*of_deviation, (real)2));
  *low = *value - half_width;
  *high = *value + half_width;
});

}  // namespace kernels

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
    if (gives_spreads()) {
      for (Matrix* part : {&estimates.deviation, &estimates.low, &estimates.high}) {
        part->resize(estimates.values.rows(), steps);
      }
    } else if (uncertainty) {
      estimates.probabilities.resize(blocks() * labels.classes(), steps);
    }
    return estimates;
  }

  /// Fills the columns from `first` on. See `write_gap_features` for the gaps and the memories, which are
  /// used only for the uncertainty of values.
  void decode(Input outputs, Input gaps, GapMemory& forward, GapMemory& backward, Estimates& estimates,
              Index first, Scratch& scratch) const {
    const Index size = labels.size();
    const Index rows = labels.label_rows();
    const Index count = outputs.cols();
    Temporary features(scratch, spread_feature_count(size), gives_spreads() ? count : 0);
    if (gives_spreads()) {
      write_gap_features(gaps, forward, pass == Pass::smoothed ? &backward : nullptr, features, scratch);
    }
    for (Index block = 0; block < blocks(); ++block) {
      const Confidence& sureness = confidence[pass == Pass::smoothed ? 0 : block + 1];
      const Eigen::Ref<const Matrix> own = outputs.middleRows(block * size, size);
      labels.decode(own, sureness.power, estimates.values.block(block * rows, first, rows, count), scratch);
      if (gives_spreads()) {
        Temporary logarithms(scratch, 2 * rows, count);
        write_output_features(own, features, scratch);
        sureness.spread.apply(features, logarithms, scratch);
        write_spreads(logarithms, estimates, block * rows, first, scratch);
      } else if (uncertainty) {
        TagCodec::to_probabilities(own, sureness.power,
                                   estimates.probabilities.block(block * size, first, size, count), scratch);
      }
    }
  }

 private:
  [[nodiscard]] bool gives_spreads() const { return uncertainty && !labels.has_tags(); }

  void write_spreads(Temporary<>& logarithms, Estimates& estimates, Index first_row, Index first,
                     const Scratch& scratch) const {
    const Index rows = labels.label_rows();
    for (Index label = 0; label < rows; ++label) {
      const double scale = labels.codec(label).scale();
      for (Index t = 0; t < logarithms.cols(); ++t) {
        const auto entry = [&](Matrix& part) { return one(part(first_row + label, first + t)); };
        call(kernels::write_spread, scratch, one(logarithms(label, t)), one(logarithms(rows + label, t)),
             scale, entry(estimates.values), entry(estimates.deviation), entry(estimates.low),
             entry(estimates.high));
      }
    }
  }
};

}  // namespace predstate::detail
