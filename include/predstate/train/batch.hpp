#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "predstate/detail/packing.hpp"
#include "predstate/train/corpus_store.hpp"

namespace predstate {

/// Packed segments in a model's units. Targets are NaN where a label is missing.
struct Batch {
  detail::Packing packing;
  Matrix inputs{};
  Matrix targets{};
  /// One row: each step's share of missing channels.
  Matrix gaps{};
  /// For each column. A trainer must not learn from a held-out step's label.
  std::vector<char> held_out{};
  /// For each lane.
  std::vector<detail::Segment> segments{};
  /// If positive, smoothing sees the future only up to the next multiple of this many steps.
  Index future_limit = 0;
};

namespace detail {

/// How a view of a corpus shows its steps.
struct Presentation {
  /// Whether the inputs are followed by the channels' innovations.
  bool innovations = false;
  bool holds_out = true;
  /// If set, observations pass through it first, and are then encoded as for `pass` at run time.
  std::function<void(const Segment&, Matrix&)> damage{};
  Pass pass = Pass::causal;
  /// If set, only the steps of these segments, which are in order, show their labels.
  std::shared_ptr<const std::vector<Segment>> labelled{};

  [[nodiscard]] Index input_rows(const InputEncoder& encoder) const {
    return encoder.size() + (innovations ? encoder.innovation_rows() : 0);
  }
};

/// Leaves a lane only the labels of the steps that lie in one of the `labelled` segments.
template <class = void>
void hide_other_labels(const std::vector<Segment>& labelled, Index lane, Batch& packed) {
  const Segment& segment = packed.segments[lane];
  auto next = labelled.begin() + std::max<Index>(place_of(segment, labelled), 0);
  for (Index t = 0, shown_until = 0; t < segment.length; ++t) {
    for (; next != labelled.end() && next->position <= segment.position + t; ++next) {
      shown_until = std::max(shown_until, next->position + next->length - segment.position);
    }
    if (t >= shown_until) {
      std::fill_n(&packed.targets(0, packed.packing.column(lane, t)), packed.targets.rows(), missing);
    }
  }
}

template <class = void>
void fill_lane(const CorpusStore& store, const Presentation& shown, Index lane, Batch& packed,
               Scratch& scratch) {
  const Segment& segment = packed.segments[lane];
  const InputEncoder& encoder = store.encoding.inputs;
  EncodedSteps fresh;
  if (shown.damage) {
    Steps raw = store.read(segment);
    shown.damage(segment, raw.observations);
    fresh = encode_segment(store, segment, std::move(raw), shown.pass);
  }
  const auto [encoded, first] =
      shown.damage ? std::pair<const EncodedSteps*, Index>(&fresh, 0) : find_encoded(store, segment, fresh);
  packed.packing.pack(lane, encoded->inputs.middleCols(first, segment.length), packed.inputs);
  packed.packing.pack(lane, encoded->targets.middleCols(first, segment.length), packed.targets);
  packed.packing.pack(lane, encoded->gaps.middleCols(first, segment.length), packed.gaps);
  if (encoder.start_rows > 0 && packed.targets.col(lane).hasNaN()) {
    // Without its start label a lane would teach a task that never arises.
    packed.packing.pack(lane, Matrix(Matrix::Constant(packed.targets.rows(), segment.length, missing)),
                        packed.targets);
  } else if (encoder.start_rows > 0) {
    encoder.set_start(packed.targets.col(lane), packed.inputs.col(lane));
  }
  if (shown.labelled) {
    hide_other_labels(*shown.labelled, lane, packed);
  }
  if (packed.inputs.rows() > encoder.size()) {
    Matrix values = encoded->inputs.block(0, first, encoder.channel_count(), segment.length);
    Matrix innovations(values.rows(), values.cols());
    std::vector<double> memory(encoder.forward.memory_size());
    encoder.forward.run(values, memory.data(), innovations, scratch);
    packed.packing.pack(lane, innovations, packed.inputs.bottomRows(values.rows()));
  }
  if (shown.holds_out) {
    store.split.for_each_held(segment, [&](Index from, Index end) {
      for (Index position = from; position < end; ++position) {
        packed.held_out[packed.packing.column(lane, position - segment.position)] = 1;
      }
    });
  }
}

template <class = void>
Batch make_batch(const CorpusStore& store, const Presentation& shown, std::vector<Segment> lanes) {
  std::stable_sort(lanes.begin(), lanes.end(),
                   [](const Segment& a, const Segment& b) { return a.length > b.length; });
  std::vector<Index> lengths(lanes.size());
  std::transform(lanes.begin(), lanes.end(), lengths.begin(),
                 [](const Segment& lane) { return lane.length; });
  Batch packed{Packing(std::move(lengths))};
  const Index columns = packed.packing.columns();
  packed.inputs.resize(shown.input_rows(store.encoding.inputs), columns);
  packed.targets.resize(store.encoding.labels.size(), columns);
  packed.gaps.resize(1, columns);
  packed.held_out.assign(columns, 0);
  packed.segments = std::move(lanes);
  Scratch scratch;
  for (Index lane = 0; lane < packed.packing.lanes(); ++lane) {
    fill_lane(store, shown, lane, packed, scratch);
  }
  return packed;
}
PREDSTATE_PRECOMPILED(make_batch);

}  // namespace detail

}  // namespace predstate
