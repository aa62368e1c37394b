#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "predstate/run/fingerprints.hpp"
#include "predstate/train/segments.hpp"

namespace predstate::detail {

/// Finds a stretch that is about a thousandth of the training steps long, and takes 8 kB.
inline constexpr Index most_fingerprints = 1024;

/// Recognises steps that a model has been trained on, however the logs are now cut and ordered.
template <class = void>
class FingerprintReader {
 public:
  FingerprintReader(const SequenceSource& source, const std::vector<Segment>& segments,
                    const Executor& executor)
      : source_(source), segments_(segments), executor_(executor) {
    for (const std::string& name : source.tag_names()) {
      tag_hashes_.push_back(0);
      for (const char letter : name) {
        tag_hashes_.back() = mixed(tag_hashes_.back(), static_cast<unsigned char>(letter));
      }
    }
  }

  /// Of these segments together with the `earlier` ones.
  [[nodiscard]] Fingerprints taken(const Fingerprints& earlier) const {
    Fingerprints all{earlier.hashes,
                     std::min(1.0, most_fingerprints / static_cast<double>(total_steps(segments_)))};
    all.threshold = earlier.threshold > 0 ? std::min(all.threshold, earlier.threshold) : all.threshold;
    std::vector<double> own;
    for (const std::vector<double>& hashes : hashes_below(all.threshold)) {
      own.insert(own.end(), hashes.begin(), hashes.end());
    }
    const Matrix gathered = executor_.gather(Matrix::Map(own.data(), 1, std::ssize(own)));
    all.hashes.insert(all.hashes.end(), gathered.data(), gathered.data() + gathered.size());
    sort_distinct(all.hashes);
    if (std::ssize(all.hashes) > most_fingerprints) {
      all.threshold = std::min(all.threshold, all.hashes[most_fingerprints]);
    }
    std::erase_if(all.hashes, [&](double hash) { return hash >= all.threshold; });
    return all;
  }

  enum Verdict { unknown, seen, unseen };

  /// For each segment.
  [[nodiscard]] std::vector<Verdict> compared_with(const Fingerprints& known) const {
    // Discrete logs share a few stretches by chance, and an excerpt begins with stretches of its own.
    constexpr double least_share = 1.0 / 3;
    const auto hashes = hashes_below(known.threshold);
    Matrix found = Matrix::Zero(std::ssize(segments_), 1);
    for (Index i = 0; i < found.rows(); ++i) {
      const auto matches = std::count_if(hashes[i].begin(), hashes[i].end(), [&](double hash) {
        return std::binary_search(known.hashes.begin(), known.hashes.end(), hash);
      });
      found(i) = hashes[i].empty() ? unknown
                 : static_cast<double>(matches) >= least_share * static_cast<double>(hashes[i].size())
                     ? seen
                     : unseen;
    }
    executor_.sum_ranks(found);
    std::vector<Verdict> verdicts(segments_.size());
    std::transform(found.data(), found.data() + found.size(), verdicts.begin(),
                   [](double verdict) { return static_cast<Verdict>(verdict); });
    return verdicts;
  }

 private:
  /// A hash covers this many steps, since single ones recur in discrete logs.
  static constexpr int stretch = 16;

  static std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
    return (std::rotl(hash, 29) ^ more) * 0x9e3779b97f4a7c15U;
  }
  static std::uint64_t bits_of(double value) {
    return std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0);
  }

  static void sort_distinct(std::vector<double>& hashes) {
    std::sort(hashes.begin(), hashes.end());
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  }

  [[nodiscard]] std::uint64_t hash_of(const Steps& steps, Index t) const {
    std::uint64_t hash = 0;
    for (Index row = 0; row < steps.observations.rows(); ++row) {
      hash = mixed(hash, bits_of(steps.observations(row, t)));
    }
    for (Index row = 0; row < steps.labels.rows(); ++row) {
      const double label = steps.labels(row, t);
      hash = mixed(hash, label >= 0 && label < static_cast<double>(tag_hashes_.size())
                             ? tag_hashes_[static_cast<Index>(label)]
                             : bits_of(label));
    }
    return hash;
  }

  /// For each segment; none for those of other ranks.
  [[nodiscard]] std::vector<std::vector<double>> hashes_below(double threshold) const {
    std::vector<std::vector<double>> all(segments_.size());
    for_each_own_segment(source_, segments_, executor_, [&](Index i) {
      const Steps steps = read_segment(source_, segments_[i]);
      std::vector<std::uint64_t> singles(segments_[i].length);
      std::uint64_t rolling = 0;
      for (Index t = 0; t < std::ssize(singles); ++t) {
        singles[t] = hash_of(steps, t);
        rolling =
            std::rotl(rolling, 1) ^ singles[t] ^ (t < stretch ? 0 : std::rotl(singles[t - stretch], stretch));
        if (const double hash = Random(rolling).uniform(); hash < threshold) {
          all[i].push_back(hash);
        }
      }
      sort_distinct(all[i]);
    });
    return all;
  }

  const SequenceSource& source_;
  const std::vector<Segment>& segments_;
  const Executor& executor_;
  std::vector<std::uint64_t> tag_hashes_;
};

}  // namespace predstate::detail
