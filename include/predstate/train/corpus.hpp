#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "predstate/detail/packing.hpp"
#include "predstate/train/corpus_store.hpp"
#include "predstate/train/problem.hpp"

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

/// A source made ready for training: encoded, split and cut into shards. Copies and views are cheap. On a
/// cluster, views hold the same steps as on one machine, and each rank works on its own.
class Corpus {
 public:
  /// The source must outlive the corpus. With `known`, a trained model's encoding is used.
  explicit Corpus(const SequenceSource& source, const CorpusOptions& options = {},
                  const detail::Encoding* known = nullptr)
      : store_(std::make_shared<const detail::CorpusStore>(source, options, known)) {
    show(store_->segments);
  }

  [[nodiscard]] const detail::Encoding& encoding() const { return store_->encoding; }
  [[nodiscard]] const Executor& executor() const { return store_->executor; }
  /// A generator that depends on the seed and on `purpose`.
  [[nodiscard]] Random random(detail::Purpose purpose) const {
    return detail::stream_for(purpose, store_->random);
  }

  [[nodiscard]] Index input_size() const {
    return encoding().inputs.size() + (innovations_ ? encoding().inputs.innovation_rows() : 0);
  }
  [[nodiscard]] Index target_size() const { return encoding().labels.size(); }
  /// For targets that begin with the labels of `steps` steps.
  [[nodiscard]] Layout layout(Index state_rows, Index steps = 1) const {
    return {state_rows, encoding().labels.classes(), encoding().labels.has_tags() ? steps : 0};
  }

  /// Of the whole source.
  [[nodiscard]] Index sequence_count() const { return store_->source.size(); }
  [[nodiscard]] Index source_steps() const { return store_->source_steps; }
  [[nodiscard]] Index labelled_steps() const { return store_->labelled_steps; }
  /// How many of a view's steps it takes, on average, to find one with a label.
  [[nodiscard]] Index steps_per_label() const {
    return detail::divide_up(store_->steps, store_->labelled_steps);
  }
  /// Of this view, on all ranks. Segments without any label are in no view.
  [[nodiscard]] const std::vector<detail::Segment>& segments() const { return view_->segments; }
  [[nodiscard]] Index steps() const { return view_->ends.empty() ? 0 : view_->ends.back(); }
  [[nodiscard]] Index held_out_steps() const { return view_->held_out_steps; }

  /// The segments that pass a test.
  [[nodiscard]] Corpus where(const std::function<bool(const detail::Segment&)>& keep) const {
    std::vector<detail::Segment> kept;
    std::copy_if(segments().begin(), segments().end(), std::back_inserter(kept), keep);
    return showing(std::move(kept));
  }

  /// A seeded choice of whole segments, of about `most` steps or all there are.
  [[nodiscard]] Corpus sample(Index most) const {
    if (steps() <= most) {
      return *this;
    }
    // Both kinds are sampled, so that neither training nor validation comes out empty.
    std::vector<detail::Segment> kept;
    for (const bool validates : {false, true}) {
      const Corpus kind =
          where([&](const detail::Segment& s) { return (split().held_steps(s) > 0) == validates; });
      const auto chosen =
          detail::sample_segments(kind.segments(), detail::divide_up(most * kind.steps(), steps()),
                                  random(detail::Purpose::segment_sample));
      kept.insert(kept.end(), chosen.begin(), chosen.end());
    }
    return showing(std::move(kept));
  }

  /// Segments with held-out steps, or any segments if there are none: where models are compared. With
  /// many targets there are fewer than `most` steps, which bounds memory.
  [[nodiscard]] Corpus validation(Index most = 65'536) const {
    most = std::min(most, std::max<Index>(2'000'000 / target_size(), 4096));
    return (held_out_steps() == 0 ? *this : where([&](const detail::Segment& s) {
             return split().held_steps(s) > 0;
           }))
        .sample(most);
  }

  /// Segments with training steps that this rank holds.
  [[nodiscard]] Corpus local_training() const {
    return where([&](const detail::Segment& s) {
      return store_->source.holds(s.sequence) && split().held_steps(s) < s.length;
    });
  }

  /// Random stretches of at most `length` steps, which cover all steps about equally.
  [[nodiscard]] std::vector<detail::Segment> draw_crops(Index count, Index length, Random& generator) const {
    std::vector<detail::Segment> crops;
    while (std::ssize(crops) < count && steps() > 0) {
      const auto end = std::upper_bound(view_->ends.begin(), view_->ends.end(), generator.below(steps()));
      detail::Segment crop = segments()[end - view_->ends.begin()];
      const Index slack = std::max<Index>(crop.length - length, 0);
      const Index skipped = std::clamp<Index>(generator.below(crop.length) - length / 2, 0, slack);
      crops.push_back({crop.sequence, crop.first + skipped, crop.length - slack, crop.position + skipped});
    }
    return crops;
  }

  /// The same corpus with other segments, each of which lies within one of the original's.
  [[nodiscard]] Corpus showing(std::vector<detail::Segment> parts) const {
    Corpus view = *this;
    view.show(std::move(parts));
    return view;
  }

  /// For a last pass of training, once everything has been chosen.
  [[nodiscard]] Corpus holding_nothing_out() const {
    Corpus view = *this;
    view.holds_out_ = false;
    view.show(segments());
    return view;
  }

