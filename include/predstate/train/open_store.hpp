#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "predstate/train/corpus_store.hpp"
#include "predstate/train/fit_encoding.hpp"
#include "predstate/train/fit_fingerprints.hpp"
#include "predstate/train/fit_projection.hpp"
#include "predstate/train/label_census.hpp"

namespace predstate::detail {

/// Fills a store from its source: counts and splits the labels, learns the encoding, and encodes.
template <class = void>
class StoreBuilder {
 public:
  StoreBuilder(CorpusStore& store, const CorpusOptions& options, const ModelFrame* earlier)
      : store_(store), source_(store.source), options_(options), earlier_(earlier) {}

  void build() {
    store_.segments = cut_into_segments(source_, options_.longest_segment);
    require(!store_.segments.empty(), "there are no steps to learn from");
    store_.source_steps = total_steps(store_.segments);
    check_source();
    split_labelled_steps();
    const EncodingFitter<> fitter(source_, store_.segments, store_.executor,
                                  stream_for(Purpose::encoding, store_.random));
    FittedEncoding fitted = earlier_ != nullptr ? fitter.extend(earlier_->encoding)
                                                : fitter.fit(options_.known_start, options_.own_labels);
    store_.encoding = std::move(fitted.encoding);
    store_.label_guards = std::move(fitted.label_guards);
    store_.readings_set_aside = std::move(fitted.readings_set_aside);
    store_.labels_set_aside = std::move(fitted.labels_set_aside);
    number_tags();
    constexpr Index widest_projection = 256;
    if (earlier_ == nullptr &&
        store_.encoding.inputs.described_rows() > std::max(options_.widest_inputs, widest_projection)) {
      project_inputs();
    }
    fill_cache();
  }

 private:
  void check_source() const {
    require(source_.kind() == LabelKind::values || !source_.tag_names().empty(), "no step has a tag");
    require(std::ssize(source_.tag_names()) <= max_tags, "there are ", source_.tag_names().size(),
            " different tags; the limit is ", max_tags);
    Encoding::check_schema(source_.schema(), source_.observation_rows(), source_.label_rows());
    if (earlier_ != nullptr) {
      const auto& [schema, inputs, labels] = earlier_->encoding;
      require(source_.observation_rows() == inputs.observation_rows, "the logs have ",
              source_.observation_rows(), " observation rows but the model has ", inputs.observation_rows);
      require(source_.kind() == labels.kind() && source_.label_rows() == labels.label_rows(),
              "the logs have ", source_.label_rows(), " label rows but the model has ", labels.label_rows(),
              ", or labels of another kind");
    }
  }

  /// Also drops the segments that have no label.
  void split_labelled_steps() {
    const std::vector<Segment> all = std::exchange(store_.segments, {});
    const LabelCounter<> counter(source_, all, store_.executor);
    const LabelCensus census = counter.census();
    require(census.labelled_steps > 0, "no step has a label");
    for (Index row = 0;
         earlier_ == nullptr && source_.kind() == LabelKind::values && row < source_.label_rows(); ++row) {
      require(census.class_steps(row) > 0, "label ", row, " is missing at every step");
    }
    store_.split =
        counter.split(census, unseen_segments(all, census), stream_for(Purpose::split, store_.random));
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (census.by_segment[i] > 0) {
        store_.segments.push_back(all[i]);
        store_.label_patterns.push_back(census.patterns[i]);
      }
    }
    store_.steps = total_steps(store_.segments);
    store_.label_counts = census.class_steps;
    store_.labelled_steps = census.labelled_steps;
    store_.complete_steps = census.complete_steps;
    store_.labelled_ends = census.labelled_ends;
    constexpr double almost_all = 0.9;
    store_.labels_have_future = static_cast<double>(census.labelled_last_steps) <
                                almost_all * static_cast<double>(census.labelled_steps);
  }

