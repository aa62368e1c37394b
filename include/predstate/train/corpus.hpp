#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "predstate/train/batch.hpp"
#include "predstate/train/problem.hpp"

namespace predstate {

/// A source made ready for training: encoded, split and cut into shards. Copies and views are cheap. On a
/// cluster, views hold the same steps as on one machine, and each rank works on its own.
class Corpus {
 public:
  using Segment = detail::Segment;

  /// The source must outlive the corpus. With `earlier`, that model's encoding is used.
  template <class = void>
  explicit Corpus(const SequenceSource& source, const CorpusOptions& options = {},
                  const detail::ModelFrame* earlier = nullptr)
      : store_(detail::open_store(source, options, earlier)) {
    show(store_->segments);
  }

  [[nodiscard]] const detail::CorpusStore& store() const { return *store_; }
  [[nodiscard]] const detail::Encoding& encoding() const { return store_->encoding; }
  [[nodiscard]] const Executor& executor() const { return store_->executor; }
  /// A generator that depends on the seed and on `purpose`.
  [[nodiscard]] Random random(detail::Purpose purpose) const {
    return detail::stream_for(purpose, store_->random);
  }

  [[nodiscard]] Index input_size() const { return shown_.input_rows(encoding().inputs); }
  [[nodiscard]] Index target_size() const { return encoding().labels.size(); }
  /// For targets that begin with the labels of `steps` steps.
  [[nodiscard]] Layout layout(Index state_rows, Index steps = 1) const {
    return {state_rows, encoding().labels.classes(), encoding().labels.has_tags() ? steps : 0};
  }

  /// Of the whole source.
  [[nodiscard]] Index labelled_steps() const { return store_->labelled_steps; }
  /// The steps that have each tag, or each row of values.
  [[nodiscard]] const Vector& label_counts() const { return store_->label_counts; }
  /// How many of a view's steps it takes, on average, to find one with a label.
  [[nodiscard]] Index steps_per_label() const {
    return detail::divide_up(store_->steps, store_->labelled_steps);
  }
  /// Whether every step of every view has all labels.
  [[nodiscard]] bool has_every_label() const { return store_->complete_steps == store_->steps; }
  /// Whether most labelled steps have only some of the labels.
  [[nodiscard]] bool has_labels_apart() const { return 2 * store_->complete_steps < store_->labelled_steps; }
  [[nodiscard]] bool has_few_sequences() const { return store_->split.has_few_sequences(); }

  /// Of this view, on all ranks. Segments without any label are in no view.
  [[nodiscard]] const std::vector<Segment>& segments() const { return view_->segments; }
  [[nodiscard]] Index steps() const { return view_->ends.empty() ? 0 : view_->ends.back(); }
  [[nodiscard]] Index held_out_steps() const { return view_->held_out_steps; }

  /// The segments that pass a test.
  template <class = void>
  [[nodiscard]] Corpus where(const std::function<bool(const Segment&)>& keep) const {
    std::vector<Segment> kept;
    std::copy_if(segments().begin(), segments().end(), std::back_inserter(kept), keep);
    return showing(std::move(kept));
  }

  /// A seeded choice of whole segments, of about `most` steps or all there are. It has segments with and
  /// without held-out steps, and some with each label.
  template <class = void>
  [[nodiscard]] Corpus sample(Index most) const {
    constexpr std::size_t most_patterns = 16;
    if (steps() <= most) {
      return *this;
    }
    std::map<double, Index> patterns;
    std::map<std::pair<bool, Index>, std::vector<Segment>> strata;
    for (const Segment& segment : segments()) {
      const double pattern = store_->label_patterns[std::max<Index>(place_of(segment, store_->segments), 0)];
      const Index number =
          patterns.try_emplace(pattern, std::min(patterns.size(), most_patterns)).first->second;
      strata[{held_steps(segment) > 0, number}].push_back(segment);
    }
    const Index fewest = patterns.size() > 1 ? most / (4 * std::ssize(strata)) : 0;
    std::vector<Segment> kept;
    for (const auto& [kind, stratum] : strata) {
      const Index wanted = std::max(detail::divide_up(most * total_steps(stratum), steps()), fewest);
      const auto chosen = sample_segments(stratum, wanted, random(detail::Purpose::segment_sample));
      kept.insert(kept.end(), chosen.begin(), chosen.end());
    }
    return showing(std::move(kept));
  }

