#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/motion_model.hpp"

namespace predstate::detail::kalman {

/// What regression cannot tell, since errors come in runs and differ between recordings. Of two knobs with
/// one stem, the first is for values and the second for angles or directions.
struct Knob {
  enum : Index {
    /// Factors on the variances.
    motion_noise,
    angle_noise,
    sensor_noise,
    direction_noise,
    /// Noise in proportion to the motion, as a share of the constant noise.
    slip,
    angle_slip,
    /// See `KalmanShape`.
    gate,
    /// The variances of slow biases, each of which is a further coordinate unless it is 0. Those of the
    /// motion's
    /// gain are in shares of it; the others are in shares of the noise.
    gain,
    angle_gain,
    angle_drift,
    distance_bias,
    direction_bias,
    /// The share of a bias that is forgotten in a step.
    forgetting,
    count
  };
};
using Knobs = std::array<double, Knob::count>;

/// The models that regression has found.
struct Design {
  KalmanFilter frame;
  /// See `Tracks`.
  Index placed = 0;
  Motion motion{};
  std::vector<Family> families{};
  Numbers prior{};
  Seeds seeds{};
  /// The input rows that move the state.
  Indices drives{};
};

/// Puts a filter together.
template <class = void>
class Assembly {
 public:
  Assembly(const Design& design, const Knobs& knobs)
      : design_(design), knobs_(knobs), filter_(design.frame), changes_(design.motion.terms) {}

  KalmanFilter filter() && {
    add_motion_biases();
    for (const Family& family : design_.families) {
      add_sensors(family);
    }
    Shape& shape = filter_.shape;
    shape.set_sizes(std::ssize(changes_), shape.sight);
    for (Index i = 0; i < shape.size; ++i) {
      filter_.coordinates[i].first_term = std::ssize(filter_.terms);
      filter_.coordinates[i].end_term = append(changes_[i]);
    }
    set_noise_and_prior();
    for (const Numbers& seed : design_.seeds.places) {
      std::ranges::copy(seed, std::back_inserter(filter_.seeds));
      filter_.seeds.resize(++shape.seeds * shape.size);
    }
    shape.hypotheses = shape.seeds > 0 ? shape.hypotheses : 1;
    shape.sensors = std::ssize(filter_.sensors);
    shape.gate = knobs_[Knob::gate];
    return std::move(filter_);
  }

 private:
  [[nodiscard]] Index learned_size() const { return design_.frame.shape.size; }
  /// The second of two knobs for an angle.
  [[nodiscard]] double knob_of(Index first, Index coordinate) const {
    return knobs_[first + (filter_.coordinates[coordinate].is_angle ? 1 : 0)];
  }

  Index append(const Terms& terms) {
    std::ranges::copy(terms, std::back_inserter(filter_.terms));
    return std::ssize(filter_.terms);
  }

  /// A new coordinate of unit variance, or -1 if there is no room.
  Index add_bias() {
    const Index bias = std::ssize(changes_);
    if (bias == most_coordinates) {
      return -1;
    }
    filter_.coordinates.emplace_back();
    changes_.push_back({Monomial{-knobs_[Knob::forgetting]}.times(filter_.shape.base_of(bias))});
    return bias;
  }

  void add_bias_term(double variance, Terms& terms, const Monomial& scaled = {}) {
    if (const Index bias = variance > 0 ? add_bias() : -1; bias >= 0) {
      terms.push_back(scaled.times(filter_.shape.base_of(bias)));
      terms.back().weight = std::sqrt(variance);
    }
  }

  /// The values share one gain, and each angle has its own.
  void add_motion_biases() {
    const Index shared = knobs_[Knob::gain] > 0 ? add_bias() : -1;
    for (Index i = 0; i < design_.placed; ++i) {
      const bool is_angle = filter_.coordinates[i].is_angle;
      const Index gain = !is_angle ? shared : knobs_[Knob::angle_gain] > 0 ? add_bias() : -1;
      filter_.coordinates[i].gain = gain;
      filter_.coordinates[i].gain_size = std::sqrt(knob_of(Knob::gain, i));
      Terms change = changes_[i];
      add_bias_term(is_angle ? knobs_[Knob::angle_drift] * design_.motion.noise(i, i) : 0, change);
      changes_[i] = std::move(change);
    }
  }

  void add_sensors(const Family& family) {
    const Index kind = family.sight == Sight::direction ? 1 : 0;
    // Distances are off by a factor, and other readings by an amount.
    const bool is_scaled = family.sight == Sight::distance || family.sight == Sight::depth;
    Terms terms = family.terms;
    add_bias_term(family.sight < 0 ? 0 : knobs_[Knob::distance_bias + kind] * family.variance, terms,
                  is_scaled ? Monomial().times(filter_.shape.sight + family.sight) : Monomial());
    const Index first = std::ssize(filter_.terms);
    const Index noise = append(terms);
    const Index end = append(family.noise_terms);
    for (const Family::Member& member : family.members) {
      for (Control& control : filter_.controls) {
        if (control.row == member.sensor.row && family.sight < 0 && !member.sensor.wraps) {
          control.sensor = std::ssize(filter_.sensors);
        }
      }
      Sensor& sensor = filter_.sensors.emplace_back(member.sensor);
      sensor.first_term = first;
      sensor.noise_term = noise;
      sensor.end_term = end;
      sensor.variance = family.variance * family.persistence * knobs_[Knob::sensor_noise + kind];
    }
  }

  void set_noise_and_prior() {
    const Motion& motion = design_.motion;
    const Index size = filter_.shape.size;
    const Index learned = learned_size();
    filter_.noise.assign(size * size, 0);
    filter_.prior.assign(filter_.shape.moments_size(), 0);
    for (Index i = learned; i < size; ++i) {
      filter_.noise[i * size + i] = 2 * knobs_[Knob::forgetting];
      filter_.prior[size + i * size + i] = 1;
    }
    for (Index i = 0; i < learned; ++i) {
      filter_.prior[i] = design_.prior[i];
      for (Index j = 0; j < learned; ++j) {
        filter_.noise[i * size + j] =
            motion.noise(i, j) * std::sqrt(knob_of(Knob::motion_noise, i) * knob_of(Knob::motion_noise, j));
        filter_.prior[size + i * size + j] = design_.prior[learned + i * learned + j];
      }
      if (i < design_.placed) {
        filter_.coordinates[i].slip =
            std::sqrt(knob_of(Knob::slip, i) * motion.noise(i, i) / motion.squares[i]);
        filter_.coordinates[i].seed_variance = design_.seeds.variance;
      }
    }
  }

  const Design& design_;
  const Knobs& knobs_;
  KalmanFilter filter_;
  std::vector<Terms> changes_;
};

}  // namespace predstate::detail::kalman
