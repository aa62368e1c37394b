#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/filters/carried/train/describe.hpp"
#include "predstate/filters/carried/train/find_references.hpp"
#include "predstate/filters/carried/train/interface.hpp"
#include "predstate/filters/carried/train/roll_out_fit.hpp"

namespace predstate::detail {

/// Regressions find the gyroscope and the references, and then everything is tuned on the roll-out's error.
/// Every rank does all of this, on the same sample.
template <class = void>
class CarriedTraining {
 public:
  CarriedTraining(const Corpus& corpus, const CarriedOptions& options, Direction direction)
      : encoding_(corpus.encoding()), options_(options), executor_(corpus.executor().local()) {
    // Bounds the memory of wide logs.
    constexpr Index most_values = Index{1} << 23;
    const Index row = encoding_.labels.units().at(options.label).front();
    const auto& codec = dynamic_cast<const UnitCodec&>(encoding_.labels.codec(row));
    const InputEncoder& inputs = encoding_.inputs;
    model_.first_target = encoding_.labels.first_target(row);
    model_.target_rows = encoding_.labels.size();
    filter_.input_rows = corpus.input_size();
    filter_.label = {.count = codec.target_rows(), .deviation = codec.deviation()};
    std::ranges::copy(codec.mean(), filter_.label.mean);
    filter_.taps.resize(past_rates);
    filter_.gyroscope.is_reversed = direction == Direction::backward;
    if (inputs.start_rows > 0 && direction == Direction::forward) {
      filter_.start_row = inputs.size() - inputs.start_rows + model_.first_target;
    }
    list_channels();
    if (!rows_.empty() && codec.deviation() > 0) {
      recordings_ = read_recordings(
          corpus, filter_.label, model_.first_target, direction,
          std::min(options.steps, most_values / (corpus.input_size() + corpus.target_size())));
    }
  }

  std::optional<TrainedCarried> train(Index leads, const Monitor& monitor) && {
    if (!find_turn()) {
      return std::nullopt;
    }
    find_references(filter_, recordings_, rows_);
    for (Triad& triad : filter_.triads) {
      std::transform(triad.rows, triad.rows + 3, triad.flags, [&](Index row) { return flag_of(row); });
    }
    find_start();
    if (filter_.references.empty() && !filter_.relies_on_start) {
      return std::nullopt;
    }
    tune(monitor);
    fit_lost_tolerances(model_, recordings_);
    fit_forecasts(model_, recordings_, leads, executor_);
    return TrainedCarried{model_, describe_carried(model_, encoding_)};
  }

 private:
  /// The plain channels that vary, and the clock.
  void list_channels() {
    // The regressions' cost grows with the square of this.
    constexpr std::size_t most_channels = 128;
    const std::vector<Channel>& channels = encoding_.inputs.channels;
    for (Index c = 0; !encoding_.inputs.projection && c < std::ssize(channels); ++c) {
      if (channels[c].gain != 0 && channels[c].reading == Channel::interval && channels[c].mean > 0) {
        filter_.gyroscope.clock = c;
        filter_.gyroscope.clock_gain = 1 / (channels[c].gain * channels[c].mean);
      } else if (channels[c].gain != 0 && channels[c].reading == Channel::plain &&
                 rows_.size() < most_channels) {
        rows_.push_back(c);
      }
    }
  }

  [[nodiscard]] Index flag_of(Index row) const {
    const std::vector<Channel>& channels = encoding_.inputs.channels;
    const Index earlier =
        std::count_if(channels.begin(), channels.begin() + row, [](const Channel& c) { return c.flagged; });
    return channels[row].flagged ? std::ssize(channels) + earlier : -1;
  }

  bool find_turn() {
    // A correction costs as much as several steps.
    constexpr Index shortest_stride = 4;
    constexpr Index turns_in_a_span = 8;
    constexpr double most_unexplained = 0.5;
    const Index turn_steps = steps_of_a_turn(recordings_);
    FoundTurn found = find_gyroscope(recordings_, filter_.gyroscope, rows_, turn_steps);
    if (filter_.has_heading()) {
      invert_labels(recordings_);
      const FoundTurn inverse = find_gyroscope(recordings_, filter_.gyroscope, rows_, turn_steps);
      filter_.label.is_inverse = inverse.unexplained < found.unexplained;
      if (filter_.label.is_inverse) {
        found = inverse;
      } else {
        invert_labels(recordings_);
      }
    }
    if (found.unexplained > most_unexplained) {
      return false;
    }
    filter_.triads[0] = found.triad;
    filter_.stride = std::max(turn_steps, shortest_stride);
    std::erase_if(rows_, [&](Index row) { return std::ranges::count(found.triad.rows, row) > 0; });
    const Index span = turns_in_a_span * turn_steps;
    guess_noises(refine_turn(model_, recordings_, span, executor_) / static_cast<double>(3 * span) + 1e-14);
    find_clipping(recordings_, filter_.triads[0], filter_.gyroscope);
    model_.taps[past_rates - 1] = filter_.taps[past_rates - 1];
    return true;
  }