  /// A few long sequences, or sparse labels, hardly show how a sequence begins and ends, so short crops are
  /// added.
  [[nodiscard]] Corpus with_enough_starts() const {
    constexpr Index enough = 24;
    constexpr Index length = 16;
    Random generator = random(detail::Purpose::extra_starts);
    std::vector<detail::Segment> parts = segments();
    const bool is_sparse = 2 * labelled_steps() <= store_->steps;
    const Index wanted = is_sparse ? enough * steps_per_label() : enough - std::ssize(parts);
    for (const detail::Segment& crop :
         draw_crops(std::min(wanted, steps() / (4 * length)), length, generator)) {
      parts.push_back(crop);
    }
    return showing(std::move(parts));
  }

  /// The inputs are followed by the channels' innovations.
  [[nodiscard]] Corpus with_innovations() const {
    Corpus view = *this;
    view.innovations_ = true;
    return view;
  }

  /// Observations pass through `damage` first, and are then encoded as for `pass` at run time.
  [[nodiscard]] Corpus damaged(Pass pass, std::function<void(const detail::Segment&, Matrix&)> damage) const {
    Corpus view = *this;
    view.pass_ = pass;
    view.damage_ = std::move(damage);
    return view;
  }

  /// This rank's shards.
  [[nodiscard]] Index shard_count() const { return std::ssize(view_->shards); }
  [[nodiscard]] Batch shard(Index number) const { return batch(view_->shards[number]); }

  /// One pass over the corpus: the sum of a matrix over all shards of all ranks.
  [[nodiscard]] Matrix sum(const std::function<Matrix(const Batch&)>& of) const {
    return executor().sum(shard_count(), [&](Index number) { return of(shard(number)); });
  }

  [[nodiscard]] Batch batch(std::vector<detail::Segment> lanes) const {
    std::stable_sort(lanes.begin(), lanes.end(),
                     [](const detail::Segment& a, const detail::Segment& b) { return a.length > b.length; });
    std::vector<Index> lengths(lanes.size());
    std::transform(lanes.begin(), lanes.end(), lengths.begin(),
                   [](const detail::Segment& lane) { return lane.length; });
    Batch packed{detail::Packing(std::move(lengths))};
    const Index columns = packed.packing.columns();
    packed.inputs.resize(input_size(), columns);
    packed.targets.resize(target_size(), columns);
    packed.gaps.resize(1, columns);
    packed.held_out.assign(columns, 0);
    packed.segments = std::move(lanes);
    Scratch scratch;
    for (Index lane = 0; lane < packed.packing.lanes(); ++lane) {
      fill_lane(packed, lane, scratch);
    }
    return packed;
  }

 private:
  struct View {
    std::vector<detail::Segment> segments;
    std::vector<std::vector<detail::Segment>> shards{};
    /// The running total of the segments' lengths.
    std::vector<Index> ends{};
    Index held_out_steps = 0;
  };

  [[nodiscard]] const detail::Split& split() const {
    static const detail::Split nothing;
    return holds_out_ ? store_->split : nothing;
  }

  void show(std::vector<detail::Segment> parts) {
    View view{std::move(parts)};
    view.shards = detail::group_into_shards(store_->source, view.segments);
    for (const detail::Segment& segment : view.segments) {
      view.ends.push_back((view.ends.empty() ? 0 : view.ends.back()) + segment.length);
      view.held_out_steps += split().held_steps(segment);
    }
    view_ = std::make_shared<const View>(std::move(view));
  }

  void fill_lane(Batch& packed, Index lane, Scratch& scratch) const {
    const detail::Segment& segment = packed.segments[lane];
    const detail::InputEncoder& encoder = encoding().inputs;
    detail::EncodedSteps fresh;
    if (damage_) {
      Steps raw = store_->read(segment);
      damage_(segment, raw.observations);
      fresh = store_->encode(segment, std::move(raw), pass_);
    }
    const auto [encoded, first] =
        damage_ ? std::pair<const detail::EncodedSteps*, Index>(&fresh, 0) : store_->find(segment, fresh);
    packed.packing.pack(lane, encoded->inputs.middleCols(first, segment.length), packed.inputs);
    packed.packing.pack(lane, encoded->targets.middleCols(first, segment.length), packed.targets);
    packed.packing.pack(lane, encoded->gaps.middleCols(first, segment.length), packed.gaps);
    if (encoder.start_rows > 0 && packed.targets.col(lane).hasNaN()) {
      // Without its start label a lane would teach a task that never arises.
      packed.packing.pack(lane, Matrix(Matrix::Constant(target_size(), segment.length, missing)),
                          packed.targets);
    } else if (encoder.start_rows > 0) {
      encoder.set_start(packed.targets.col(lane), packed.inputs.col(lane));
    }
    if (innovations_ && encoder.innovation_rows() > 0) {
      Matrix values = encoded->inputs.block(0, first, encoder.channel_count(), segment.length);
      Matrix innovations(values.rows(), values.cols());
      Vector memory = Vector::Zero(encoder.forward.memory_size());
      encoder.forward.run(values, memory.data(), innovations, scratch);
      packed.packing.pack(lane, innovations, packed.inputs.bottomRows(values.rows()));
    }
    split().for_each_held(segment, [&](Index from, Index end) {
      for (Index position = from; position < end; ++position) {
        packed.held_out[packed.packing.column(lane, position - segment.position)] = 1;
      }
    });
  }

  std::shared_ptr<const detail::CorpusStore> store_;
  std::shared_ptr<const View> view_;
  bool innovations_ = false;
  bool holds_out_ = true;
  Pass pass_ = Pass::causal;
  std::function<void(const detail::Segment&, Matrix&)> damage_;
};

}  // namespace predstate
