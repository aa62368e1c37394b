#pragma once

#include <utility>
#include <vector>

#include "predstate/core/summary.hpp"
#include "predstate/run/decoder.hpp"
#include "predstate/run/encoding.hpp"
#include "predstate/run/estimator.hpp"
#include "predstate/run/fingerprints.hpp"

namespace predstate::detail {

/// All that a trained model holds beside its estimator.
struct ModelFrame : AnyEstimator {
  Encoding encoding;
  /// For the smoothed estimate, then for each causal lead.
  std::vector<Confidence> confidence{};
  Summary summary{};
  Fingerprints trained_on{};

  /// Innovations are computed only for an estimator that reads them.
  [[nodiscard]] Index input_rows() const {
    const Index plain = encoding.inputs.size();
    return sizes().inputs > plain ? plain + encoding.inputs.innovation_rows() : plain;
  }

  [[nodiscard]] Decoder decoder(Pass pass, bool uncertainty) const {
    require(pass == Pass::smoothed || confidence.size() > 1,
            "this model was trained without a causal estimate");
    return {encoding.labels, confidence, pass, uncertainty};
  }

  /// The label at the start of a sequence, encoded. It has no rows if the model takes none.
  template <class = void>
  [[nodiscard]] Matrix encode_start(Input label) const {
    const LabelCoder& labels = encoding.labels;
    if (encoding.inputs.start_rows == 0) {
      require(label.size() == 0, "this model was not trained to use a start label");
      return {0, 1};
    }
    require(label.rows() == labels.label_rows() && label.cols() == 1,
            "this model needs the label at the start of each sequence, with ", labels.label_rows(),
            " rows; it was given ", label.rows());
    Matrix encoded = labels.encode(label);
    for (Index row = 0; row < encoded.rows(); ++row) {
      require(std::isfinite(encoded(row, 0)), "the label at the start of a sequence is missing or unknown");
    }
    return encoded;
  }

  void validate() const {
    const LabelCoder& labels = encoding.labels;
    const EstimatorSizes core = sizes();
    bool fits = core.inputs <= input_rows() && core.outputs == labels.size() &&
                std::ssize(confidence) == 1 + core.leads;
    for (const Confidence& sureness : confidence) {
      fits = fits &&
             (labels.has_tags() || (sureness.spread.input_size() == spread_feature_count(labels.size()) &&
                                    sureness.spread.output_size() == 2 * labels.label_rows()));
    }
    require(fits, "its parts do not fit together");
  }
};

template <Estimator Core>
struct ModelParts final : WithCore<Core, ModelFrame> {
  using WithCore<Core, ModelFrame>::WithCore;

  static void fields(auto& self, auto& archive) {
    archive(self.encoding, self.core, self.confidence, self.summary, self.trained_on);
  }
};

}  // namespace predstate::detail
