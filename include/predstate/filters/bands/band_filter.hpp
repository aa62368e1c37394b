#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/detail/copy.hpp"
#include "predstate/filters/bands/filter_kernels.hpp"

namespace predstate::detail {

/// A filter that keeps moving averages of each channel's power in a bank of bands. All that it learns is
/// their usual sizes. `BandShape` describes its state.
class BandFilter {
 public:
  using Scalar = double;
  static constexpr std::string_view saved_name = "bands";
  static constexpr bool estimates_own_step = true;
  /// No gain exceeds it, so that their products with the bounded readings are finite.
  static constexpr double largest_gain = 1e20;

  BandFilter() = default;
  /// The gains are the inverses of the usual powers, with a channel's bands together, and of each channel's
  /// usual move.
  BandFilter(const BandOptions& options, std::vector<double> power_gains, std::vector<double> move_gains)
      : options_(options), power_gains_(std::move(power_gains)), move_gains_(std::move(move_gains)) {
    tune();
  }

  [[nodiscard]] const BandOptions& options() const { return options_; }
  [[nodiscard]] const BandShape& shape() const { return shape_; }
  [[nodiscard]] Index input_size() const { return shape_.channels; }
  [[nodiscard]] Index state_size() const { return shape_.size; }
  [[nodiscard]] Index memory() const {
    return std::max(band_windows.back() * options_.stride,
                    options_.bands_per_octave << (options_.octaves + 1));
  }

  /// One sequence's start and step, in place.
  void begin(std::span<const double> first, std::span<double> state, const Scratch& scratch) const {
    call(kernels::start_bands, scratch, one(shape_), first, state);
  }
  void push(std::span<const double> observation, std::span<double> state, const Scratch& scratch) const {
    call(kernels::push_bands, scratch, one(shape_), tuning_, energy_gains_, move_gains_, observation, state);
  }

  void start(Input first, Output states, Scratch& scratch) const {
    for (Index lane = 0; lane < first.cols(); ++lane) {
      begin(column_of(first, lane), column_of(states, lane), scratch);
    }
  }

  void step(Index /*t*/, Input states, Input observations, Output next, Scratch& scratch) const {
    copy_columns(states, next, scratch);
    for (Index lane = 0; lane < states.cols(); ++lane) {
      push(column_of(observations, lane), column_of(next, lane), scratch);
    }
  }

  static void fields(const BandFilter& self, auto& archive) {
    archive(self.options_, self.power_gains_, self.move_gains_);
  }
  static void fields(BandFilter& self, auto& archive) {
    archive(self.options_, self.power_gains_, self.move_gains_);
    self.tune();
  }

 private:
  /// Checks the gains, and derives what the kernels read. A band's output is its first integrator plus row 0
  /// of the tuning times the reading less its second. Rows 1 and 2 feed that output to the two integrators.
  void tune() {
    shape_ = band_shape(options_, std::ssize(move_gains_));
    const auto is_gain = [](double gain) { return gain >= 0 && gain <= largest_gain; };
    require(std::ssize(power_gains_) == shape_.channels * shape_.bands &&
                std::all_of(power_gains_.begin(), power_gains_.end(), is_gain) &&
                std::all_of(move_gains_.begin(), move_gains_.end(), is_gain),
            "the gains of a band filter are wrong");
    const Index width = shape_.width;
    tuning_.assign(3 * width, 0);
    // The second integrator then holds the last reading, and the output is the difference.
    tuning_[0] = tuning_[2 * width] = 1;
    // Whole octaves overlap widely, which makes them quick; quarter octaves meet at half their power.
    const auto per_octave = static_cast<double>(options_.bands_per_octave);
    const double quality = std::pow(per_octave, 1.5) / std::numbers::sqrt2;
    for (Index band = 1; band < shape_.bands; ++band) {
      const double warped =
          std::tan(std::numbers::pi / 2 * std::exp2(-static_cast<double>(band) / per_octave));
      const double scale = 1 / (1 + warped * (warped + 1 / quality));
      tuning_[band] = warped * scale;
      tuning_[width + band] = 2 * scale;
      tuning_[2 * width + band] = 2 * warped;
    }
    energy_gains_.assign(shape_.channels * width, 0);
    for (Index i = 0; i < std::ssize(power_gains_); ++i) {
      energy_gains_[i / shape_.bands * width + i % shape_.bands] =
          power_gains_[i] / static_cast<double>(options_.stride);
    }
  }

  BandOptions options_;
  std::vector<double> power_gains_;
  std::vector<double> move_gains_;
  BandShape shape_;
  std::vector<double> tuning_;
  std::vector<double> energy_gains_;
};

}  // namespace predstate::detail