  /// Which segments the earlier model is sure not to have seen. Empty if it has seen none of them, or so many
  /// that the others could not judge it.
  std::vector<bool> unseen_segments(const std::vector<Segment>& segments, const LabelCensus& census) {
    using Reader = FingerprintReader<>;
    if (earlier_ == nullptr) {
      return {};
    }
    if (earlier_->trained_on.threshold == 0) {
      // A model of format version 1 knows its logs only by their size.
      const Summary& summary = earlier_->summary;
      store_.unseen_share =
          summary.steps == store_.source_steps && summary.sequences == source_.size() ? 0 : 1;
      return {};
    }
    const auto verdicts = Reader(source_, segments, store_.executor).compared_with(earlier_->trained_on);
    std::vector<bool> is_unseen;
    double seen = 0;
    double unseen = 0;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      is_unseen.push_back(verdicts[i] == Reader::unseen);
      seen += verdicts[i] == Reader::seen ? census.by_segment[i] : 0;
      unseen += is_unseen.back() ? census.by_segment[i] : 0;
    }
    store_.unseen_share = seen == 0 ? 1 : unseen < Split::fewest_steps ? 0 : unseen / (seen + unseen);
    return seen > 0 && store_.unseen_share > 0 ? is_unseen : std::vector<bool>();
  }

  void number_tags() {
    const std::vector<std::string>& known = store_.encoding.labels.tag_names();
    Vector counts = Vector::Zero(std::ssize(known));
    for (const std::string& name : source_.tag_names()) {
      const auto found = std::lower_bound(known.begin(), known.end(), name);
      require(found != known.end() && *found == name, "the model does not know the tag '", name,
              "'; fit a new model on all logs");
      counts(found - known.begin()) = store_.label_counts(std::ssize(store_.tag_numbers));
      store_.tag_numbers.push_back(static_cast<double>(found - known.begin()));
    }
    if (!known.empty()) {
      store_.label_counts = counts;
    }
  }

  void project_inputs() {
    InputEncoder& inputs = store_.encoding.inputs;
    const auto wide = [this](const Segment& piece) {
      return encode_segment(store_, piece, store_.read(piece), Pass::causal);
    };
    inputs.projection = ProjectionSurvey<>(source_, store_.split, store_.executor, wide,
                                           inputs.described_rows(), inputs.indicator_rows())
                            .fit(store_.segments, store_.encoding.labels.size(),
                                 stream_for(Purpose::projection, store_.random));
  }

  void fill_cache() {
    const Encoding& encoding = store_.encoding;
    const bool fits =
        store_.steps * (encoding.inputs.size() + encoding.labels.size() + 1) * Index{sizeof(double)} <=
        options_.cache_bytes;
    store_.cache.resize(fits ? store_.segments.size() : 0);
    store_.contexts.resize(store_.segments.size());
    for_each_own_segment(source_, store_.segments, store_.executor, [&](Index i) {
      Steps raw = store_.read(store_.segments[i]);
      if (fits) {
        store_.cache[i] = encode_segment(store_, store_.segments[i], std::move(raw), Pass::causal);
      } else {
        using enum CorpusStore::Context;
        store_.contexts[i] = !are_beyond_doubt(store_.label_guards, raw.labels)   ? whole
                             : encoding.inputs.is_memoryless_on(raw.observations) ? none
                                                                                  : past;
      }
    });
  }

  CorpusStore& store_;
  const SequenceSource& source_;
  const CorpusOptions& options_;
  const ModelFrame* earlier_;
};

template <class>
std::shared_ptr<const CorpusStore> open_store(const SequenceSource& source, const CorpusOptions& options,
                                              const ModelFrame* earlier) {
  require(options.longest_segment > 0 && options.threads >= 0,
          "the segment length must be positive, and the threads not negative");
  auto store = std::make_shared<CorpusStore>(
      CorpusStore{source, Executor(options.threads, options.cluster), Random(options.seed)});
  StoreBuilder<>(*store, options, earlier).build();
  return store;
}

}  // namespace predstate::detail
