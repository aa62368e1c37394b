#pragma once

#include <array>
#include <vector>

#include "predstate/train/held_out.hpp"

namespace predstate::detail {

/// The outputs of an estimator with a long memory on a view of a corpus. They are computed once, in context,
/// so that a short crop of the view shows the errors of the estimator and not those of its start.
template <PREDSTATE_DEFERRED>
class SettledOutputs {
 public:
  SettledOutputs(const Corpus& view, const Evaluation& evaluate, Index memory) {
    const Corpus wide = view.in_context(memory);
    stretches_ = wide.segments();
    outputs_.resize(stretches_.size());
    view.executor().for_each(wide.shard_count(), [&](Index shard) {
      const Batch batch = wide.shard(shard);
      for (const Pass pass : {Pass::smoothed, Pass::causal}) {
        const Matrix packed = evaluate(batch, pass);
        for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
          Matrix& own = outputs_[place_of(batch.segments[lane], stretches_)][pass == Pass::causal];
          own.resize(packed.rows(), batch.packing.length(lane));
          batch.packing.unpack(lane, packed, own);
        }
      }
    });
  }

  /// The batch's lanes must lie within this rank's segments of the view.
  Matrix operator()(const Batch& batch, Pass pass) const {
    Matrix packed;
    for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
      const Segment& crop = batch.segments[lane];
      const Index place = place_of(crop, stretches_);
      const Matrix& own = outputs_[place][pass == Pass::causal];
      packed.resize(own.rows(), batch.packing.columns());
      batch.packing.pack(lane, own.middleCols(crop.position - stretches_[place].position, crop.length),
                         packed);
    }
    return packed;
  }

 private:
  std::vector<Segment> stretches_;
  /// For each stretch: smoothed, and causal.
  std::vector<std::array<Matrix, 2>> outputs_;
};

}  // namespace predstate::detail