  /// Each cause gets a like share of a step's `noise`.
  void guess_noises(double noise) {
    double speed = 1e-20;
    double jerk = 1e-20;
    double steps = 0;
    for (const Recording& recording : recordings_) {
      const Matrix frames = carried_frames(filter_, recording);
      for (Index t = 1; t < frames.cols(); ++t, ++steps) {
        for (Index row = 4; row < frames.rows(); ++row) {
          speed += frames(row, t) * frames(row, t);
          jerk += std::pow(frames(row, t) - frames(row, t - 1), 2);
        }
      }
    }
    // A bias that does as much harm as the noise in this many strides, and changes in that many.
    constexpr double short_time = 256;
    constexpr double long_time = 4096;
    Gyroscope& gyroscope = filter_.gyroscope;
    gyroscope.noise = noise / 4;
    gyroscope.speed_noise = gyroscope.noise * steps / speed;
    gyroscope.jerk_noise = gyroscope.noise * steps / jerk;
    gyroscope.gap_noise = jerk / (3 * steps);
    gyroscope.bias_variance = noise / (short_time * static_cast<double>(filter_.stride));
    gyroscope.bias_drift = gyroscope.bias_variance / long_time;
    // A parabola that is cut off loses a third of that, and less of it is seen in whole steps.
    gyroscope.clip_gain = 0.2;
    gyroscope.clip_noise = 1;
    filter_.start_variance = noise * static_cast<double>(filter_.stride);
  }

  /// A world has its vertical along one of its axes.
  static bool is_vertical(const Reference& reference) {
    return std::any_of(reference.axes + 6, reference.axes + 9,
                       [](double part) { return std::abs(part) > 0.99; });
  }

  /// Runs share their start if all begin within a tenth of a radian of their mean. A new run is taken to
  /// begin there too, unless its first readings are far less like the references than any of theirs.
  void find_start() {
    constexpr double alike = 0.1 * 0.1;
    constexpr double margin = 4;
    std::vector<const Recording*> starts;
    Vector mean = Vector::Zero(filter_.target_size());
    std::vector<double>& targets = filter_.usual_start;
    targets.resize(mean.size());
    for (const Recording& recording : recordings_) {
      if (recording.has_start && recording.has_label(0)) {
        starts.push_back(&recording);
        kernels::targets_of_attitude(&filter_.label, recording.label(0), targets.data());
        for (Index i = 0; i < mean.size(); ++i) {
          mean(i) += (targets[i] - mean(i)) / static_cast<double>(starts.size());
        }
      }
    }
    Attitude start{};
    kernels::attitude_of_targets(&filter_.label, mean.data(), start.data());
    kernels::targets_of_attitude(&filter_.label, start.data(), targets.data());
    double farthest = 0;
    for (const Recording* recording : starts) {
      farthest = std::max(farthest, square_of(recording->miss(start.data(), 0)));
    }
    // A single run shows nothing, unless nothing else can tell the start.
    const bool is_needed = filter_.reference_count() < (filter_.has_heading() ? 2 : 1);
    const bool is_shared = std::ssize(starts) >= (is_needed ? 1 : 2) && farthest < alike;
    filter_.relies_on_start = filter_.start_row >= 0 || is_shared;
    if (filter_.start_row >= 0) {
      return;
    }
    filter_.start_variance += is_shared ? farthest / 4 : 0;
    // Nothing is put down that exactly, so the labels were zeroed at the start. The world's heading is then
    // each run's own, and only a vertical reference is sure to hold.
    constexpr double exactly = 0.01 * 0.01;
    const bool is_zeroed = filter_.has_heading() && starts.size() >= 3 && farthest < exactly;
    for (Index i = 0; i < filter_.reference_count(); ++i) {
      filter_.references[i].yields_to_start = is_zeroed && !is_vertical(filter_.references[i]);
      double& tolerance = filter_.references[i].start_tolerance = is_shared ? alike : -1;
      for (std::size_t run = 0; is_shared && run < starts.size(); ++run) {
        tolerance = std::max(tolerance,
                             margin * kernels::reading_misfit(&filter_.triads[i + 1], &filter_.references[i],
                                                              starts[run]->inputs.data(), start.data()));
      }
    }
    // A heading that nothing can tell must not steer the tuning.
    for (Recording& recording : recordings_) {
      recording.is_start_known |= is_needed && !is_shared && recording.has_label(0);
    }
  }

  /// The calibration is nearly linear and has most of the knobs, so it takes part only in some rounds.
  void tune(const Monitor& monitor) {
    constexpr Index calibration_period = 3;
    constexpr double least_gain = 0.01;
    // The errors of about this many scored steps are alike.
    constexpr double alike = 4;
    std::vector<Knob> knobs = noise_knobs(filter_);
    const Index noises = std::ssize(knobs);
    add_calibration_knobs(filter_, knobs);
    double scored = 0;
    for (const Recording& recording : recordings_) {
      scored += static_cast<double>(scored_spans(filter_, recording).size());
    }
    Tuner<> tuner(recordings_, std::move(knobs), roll_out_misses<>, scored / alike, executor_);
    fit_taps(model_, recordings_, 0, 1, executor_);
    bool has_stalled = noises == 0;
    for (Index round = 1; round <= options_.rounds; ++round) {
      const bool is_full = has_stalled || round % calibration_period == 0 || round == options_.rounds;
      const double gain = tuner.improve(model_, is_full ? tuner.size() : noises);
      fit_taps(model_, recordings_, 0, 1, executor_);
      has_stalled = noises == 0 || gain < least_gain;
      if (!monitor.report(static_cast<double>(round) / static_cast<double>(options_.rounds)) ||
          (is_full && gain < least_gain)) {
        break;
      }
    }
  }

  const Encoding& encoding_;
  const CarriedOptions& options_;
  Executor executor_;
  CarriedSmoother model_;
  CarriedFilter& filter_ = model_.forward;
  /// The input rows that no triad has taken.
  std::vector<Index> rows_;
  Recordings recordings_;
};

template <class>
std::optional<TrainedCarried> train_carried(const Corpus& corpus, const CarriedOptions& options,
                                            Direction direction, Index leads, const Monitor& monitor) {
  return CarriedTraining<>(corpus, options, direction).train(leads, monitor);
}

}  // namespace predstate::detail
