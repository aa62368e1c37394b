#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "predstate/filters/kalman/train/tracks.hpp"
#include "predstate/train/statistics.hpp"

// From a corpus's encoding to a Kalman filter's coordinates, controls and sensors.

namespace predstate::detail::kalman {

/// Each costs six bases in every regression.
inline constexpr Index most_controls = 32;

/// The label row behind a coordinate.
inline Index label_row_of(const Encoding& encoding, const Coordinate& coordinate) {
  Index found = 0;
  for (Index row = 0, best = -1; row < encoding.labels.label_rows(); ++row) {
    if (const Index first = encoding.labels.first_target(row); first <= coordinate.target && first > best) {
      best = first;
      found = row;
    }
  }
  return found;
}

inline Numbers label_scales(const Encoding& encoding, const KalmanFilter& frame) {
  Numbers scales;
  for (const Coordinate& label : frame.coordinates) {
    scales.push_back(encoding.labels.codec(label_row_of(encoding, label)).scale());
  }
  return scales;
}

template <class = void>
std::vector<Coordinate> label_coordinates(const Encoding& encoding) {
  std::vector<Coordinate> all;
  for (Index target = 0; target < encoding.labels.size(); target += all.back().is_angle ? 2 : 1) {
    Coordinate& own = all.emplace_back(Coordinate{.target = target});
    const LabelCodec& codec = encoding.labels.codec(label_row_of(encoding, own));
    own.is_angle = dynamic_cast<const AngleCodec*>(&codec) != nullptr && codec.scale() > 0;
    if (own.is_angle) {
      Matrix opposite(1, 2);
      Matrix targets(2, 2);
      opposite << 0, codec.period() / 2;
      codec.encode(opposite, targets);
      own.radius = (targets(0, 0) - targets(0, 1)) / 2;
      own.middle[0] = targets(0, 0) - own.radius;
      own.middle[1] = targets(1, 0);
    }
  }
  return all;
}

/// A filter whose state is the labels, and whose controls are the channels that never stay away for long.
template <class = void>
KalmanFilter frame_of(const Encoding& encoding, const Logs& logs, Direction direction) {
  const InputEncoder& encoder = encoding.inputs;
  KalmanFilter frame{.input_rows = encoder.size(),
                     .output_rows = encoding.labels.size(),
                     .start_row = encoder.size() - encoder.start_rows,
                     .coordinates = label_coordinates(encoding)};
  Shape& shape = frame.shape;
  for (Index row = 0; row < encoder.channel_count() && std::ssize(frame.controls) < most_controls; ++row) {
    const Channel& channel = encoder.channels[row];
    if (channel.gain == 0 || channel.comes_and_goes) {
      continue;
    }
    if (channel.reading == Channel::interval) {
      shape.interval = std::ssize(frame.controls);
      shape.per_interval = 1 / (channel.gain * channel.mean);
    }
    Correlation neighbours;
    for (Index t = 1; t < logs.steps(); ++t) {
      neighbours.add(logs.inputs(row, t - 1), logs.inputs(row, t));
    }
    frame.controls.push_back(
        {.row = row, .persistence = neighbours.explained() > 0 ? neighbours.slope() : 0});
  }
  // Commands act with a delay, and motors take time to follow.
  frame.history = History(std::ssize(frame.controls), 4, {1.0 / 4, 1.0 / 16});
  shape.labels = std::ssize(frame.coordinates);
  shape.set_sizes(shape.labels, frame.history.state_size());
  shape.has_start = encoder.start_rows > 0 && direction == Direction::forward;
  return frame;
}

/// A sensor for each channel that varies, which reads it standardised.
template <class = void>
std::vector<Sensor> plain_sensors(const InputEncoder& encoder) {
  std::vector<Sensor> all;
  for (Index row = 0, flag = encoder.channel_count(); row < encoder.channel_count(); ++row) {
    const Channel& channel = encoder.channels[row];
    if (channel.gain != 0 && channel.reading != Channel::interval) {
      all.push_back({.row = row, .flag = channel.flagged ? flag : -1, .gains = {1, 0}});
    }
    flag += channel.flagged ? 1 : 0;
  }
  return all;
}

/// Radians in one unit of a channel. If that is not known to be an angle, its size tells degrees from
/// radians.
inline double radians_per_unit(const Channel& channel) {
  const bool is_large = std::abs(channel.mean) + 1 / channel.gain > 2 * std::numbers::pi;
  return channel.reading != Channel::plain ? channel.unit : is_large ? std::numbers::pi / 180 : 1;
}

/// The same sensor, reading an angle in radians times `sign`.
inline Sensor reading_radians(const Encoding& encoding, Sensor sensor, double sign) {
  const Channel* channel = &encoding.inputs.channels[sensor.row];
  sensor.wraps = true;
  sensor.is_pair = channel->reading == Channel::cosine;
  for (Index i = 0; i < (sensor.is_pair ? 2 : 1); ++i) {
    const double factor = !sensor.is_pair ? sign * radians_per_unit(*channel) : i == 0 ? 1 : sign;
    sensor.gains[i] = channel[i].gain == 0 ? 0 : factor / channel[i].gain;
    sensor.offsets[i] = factor * channel[i].mean;
  }
  return sensor;
}

}  // namespace predstate::detail::kalman
