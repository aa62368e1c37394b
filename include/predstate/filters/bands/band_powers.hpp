#pragma once

#include "predstate/filters/bands/train/interface.hpp"
#include "predstate/psim/psim_options.hpp"

namespace predstate {

/// Learns a filter that keeps the channels' powers in a bank of bands, for `Smach`. Give its heads the
/// `BandFeatures` of the same options:
///
///     Smach(BandPowers(options), Mapped(BandFeatures(options), Softmax()))
class BandPowers {
 public:
  using Result = detail::BandFilter;

  BandPowers() = default;
  explicit BandPowers(const BandOptions& options) : options_(options) { options.validate(); }

  /// Powers are the same in both directions, and need no labels.
  template <class = void>
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction /*direction*/,
                                            const Monitor& /*monitor*/ = {}) const {
    return {detail::train_band_filter(corpus, options_), {}};
  }

 private:
  BandOptions options_;
};

/// The feature map from the states of `BandPowers` to the logarithms of the powers and of their ratios.
class BandFeatures {
 public:
  BandFeatures() = default;
  explicit BandFeatures(const BandOptions& options) : options_(options) { options.validate(); }

  [[nodiscard]] detail::BandReadout fit(const Problem& problem) const {
    const Index state = problem.layout.state_rows;
    const bool both_ways = problem.input_size() > 2 * state;
    const Index channels = problem.input_size() - (both_ways ? 2 : 1) * state;
    require(state > 0 && channels >= 0 && detail::band_shape(options_, channels).size == state,
            "band features need the states of band powers with the same options");
    return {options_, channels, both_ways};
  }

 private:
  BandOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/bands/train/training.hpp"
#endif
