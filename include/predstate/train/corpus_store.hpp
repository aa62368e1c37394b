#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "predstate/train/fit_encoding.hpp"
#include "predstate/train/fit_projection.hpp"
#include "predstate/train/purpose.hpp"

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
};

namespace detail {

/// What all views of one corpus share.
class CorpusStore {
 public:
  const SequenceSource& source;
  Executor executor;
  Random random;
  /// Only those with a label: no trainer carries a state from one segment to the next.
  std::vector<Segment> segments;
  Encoding encoding;
  Split split;
  /// Of the whole source; of `segments`; and those with at least one label.
  Index source_steps = 0;
  Index steps = 0;
  Index labelled_steps = 0;

  CorpusStore(const SequenceSource& sequences, const CorpusOptions& options, const Encoding* known)
      : source(sequences), executor(options.threads, options.cluster), random(options.seed) {
    require(options.longest_segment > 0 && options.threads >= 0,
            "the segment length must be positive, and the threads not negative");
    segments = cut_into_segments(source, options.longest_segment);
    require(!segments.empty(), "there are no steps to learn from");
    require(source.kind() == LabelKind::values || !source.tag_names().empty(), "no step has a tag");
    source_steps = segments.back().position + segments.back().length;
    Encoding::check_schema(source.schema(), source.observation_rows(), source.label_rows());
    survey_labels();
    encoding = known ? *known
                     : fit_encoding(source, segments, options.known_start, executor,
                                    stream_for(Purpose::encoding, random));
    match_encoding();
    if (!known && encoding.inputs.described_rows() > std::max<Index>(options.widest_inputs, 256)) {
      project_inputs();
    }
    if (steps * (encoding.inputs.size() + encoding.labels.size() + 1) * Index{sizeof(double)} <=
        options.cache_bytes) {
      cache_.resize(segments.size());
      for_each_own_segment(
          [&](Index i) { cache_[i] = encode(segments[i], read(segments[i]), Pass::causal); });
    }
  }

  [[nodiscard]] Steps read(const Segment& segment) const { return read_segment(source, segment); }

  /// `raw` are the steps of `segment`.
  [[nodiscard]] EncodedSteps encode(const Segment& segment, Steps raw, Pass pass) const {
    for (Index t = 0; !tag_numbers_.empty() && t < segment.length; ++t) {
      if (double& tag = raw.labels(0, t); !std::isnan(tag)) {
        require(tag >= 0 && tag < static_cast<double>(tag_numbers_.size()), "sequence ", segment.sequence,
                ", step ", segment.first + t, ": the tag number is ", tag, ", but there are ",
                tag_numbers_.size(), " tag names");
        tag = tag_numbers_[static_cast<Index>(tag)];
      }
    }
    EncodedSteps encoded{Matrix(encoding.inputs.size(), segment.length), encoding.labels.encode(raw.labels),
                         Matrix(1, segment.length)};
    Scratch scratch;
    encoding.inputs.encode(raw.observations, pass, encoded.inputs, encoded.gaps, scratch);
    if (completes_labels_) {
      complete_labels(encoded.targets);
    }
    return encoded;
  }

  /// Encoded steps that hold `part`, and its first column among them. They are the cached ones, or the same
  /// values computed into `fresh`.
  [[nodiscard]] std::pair<const EncodedSteps*, Index> find(const Segment& part, EncodedSteps& fresh) const {
    const auto whole = std::partition_point(segments.begin(), segments.end(),
                                            [&](const Segment& s) { return s.position <= part.position; }) -
                       1;
    const Index first = part.position - whole->position;
    if (!cache_.empty()) {
      return {&cache_[whole - segments.begin()], first};
    }
    Steps raw = read(part);
    if (!completes_labels_ && (first == 0 || !encoding.inputs.depends_on_past(raw.observations))) {
      fresh = encode(part, std::move(raw), Pass::causal);
      return {&fresh, 0};
    }
    Segment context = *whole;
    context.length = completes_labels_ ? whole->length : first + part.length;
    fresh = encode(context, read(context), Pass::causal);
    return {&fresh, first};
  }

