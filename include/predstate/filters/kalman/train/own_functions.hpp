#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/kalman_options.hpp"
#include "predstate/filters/kalman/train/frame.hpp"

namespace predstate::detail::kalman {

/// The user's motion and sensors in a filter's units, differentiated numerically. It allocates nothing.
template <class = void>
class OwnFunctions final : public Supplied {
 public:
  OwnFunctions(KalmanOptions options, const Encoding& encoding, const KalmanFilter& frame)
      : options_(std::move(options)),
        observation_rows_(encoding.inputs.observation_rows),
        channels_(encoding.inputs.channels),
        controls_(frame.controls) {
    require(encoding.labels.units().empty() && frame.shape.labels == encoding.labels.label_rows() &&
                observation_rows_ <= most_rows,
            "functions of your own need labels that are plain values or angles, and at most ", most_rows,
            " observation rows");
    Matrix origin;
    origin.setZero(encoding.labels.size(), 1);
    const Matrix means = encoding.labels.decoded(origin);
    for (const Coordinate& own : frame.coordinates) {
      const Index row = label_row_of(encoding, own);
      labels_.push_back({own, row, own.is_angle ? 0 : means(row),
                         own.is_angle ? encoding.labels.period(row) / (2 * std::numbers::pi)
                                      : encoding.labels.codec(row).scale()});
    }
  }

  /// Whether the user's function gives this observation row at this state.
  [[nodiscard]] bool models(Index row, const double* state) const {
    return options_.sensor && !std::isnan(options_.sensor(row, column(decoded(state))));
  }

  void add_motion(const double* state, const double* history, Index size, double* change,
                  double* jacobian) const override {
    if (!options_.motion) {
      return;
    }
    std::array<double, 2 * most_rows> readings;
    std::fill_n(readings.begin(), 2 * observation_rows_, missing);
    decode_controls(history + controls_.size(), readings.data());
    decode_controls(history, &readings[observation_rows_]);
    const auto change_at = [&](const Labels& labels) {
      Labels next = labels;
      options_.motion(column(labels), Matrix::Map(readings.data(), observation_rows_, 2),
                      Matrix::Map(next.data(), count(), 1));
      Labels moved{};
      for (Index i = 0; i < count(); ++i) {
        const auto& [coordinate, row, mean, unit] = labels_[i];
        moved[i] = unit > 0 ? kernels::coordinate_gap(&coordinate, (next[row] - labels[row]) / unit, 0.0) : 0;
      }
      return moved;
    };
    const Labels labels = decoded(state);
    const Labels centre = change_at(labels);
    for (Index j = 0; j < count(); ++j) {
      const Labels beside = change_at(nudged(labels, j));
      change[j] += centre[j];
      for (Index i = 0; i < count(); ++i) {
        jacobian[i * size + j] += (beside[i] - centre[i]) / nudge;
      }
    }
  }

  double add_reading(const Sensor& sensor, const double* state, double* slopes) const override {
    const Channel& channel = channels_[sensor.row];
    const auto reading_at = [&](const Labels& labels) {
      const double raw = options_.sensor(sensor.supplied, column(labels));
      return sensor.wraps ? raw * channel.unit : (raw - channel.mean) * channel.gain;
    };
    const Labels labels = decoded(state);
    const double centre = reading_at(labels);
    for (Index j = 0; j < count(); ++j) {
      slopes[j] += kernels::within_half_turn(reading_at(nudged(labels, j)) - centre) / nudge;
    }
    return centre;
  }

 private:
  using Labels = std::array<double, most_coordinates>;
  struct Label {
    Coordinate coordinate;
    Index row;
    double mean;
    double unit;
  };
  static constexpr Index most_rows = 512;
  /// In deviations. It is large enough for labels that lie far from their origin.
  static constexpr double nudge = 1e-5;

  [[nodiscard]] Index count() const { return std::ssize(labels_); }
  [[nodiscard]] auto column(const Labels& labels) const { return Matrix::Map(labels.data(), count(), 1); }

  [[nodiscard]] Labels decoded(const double* state) const {
    Labels labels{};
    for (const Label& label : labels_) {
      labels[label.row] = label.mean + label.unit * *state++;
    }
    return labels;
  }

  [[nodiscard]] Labels nudged(Labels labels, Index coordinate) const {
    labels[labels_[coordinate].row] += nudge * labels_[coordinate].unit;
    return labels;
  }

  void decode_controls(const double* values, double* readings) const {
    for (const Channel& channel : channels_) {
      readings[channel.row] = channel.gain == 0 ? channel.mean : missing;
    }
    for (const Control& control : controls_) {
      const Channel& channel = channels_[control.row];
      const double raw = *values++ / channel.gain + channel.mean;
      // A sine comes after its cosine.
      double& reading = readings[channel.row];
      reading = channel.reading == Channel::sine ? std::atan2(raw, reading) / channel.unit : raw;
    }
  }

  KalmanOptions options_;
  Index observation_rows_;
  std::vector<Channel> channels_;
  std::vector<Control> controls_;
  std::vector<Label> labels_;
};

}  // namespace predstate::detail::kalman
