#pragma once

#include <span>
#include <string_view>

#include "predstate/detail/vector_kernels.hpp"
#include "predstate/filters/bands/band_shape.hpp"

// From the summaries of band filters to features. Sums from both directions are added before the logarithm is
// taken, which no linear head could do for itself. A causal estimate has one summary, and passes it twice.

namespace predstate::detail {

namespace kernels {

inline Block<float> log(Block<float> values) { return Block<float>::of(Eigen::internal::plog(values.lanes)); }

/// The mean of both directions' moving averages at `place`. Before the first stride ends it is `usual`.
PREDSTATE_FUNCTION(real, joint_average, (),
                   (const real* ahead, const real* behind, integer window, integer place, real usual))
({
  const real prior = (real)1e-9;
  return (ahead[place] + behind[place] + prior * usual) / (ahead[window] + behind[window] + prior);
});

/// The pooled powers; then each channel's shares of its power, which a gain leaves alone, and that power.
/// Where one direction has seen little, the joint average fills in for it.
PREDSTATE_FUNCTION(void, describe_powers, (joint_average),
                   (const BandShape* shape, const real* ahead, const real* behind, bool both_ways,
                    narrow* values))
({
  // As a share of the usual power: how silent a silence is seldom matters.
  const real silence = (real)0.15;
  for (integer window = 0; window < shape->windows; ++window) {
    for (integer b = 0; b < shape->bands; ++b) {
      const integer place = shape->pooled + window * shape->width + b;
      const real joint = joint_average(ahead, behind, window, place, 1);
      *values++ = (narrow)(joint + silence);
      if (both_ways) {
        *values++ = (narrow)(ahead[place] + (1 - ahead[window]) * joint + silence);
        *values++ = (narrow)(behind[place] + (1 - behind[window]) * joint + silence);
      }
    }
  }
  for (integer row = shape->spectra; row < shape->levels; row += shape->width, values += shape->bands + 1) {
    narrow mean = 0;
    for (integer b = 0; b < shape->bands; ++b) {
      values[b] = (narrow)(joint_average(ahead, behind, shape->main_window, row + b, 1) + silence);
      mean += values[b];
    }
    mean /= (narrow)shape->bands;
    for (integer b = 0; b < shape->bands; ++b) {
      values[b] /= mean;
    }
    values[shape->bands] = mean;
  }
});

/// The length of a quiet stretch, its jitter, how far it has drifted, and how far it lies from the present on
/// average. The shares are 0 or 1. Moves that were read backwards have the opposite sign.
PREDSTATE_KERNEL(describe_quiet, (const BandShape* shape, const real* ahead, real ahead_share,
                                  const real* behind, real behind_share, narrow* values))
({
  // A squared drift that noise alone brings about, in usual moves, and the length that counts as none.
  const real noise = 30;
  const real no_length = (real)0.1;
  const integer first = shape->quiet + 2;
  const real length = ahead_share * ahead[first - 2] + behind_share * behind[first - 2];
  real drift = 0;
  real offset = 0;
  for (integer i = first, j = first + shape->channels; i < first + shape->channels; ++i, ++j) {
    const real moved = ahead_share * ahead[i] - behind_share * behind[i];
    const real apart = (ahead_share * ahead[j] - behind_share * behind[j]) / (length + 1);
    drift += moved * moved;
    offset += apart * apart;
  }
  values[0] = (narrow)(length + no_length);
  values[1] =
      (narrow)((ahead_share * ahead[first - 1] + behind_share * behind[first - 1]) / (length + 1) + noise);
  values[2] = (narrow)(drift / (real)larger(shape->channels, 1) + noise);
  values[3] = (narrow)(offset / (real)larger(shape->channels, 1) + noise);
});

/// The first `logarithms` features are logarithms, for which `work` has room in whole blocks. Levels follow.
PREDSTATE_FUNCTION(void, describe_bands, (describe_powers, describe_quiet, joint_average, widen_scaled),
                   (const BandShape* shape, const real* ahead, const real* behind, bool both_ways,
                    integer logarithms, narrow* work, real* features))
({
  const integer each = 4;
  describe_powers(shape, ahead, behind, both_ways, work);
  describe_quiet(shape, ahead, 1, behind, 0, work + logarithms - each);
  if (both_ways) {
    describe_quiet(shape, ahead, 0, behind, 1, work + logarithms - 2 * each);
    describe_quiet(shape, ahead, 1, behind, 1, work + logarithms - 3 * each);
  }
  for (integer i = logarithms; i % block_size != 0; ++i) {
    work[i] = 1;
  }
  for (integer i = 0; i < logarithms; i += block_size) {
    store(work + i, (block)log(load(work + i)));
  }
  widen_scaled(work, logarithms, 1, features);
  for (integer i = shape->levels; i < shape->quiet; ++i) {
    features[logarithms + i - shape->levels] = joint_average(ahead, behind, shape->main_window, i, 0);
  }
});

}  // namespace kernels

/// The features of one band filter's state, or of two that ran in opposite directions.
class BandReadout {
 public:
  static constexpr std::string_view saved_name = "band features";

  BandReadout() = default;
  BandReadout(const BandOptions& options, Index channels, bool both_ways)
      : options_(options), both_ways_(both_ways), shape_(band_shape(options, channels)) {}

  /// As a transform it reads a smoother's tape: the forward state, the observation and any backward state.
  [[nodiscard]] Index input_size() const { return (both_ways_ ? 2 : 1) * shape_.size + shape_.channels; }
  [[nodiscard]] Index output_size() const { return logarithms() + (options_.levels ? shape_.channels : 0); }

  /// Reads only the summaries.
  void describe(std::span<const double> forward, std::span<const double> backward, std::span<double> features,
                Scratch& scratch) const {
    Temporary<float> work(scratch, round_up(logarithms(), row_padding<float>), 1);
    call(kernels::describe_bands, scratch, one(shape_), forward, backward, both_ways_, logarithms(), work,
         features);
  }

  void apply(Input tape, Output features, Scratch& scratch) const {
    for (Index t = 0; t < tape.cols(); ++t) {
      const auto forward = column_of(tape, t).first(shape_.size);
      describe(forward, both_ways_ ? column_of(tape, t).last(shape_.size) : forward, column_of(features, t),
               scratch);
    }
  }

  static void fields(const BandReadout& self, auto& archive) {
    archive(self.options_, self.shape_.channels, self.both_ways_);
  }
  static void fields(BandReadout& self, auto& archive) {
    archive(self.options_, self.shape_.channels, self.both_ways_);
    self.shape_ = band_shape(self.options_, self.shape_.channels);
  }

 private:
  [[nodiscard]] Index logarithms() const {
    constexpr Index of_a_quiet_stretch = 4;
    // Forward, backward and joint.
    const Index views = both_ways_ ? 3 : 1;
    return views * (shape_.windows * shape_.bands + of_a_quiet_stretch) +
           (options_.by_channel ? shape_.channels * (shape_.bands + 1) : 0);
  }

  BandOptions options_;
  bool both_ways_ = false;
  BandShape shape_;
};

}  // namespace predstate::detail