 private:
  void match_encoding() {
    require(source.observation_rows() == encoding.inputs.observation_rows, "the logs have ",
            source.observation_rows(), " observation rows but the model has ",
            encoding.inputs.observation_rows);
    const LabelCoder& labels = encoding.labels;
    require(source.kind() == labels.kind && source.label_rows() == labels.label_rows(), "the logs have ",
            source.label_rows(), " label rows but the model has ", labels.label_rows(),
            ", or labels of another kind");
    for (const std::string& name : source.tag_names()) {
      const auto found = std::lower_bound(labels.tag_names.begin(), labels.tag_names.end(), name);
      require(found != labels.tag_names.end() && *found == name, "the model does not know the tag '", name,
              "'; fit a new model on all logs");
      tag_numbers_.push_back(static_cast<double>(found - labels.tag_names.begin()));
    }
  }

  void for_each_own_segment(const std::function<void(Index)>& visit) const {
    constexpr Index group = 16;
    executor.for_each(divide_up(std::ssize(segments), group), [&](Index task) {
      for (Index i = task * group; i < std::min(std::ssize(segments), (task + 1) * group); ++i) {
        if (source.holds(segments[i].sequence)) {
          visit(i);
        }
      }
    });
  }

  /// Counts the labelled steps, splits them, and drops the segments that have none.
  void survey_labels() {
    // For each segment: steps with any label, and with all.
    Matrix counts = Matrix::Zero(std::ssize(segments), 2);
    for_each_own_segment([&](Index i) {
      const Matrix labels = read(segments[i]).labels;
      for (Index t = 0; t < labels.cols(); ++t) {
        const Index unknown = labels.col(t).array().isNaN().count();
        counts(i, 0) += unknown < labels.rows() ? 1 : 0;
        counts(i, 1) += unknown == 0 ? 1 : 0;
      }
    });
    executor.sum_ranks(counts);
    labelled_steps = static_cast<Index>(counts.col(0).sum());
    require(labelled_steps > 0, "no step has a label");
    completes_labels_ = counts.col(1).sum() < 0.1 * counts.col(0).sum();
    const auto finder = [this](const Segment& segment, Index earlier) {
      return find_label(segment, earlier);
    };
    // In huge logs any part has all tags that matter.
    const bool chooses = source.kind() == LabelKind::tags && labelled_steps <= 2'000'000;
    std::vector<Split> splits;
    while (std::ssize(splits) < (chooses ? Split::parts : 1)) {
      splits.emplace_back(segments, counts.col(0), finder, stream_for(Purpose::split, random),
                          std::ssize(splits));
    }
    split = splits[chooses ? fairest_to_tags(splits, source, segments, executor) : 0];

    std::vector<Segment> labelled;
    for (Index i = 0; i < counts.rows(); ++i) {
      if (counts(i, 0) > 0) {
        labelled.push_back(segments[i]);
      }
    }
    segments = std::move(labelled);
    steps = total_steps(segments);
  }

  /// See `Split::LabelFinder`.
  [[nodiscard]] Index find_label(const Segment& segment, Index earlier) const {
    Matrix step = Matrix::Zero(1, 1);
    if (source.holds(segment.sequence)) {
      const Matrix labels = read(segment).labels;
      Index t = 0;
      while (t + 1 < labels.cols() && (labels.col(t).array().isNaN().all() || earlier-- > 0)) {
        ++t;
      }
      step(0) = static_cast<double>(t);
    }
    executor.sum_ranks(step);
    return static_cast<Index>(step(0));
  }

  void project_inputs() {
    InputEncoder& inputs = encoding.inputs;
    const auto wide = [this](const Segment& piece) { return encode(piece, read(piece), Pass::causal); };
    inputs.projection =
        ProjectionSurvey(source, split, executor, wide, inputs.described_rows(), inputs.indicator_rows())
            .fit(segments, encoding.labels.size(), stream_for(Purpose::projection, random));
  }

  /// Regressions need all labels of a step. Where labels are hardly ever logged together, a step that has
  /// some gets the others by interpolation.
  static void complete_labels(Matrix& targets) {
    const Eigen::Array<bool, 1, Eigen::Dynamic> unlabelled = targets.array().isNaN().colwise().all();
    for (Index row = 0; row < targets.rows(); ++row) {
      for (Index t = 0, last = -1; t < targets.cols(); ++t) {
        if (std::isnan(targets(row, t))) {
          continue;
        }
        for (Index between = last + 1; last >= 0 && between < t; ++between) {
          const double share = static_cast<double>(between - last) / static_cast<double>(t - last);
          targets(row, between) =
              unlabelled(between) ? missing : std::lerp(targets(row, last), targets(row, t), share);
        }
        last = t;
      }
    }
  }

  std::vector<double> tag_numbers_;
  std::vector<EncodedSteps> cache_;
  bool completes_labels_ = false;
};

}  // namespace detail

}  // namespace predstate