  /// Segments with held-out steps, or any segments if there are none: where models are compared. With
  /// many targets there are fewer than `most` steps, which bounds memory.
  template <class = void>
  [[nodiscard]] Corpus validation(Index most = 65'536) const {
    most = std::min(most, std::max<Index>(2'000'000 / target_size(), 4096));
    const Corpus judged =
        held_out_steps() == 0 ? *this : where([&](const Segment& s) { return held_steps(s) > 0; });
    return (encoding().inputs.start_rows > 0 ? judged.from_their_starts(most) : judged).sample(most);
  }

  /// Segments with training steps that this rank holds.
  [[nodiscard]] Corpus local_training() const {
    return where(
        [&](const Segment& s) { return store_->source.holds(s.sequence) && held_steps(s) < s.length; });
  }

  /// Random stretches of at most `length` steps, which cover all steps about equally.
  template <class = void>
  [[nodiscard]] std::vector<Segment> draw_crops(Index count, Index length, Random& generator) const {
    std::vector<Segment> crops;
    while (std::ssize(crops) < count && steps() > 0) {
      const auto end = std::upper_bound(view_->ends.begin(), view_->ends.end(), generator.below(steps()));
      Segment crop = segments()[end - view_->ends.begin()];
      const Index slack = std::max<Index>(crop.length - length, 0);
      const Index skipped = std::clamp<Index>(generator.below(crop.length) - length / 2, 0, slack);
      crops.push_back({crop.sequence, crop.first + skipped, crop.length - slack, crop.position + skipped});
    }
    return crops;
  }

  /// The same corpus with other stretches of its sequences.
  template <class = void>
  [[nodiscard]] Corpus showing(std::vector<Segment> parts) const {
    Corpus view = *this;
    view.show(std::move(parts));
    return view;
  }

  /// For a last pass of training, once everything has been chosen.
  template <class = void>
  [[nodiscard]] Corpus holding_nothing_out() const {
    Corpus view = *this;
    view.shown_.holds_out = false;
    view.show(segments());
    return view;
  }

  /// A few long sequences, or labels that are missing at their ends, hardly show how a sequence begins and
  /// ends. Short crops then stand in for the ends that are lacking.
  template <class = void>
  [[nodiscard]] Corpus with_enough_starts() const {
    constexpr double enough = 24;
    if (has_extra_starts_) {
      return *this;
    }
    constexpr Index length = 16;
    const auto count = static_cast<double>(segments().size());
    const double lacking = std::max(enough, count) - count * store_->labelled_ends;
    const double rarest =
        encoding().labels.has_tags()
            ? static_cast<double>(labelled_steps())
            : *std::min_element(label_counts().data(), label_counts().data() + label_counts().size());
    const Index wanted = std::lround(lacking * static_cast<double>(store_->steps) / std::max(rarest, 1.0));
    Random generator = random(detail::Purpose::extra_starts);
    std::vector<Segment> parts = segments();
    // Labels that come only late in a sequence reach the first steps of only the shortest crops.
    const Index lengths = store_->labelled_ends < 0.5 ? 4 : 1;
    for (Index i = 0; i < lengths; ++i) {
      const Index own = length >> i;
      for (const Segment& crop :
           draw_crops(std::min(wanted, steps() / (4 * own)) / lengths, own, generator)) {
        parts.push_back(crop);
      }
    }
    Corpus view = showing(std::move(parts));
    view.has_extra_starts_ = true;
    return view;
  }

