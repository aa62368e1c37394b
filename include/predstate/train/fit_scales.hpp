#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/detail/deferred.hpp"
#include "predstate/train/column_survey.hpp"

namespace predstate::detail {

/// Channels with their means and gains, and for each row how many of its values were junk.
struct Scales {
  std::vector<Channel> channels;
  std::vector<double> known_steps{};
  std::vector<Index> set_aside{};
};

/// A channel for each row that is not `unread`, and two for an angle, all still in the user's units.
template <class = void>
std::vector<Channel> raw_channels(const std::vector<Guard>& guards, const std::vector<Index>& unread,
                                  Index clock) {
  std::vector<Channel> channels;
  for (Index row = 0; row < std::ssize(guards); ++row) {
    if (const double period = guards[row].period; period > 0) {
      channels.push_back({.row = row, .reading = Channel::cosine, .unit = turn_in_radians / period});
      channels.push_back({.row = row, .reading = Channel::sine, .unit = turn_in_radians / period});
    } else if (!lists(unread, row)) {
      channels.push_back({row, row == clock ? Channel::interval : Channel::plain});
    }
  }
  return channels;
}

/// Screened readings as channels, with NaN where they are missing.
template <class = void>
Matrix standardised(const std::vector<Channel>& channels, Input readings) {
  Matrix values(std::ssize(channels), readings.cols());
  for (Index t = 0; t < values.cols(); ++t) {
    for (Index c = 0; c < values.rows(); ++c) {
      values(c, t) = kernels::standard_value(&channels[c], readings(channels[c].row, t));
    }
  }
  return values;
}

/// Finds channels' means and deviations from all steps, without the junk.
template <PREDSTATE_DEFERRED>
class ScaleSurvey {
 public:
  /// A first guess from the guards keeps the sums exact far from the origin, and at any size.
  ScaleSurvey(std::vector<Channel> channels, const std::vector<Guard>& guards)
      : channels_(std::move(channels)), guards_(guards) {
    for (Channel& channel : channels_) {
      if (const Guard& guard = guards[channel.row];
          guard.period == 0 && std::isfinite(guard.high - guard.low)) {
        channel.mean = (guard.low + guard.high) / 2;
        channel.gain = guard.high > guard.low ? 1 / (guard.high - guard.low) : 1;
      }
    }
  }

  [[nodiscard]] Index width() const { return std::ssize(channels_) + std::ssize(guards_); }

  /// For each channel the sums of its values to the powers 0, 1 and 2, then for each row its junk.
  [[nodiscard]] Matrix sums(const Matrix& readings) const {
    const Matrix screened = screened_whole(guards_, readings);
    const ArrayXXd values = standardised(channels_, screened);
    const ArrayXXd known = values.isNaN().select(0, values);
    Matrix totals = Matrix::Zero(width(), 3);
    totals.col(0) << (!values.isNaN()).template cast<double>().rowwise().sum(),
        (screened.array().isNaN() && !readings.array().isNaN()).template cast<double>().rowwise().sum();
    totals.col(1).head(known.rows()) = known.rowwise().sum();
    totals.col(2).head(known.rows()) = known.square().rowwise().sum();
    return totals;
  }

  [[nodiscard]] Scales finish(Input totals) const {
    // Below these shares of its mean, what varies in a channel is rounding, or a clock's jitter.
    constexpr double rounding = 1e-14;
    constexpr double jitter = 1e-4;
    Scales scales{channels_};
    for (Index c = 0; c < std::ssize(channels_); ++c) {
      Channel& channel = scales.channels[c];
      const double count = std::max(totals(c, 0), 1.0);
      const double mean = totals(c, 1) / count;
      const double variance = totals(c, 2) / count - mean * mean;
      const double deviation = variance > rounding * mean * mean ? std::sqrt(variance) / channel.gain : 0;
      channel.mean += mean / channel.gain;
      const double least =
          (channel.reading == Channel::interval ? jitter : rounding) * std::abs(channel.mean);
      channel.gain = deviation > least ? 1 / deviation : 0;
      scales.known_steps.push_back(totals(c, 0));
    }
    for (Index row = std::ssize(channels_); row < width(); ++row) {
      scales.set_aside.push_back(static_cast<Index>(totals(row, 0)));
    }
    return scales;
  }

 private:
  std::vector<Channel> channels_;
  const std::vector<Guard>& guards_;
};

}  // namespace predstate::detail
