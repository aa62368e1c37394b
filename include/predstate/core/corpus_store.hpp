#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "predstate/core/fit_encoding.hpp"
#include "predstate/core/split.hpp"

namespace predstate {

struct CorpusOptions {
  /// 0 for one on each core. The model does not depend on it.
  int threads = 0;
  std::uint64_t seed = 0;
  /// Whether the label at each sequence's first step will be given along with the observations.
  bool known_start = false;
  /// Longer sequences are cut up for training, which bounds memory and teaches models to start anywhere.
  Index longest_segment = 2048;
  /// Encoded steps are kept in memory if they fit in this many bytes, else read again on every pass.
  Index cache_bytes = Index{1} << 28;
  const Cluster* cluster = nullptr;
};

namespace detail {

/// A segment's steps in a model's units.
struct EncodedSteps {
  Matrix inputs;
  Matrix targets;
  Matrix gaps;
};

/// What all views of one corpus share.
class CorpusStore {
 public:
  const SequenceSource& source;
  Executor executor;
  Random random;
  std::vector<Segment> segments;
  Encoding encoding;
  Split split;
  /// Steps with at least one label.
  Index labelled_steps = 0;

  CorpusStore(const SequenceSource& sequences, const CorpusOptions& options, const Encoding* known)
      : source(sequences), executor(options.threads, options.cluster), random(options.seed) {
    require(options.longest_segment > 0 && options.threads >= 0,
            "the segment length must be positive, and the threads not negative");
    segments = cut_into_segments(source, options.longest_segment);
    require(!segments.empty(), "there are no steps to learn from");
    require(source.kind() == LabelKind::values || !source.tag_names().empty(), "no step has a tag");
    encoding = known ? *known : fit_encoding(source, options.known_start, executor, random.fork(1));
    match_labels();
    const Index steps = segments.back().position + segments.back().length;
    if (steps * (encoding.inputs.size() + encoding.labels.size() + 1) * Index{sizeof(double)} <=
        options.cache_bytes) {
      cache_.resize(segments.size());
    }
    survey();
  }

  [[nodiscard]] Steps read(const Segment& segment) const {
    return source.read(segment.sequence, segment.first, segment.length);
  }

  [[nodiscard]] EncodedSteps encode(Steps steps, Pass pass) const {
    for (Index t = 0; !tag_numbers_.empty() && t < steps.labels.cols(); ++t) {
      double& tag = steps.labels(0, t);
      tag = std::isnan(tag) ? tag : tag_numbers_.at(static_cast<Index>(tag));
    }
    const Index length = steps.labels.cols();
    EncodedSteps encoded{Matrix(encoding.inputs.size(), length), encoding.labels.encode(steps.labels),
                         Matrix(1, length)};
    Scratch scratch;
    encoding.inputs.encode(steps.observations, pass, encoded.inputs, encoded.gaps, scratch);
    if (completes_labels_) {
      complete_labels(encoded.targets);
    }
    return encoded;
  }

  /// The cached steps that hold `part`, and its first column among them; null if nothing is cached.
  [[nodiscard]] std::pair<const EncodedSteps*, Index> cached(const Segment& part) const {
    if (cache_.empty()) {
      return {nullptr, 0};
    }
    const auto whole = std::partition_point(segments.begin(), segments.end(),
                                            [&](const Segment& s) { return s.position <= part.position; }) -
                       1;
    return {&cache_[whole - segments.begin()], part.position - whole->position};
  }

 private:
  void match_labels() {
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

  /// Fills the cache, counts labelled steps and splits them.
  void survey() {
    // For each segment: steps with any label, and with all.
    Matrix counts = Matrix::Zero(std::ssize(segments), 2);
    constexpr Index group = 16;
    executor.for_each(divide_up(counts.rows(), group), [&](Index task) {
      for (Index i = task * group; i < std::min(counts.rows(), (task + 1) * group); ++i) {
        if (!source.holds(segments[i].sequence)) {
          continue;
        }
        Steps steps = read(segments[i]);
        for (Index t = 0; t < steps.labels.cols(); ++t) {
          const Index unknown = steps.labels.col(t).array().isNaN().count();
          counts(i, 0) += unknown < steps.labels.rows() ? 1 : 0;
          counts(i, 1) += unknown == 0 ? 1 : 0;
        }
        if (!cache_.empty()) {
          cache_[i] = encode(std::move(steps), Pass::causal);
        }
      }
    });
    executor.sum_ranks(counts);
    labelled_steps = static_cast<Index>(counts.col(0).sum());
    require(labelled_steps > 0, "no step has a label");
    split = Split(segments, counts.col(0), random.fork(2));
    completes_labels_ = counts.col(1).sum() < 0.1 * counts.col(0).sum();
    for (EncodedSteps& steps : cache_) {
      if (completes_labels_) {
        complete_labels(steps.targets);
      }
    }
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
