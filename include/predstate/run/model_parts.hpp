#pragma once

#include <string>
#include <vector>

#include "predstate/core/summary.hpp"
#include "predstate/run/decoder.hpp"
#include "predstate/run/encoding.hpp"
#include "predstate/run/estimator.hpp"

namespace predstate::detail {

/// How far a pass over one sequence has come in one direction.
struct Cursor {
  Vector state;
  Index steps = 0;
  GapMemory gaps{};

  Carry carry() { return {state.data(), steps}; }
  void reset() {
    steps = 0;
    gaps = {};
  }
};

/// All that a trained model holds, and the two operations on one sequence that the rest is built from.
template <Estimator Core>
struct ModelParts {
  Encoding encoding;
  Core core;
  /// For the smoothed estimate, then for each causal lead.
  std::vector<Confidence> confidence{};
  Summary summary{};

  /// Innovations are computed only for a core that reads them.
  [[nodiscard]] Index input_rows() const {
    const Index plain = encoding.inputs.size();
    return core.input_size() > plain ? plain + encoding.inputs.innovation_rows() : plain;
  }

  [[nodiscard]] Decoder decoder(Pass pass, bool uncertainty) const {
    require(pass == Pass::smoothed || core.leads() > 0, "this model was trained without a causal estimate");
    return {encoding.labels, confidence, pass, uncertainty};
  }

  /// The label at the start of a sequence, encoded. It has no rows if the model takes none.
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
    require(encoded.allFinite(), "the label at the start of a sequence is missing or unknown");
    return encoded;
  }

  /// Reads the next steps without estimating them.
  void skip(Input inputs, Input gaps, Cursor& forward, Scratch& scratch) const {
    Matrix nothing;
    core.filter({Packing(1, inputs.cols()), scratch, Executor(), forward.carry()}, inputs, nothing);
    forward.steps += inputs.cols();
    for (Index t = 0; t < gaps.cols(); ++t) {
      forward.gaps.push(gaps(0, t));
    }
  }

  /// Estimates `count` leading steps of a window into the columns from `first` on, moving the cursors
  /// over the whole window. The backward cursor is used only for smoothing.
  void estimate(const Decoder& decoding, Input inputs, Input gaps, Cursor& forward, Cursor& backward,
                Estimates& estimates, Index first, Index count, Scratch& scratch,
                const Executor& executor) const {
    const Packing packing(1, inputs.cols());
    Temporary outputs(scratch, decoding.blocks() * core.output_size(), count);
    run_core(decoding.pass, {packing, scratch, executor, forward.carry(), backward.carry()}, inputs, outputs);
    forward.steps += inputs.cols();
    backward.steps += inputs.cols();
    decoding.decode(outputs, gaps, forward.gaps, backward.gaps, estimates, first, scratch);
  }

  void run_core(Pass pass, const Run& run, Input inputs, Output outputs) const {
    if (pass == Pass::smoothed) {
      core.smooth(run, inputs, outputs);
    } else {
      core.filter(run, inputs, outputs);
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.encoding, self.core, self.confidence, self.summary);
  }

  void validate() const {
    const LabelCoder& labels = encoding.labels;
    bool fits = core.input_size() <= input_rows() && core.output_size() == labels.size() &&
                std::ssize(confidence) == 1 + core.leads();
    for (const Confidence& sureness : confidence) {
      fits = fits &&
             (labels.has_tags() || (sureness.spread.input_size() == spread_feature_count(labels.size()) &&
                                    sureness.spread.output_size() == 2 * labels.label_rows()));
    }
    require(fits, "its parts do not fit together");
  }
};

}  // namespace predstate::detail
