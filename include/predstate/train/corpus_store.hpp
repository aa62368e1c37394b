#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "predstate/run/model_parts.hpp"
#include "predstate/train/encoded_steps.hpp"
#include "predstate/train/find_units.hpp"
#include "predstate/train/purpose.hpp"
#include "predstate/train/split.hpp"

namespace predstate {

struct CorpusOptions {
  /// 0 for one on each core. The model does not depend on it.
  int threads = 0;
  std::uint64_t seed = 0;
  /// Whether the label at each sequence's first step will be given along with the observations.
  bool known_start = false;
  /// Longer sequences are cut up for training, which bounds memory and teaches models to start anywhere.
  Index longest_segment = 2048;
  /// With more rows of inputs than this, trainers see a projection of them to at most 256.
  Index widest_inputs = 512;
  /// Encoded steps are kept in memory if they fit in this many bytes, else read again on every pass.
  Index cache_bytes = Index{1} << 28;
  const Cluster* cluster = nullptr;
  /// Kinds of label to try before the library's.
  std::vector<LabelRecogniser> own_labels{};
};

namespace detail {

/// What all views of one corpus share.
struct CorpusStore {
  /// Which other steps of a segment bear on the encoding of a part: gaps depend on the past, and junk among
  /// labels on the future too.
  enum class Context : char { none, past, whole };

  const SequenceSource& source;
  Executor executor;
  Random random;
  /// Only those with a label: no trainer carries a state from one segment to the next.
  std::vector<Segment> segments{};
  /// For each segment, a number that tells which labels it has.
  std::vector<double> label_patterns{};
  Encoding encoding{};
  std::vector<Guard> label_guards{};
  /// From the source's tag numbers to the model's.
  std::vector<double> tag_numbers{};
  Split split{};
  /// Steps that have each tag or label row.
  Vector label_counts{};
  /// Of the whole source; of `segments`; those with any label; and those with all.
  Index source_steps = 0;
  Index steps = 0;
  Index labelled_steps = 0;
  Index complete_steps = 0;
  /// The share of the segments whose labels reach their ends.
  double labelled_ends = 1;
  /// False if labels come almost only at last steps, so that nothing shows what later readings are worth.
  bool labels_have_future = true;
  /// The share of the steps that the model being trained further has not seen. If it is positive, only such
  /// steps are held out.
  double unseen_share = 1;
  /// The junk in each observation row and in each label row.
  std::vector<Index> readings_set_aside{};
  std::vector<Index> labels_set_aside{};
  /// Each segment's encoded steps if they all fit in memory, and otherwise what encoding a part of it takes.
  std::vector<EncodedSteps> cache{};
  std::vector<Context> contexts{};

  [[nodiscard]] Steps read(const Segment& segment) const { return read_segment(source, segment); }
};

/// With `earlier`, that model's encoding is used.
template <class = void>
std::shared_ptr<const CorpusStore> open_store(const SequenceSource& source, const CorpusOptions& options,
                                              const ModelFrame* earlier);

/// `raw` are the steps of `segment`.
template <class = void>
EncodedSteps encode_segment(const CorpusStore& store, const Segment& segment, Steps raw, Pass pass) {
  const std::vector<double>& numbers = store.tag_numbers;
  for (Index t = 0; !numbers.empty() && t < segment.length; ++t) {
    if (double& tag = raw.labels(0, t); !std::isnan(tag)) {
      require(tag >= 0 && tag < static_cast<double>(numbers.size()), "sequence ", segment.sequence, ", step ",
              segment.first + t, ": the tag number is ", tag, ", but there are ", numbers.size(),
              " tag names");
      tag = numbers[static_cast<Index>(tag)];
    }
  }
  const Encoding& encoding = store.encoding;
  steady_signs(encoding.schema.quaternions, raw.labels);
  EncodedSteps encoded{Matrix(encoding.inputs.size(), segment.length),
                       encoding.labels.encode(screened_whole(store.label_guards, raw.labels)),
                       Matrix(1, segment.length)};
  Scratch scratch;
  encoding.inputs.encode(raw.observations, pass, encoded.inputs, encoded.gaps, scratch);
  return encoded;
}

/// Encoded steps that hold `part`, and its first column among them. Within one segment they are the cached
/// ones, or the same values computed into `fresh`.
template <class = void>
std::pair<const EncodedSteps*, Index> find_encoded(const CorpusStore& store, const Segment& part,
                                                   EncodedSteps& fresh) {
  const Index place = place_of(part, store.segments);
  const bool is_inside = place >= 0 && part.position + part.length <=
                                           store.segments[place].position + store.segments[place].length;
  if (is_inside && !store.cache.empty()) {
    return {&store.cache[place], part.position - store.segments[place].position};
  }
  const CorpusStore::Context needed = is_inside ? store.contexts[place] : CorpusStore::Context::none;
  Segment context = needed == CorpusStore::Context::none ? part : store.segments[place];
  if (needed == CorpusStore::Context::past) {
    context.length = part.position + part.length - context.position;
  }
  fresh = encode_segment(store, context, store.read(context), Pass::causal);
  return {&fresh, part.position - context.position};
}

}  // namespace detail

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/train/open_store.hpp"
#endif