  /// The same labels, with the unlabelled steps around them that an estimator with this `memory` needs to
  /// settle. Neighbouring segments are joined, so take a sample first. A known start makes it needless.
  template <class = void>
  [[nodiscard]] Corpus in_context(Index memory) const {
    if (memory == 0 || encoding().inputs.start_rows > 0) {
      return *this;
    }
    std::vector<Segment> own = segments();
    std::stable_sort(own.begin(), own.end(),
                     [](const Segment& a, const Segment& b) { return a.position < b.position; });
    Corpus view = showing(detail::widened(store_->source, own, memory));
    if (!shown_.labelled) {
      view.shown_.labelled = std::make_shared<const std::vector<Segment>>(std::move(own));
    }
    return view;
  }

  /// The inputs are followed by the channels' innovations.
  template <class = void>
  [[nodiscard]] Corpus with_innovations() const {
    Corpus view = *this;
    view.shown_.innovations = true;
    return view;
  }

  /// Observations pass through `damage` first, and are then encoded as for `pass` at run time.
  template <class = void>
  [[nodiscard]] Corpus damaged(Pass pass, std::function<void(const Segment&, Matrix&)> damage) const {
    Corpus view = *this;
    view.shown_.pass = pass;
    view.shown_.damage = std::move(damage);
    return view;
  }

  /// This rank's shards.
  [[nodiscard]] Index shard_count() const { return std::ssize(view_->shards); }
  template <class = void>
  [[nodiscard]] Batch shard(Index number) const {
    return batch(view_->shards[number]);
  }

  /// One pass over the corpus: the sum of a matrix over all shards of all ranks.
  template <class = void>
  [[nodiscard]] Matrix sum(const std::function<Matrix(const Batch&)>& of) const {
    return executor().sum(shard_count(), [&](Index number) { return of(shard(number)); });
  }

  template <class = void>
  [[nodiscard]] Batch batch(std::vector<Segment> lanes) const {
    return detail::make_batch(*store_, shown_, std::move(lanes));
  }

 private:
  struct View {
    std::vector<Segment> segments;
    std::vector<std::vector<Segment>> shards{};
    /// The running total of the segments' lengths.
    std::vector<Index> ends{};
    Index held_out_steps = 0;
  };

  [[nodiscard]] Index held_steps(const Segment& segment) const {
    return shown_.holds_out ? store_->split.held_steps(segment) : 0;
  }

  /// At run time a start label comes only with a sequence's first step. So each sequence's segments become
  /// one that begins there, unless it would be longer than `longest`.
  template <class = void>
  [[nodiscard]] Corpus from_their_starts(Index longest) const {
    std::map<std::pair<Index, Index>, Segment> joined;
    for (const Segment& segment : segments()) {
      const Index lead = segment.first % longest;
      Segment& whole = joined[{segment.sequence, segment.first - lead}];
      whole = {segment.sequence, segment.first - lead, std::max(whole.length, lead + segment.length),
               segment.position - lead};
    }
    std::vector<Segment> parts;
    parts.reserve(joined.size());
    for (const auto& [place, whole] : joined) {
      parts.push_back(whole);
    }
    return showing(std::move(parts));
  }

  template <class = void>
  void show(std::vector<Segment> parts) {
    View view{std::move(parts)};
    view.shards = group_into_shards(store_->source, view.segments);
    for (const Segment& segment : view.segments) {
      view.ends.push_back((view.ends.empty() ? 0 : view.ends.back()) + segment.length);
      view.held_out_steps += held_steps(segment);
    }
    view_ = std::make_shared<const View>(std::move(view));
  }

  std::shared_ptr<const detail::CorpusStore> store_;
  std::shared_ptr<const View> view_;
  detail::Presentation shown_;
  bool has_extra_starts_ = false;
};

}  // namespace predstate
