#pragma once

#include "predstate/filters/kalman/parts.hpp"

// The motion and the sensors at one state, with their derivatives. A probe begins with the controls' history.

namespace predstate::detail::kernels {

/// The same angle within half a turn of 0.
PREDSTATE_FUNCTION(real, within_half_turn, (), (real angle))
({
  const real turn = (real)6.283185307179586;
  return fabs(angle) <= turn / 2 ? angle : (real)remainder(angle, turn);
});

/// One value of a coordinate less another, the short way round.
PREDSTATE_FUNCTION(real, coordinate_gap, (within_half_turn),
                   (const Coordinate* coordinate, real to, real from))
({ return coordinate->is_angle ? within_half_turn(to - from) : to - from; });

PREDSTATE_KERNEL(lift_state, (const KalmanShape* shape, const Coordinate* coordinates, const number* state,
                              number* probe))
({
  number* lifted = probe + shape->lifted;
  for (integer i = 0; i < shape->size; ++i) {
    lifted[2 * i] = coordinates[i].is_angle ? (real)cos(state[i]) : state[i];
    lifted[2 * i + 1] = coordinates[i].is_angle ? (real)sin(state[i]) : 0;
  }
});

/// The sum of some terms. Writes its slopes along the bases from `varying` on.
PREDSTATE_FUNCTION(real, sum_monomials, (),
                   (const KalmanShape* shape, const Monomial* term, const Monomial* end, integer varying,
                    number* probe))
({
  number* slopes = probe + shape->bases;
  real sum = 0;
  for (integer base = varying; base < shape->bases; ++base) {
    slopes[base] = 0;
  }
  for (; term < end; ++term) {
    real factors[4];
    real before[4];
    real product = term->weight;
    for (integer i = 0; i < term->degree; ++i) {
      const real base = probe[term->bases[i]];
      factors[i] = smaller(larger(base, term->low[i]), term->high[i]) - term->centre[i];
      before[i] = base > term->low[i] && base < term->high[i] ? product : 0;
      product *= factors[i];
    }
    sum += product;
    product = 1;
    for (integer i = term->degree - 1; i >= 0; --i) {
      if (term->bases[i] >= varying) {
        slopes[term->bases[i]] += before[i] * product;
      }
      product *= factors[i];
    }
  }
  return sum;
});

/// From the probe's slopes along the state's bases to those along the state.
PREDSTATE_KERNEL(lower_slopes, (const KalmanShape* shape, const Coordinate* coordinates, const number* probe,
                                number* slopes))
({
  const number* lifted = probe + shape->lifted;
  const number* along = lifted + shape->bases;
  for (integer i = 0; i < shape->size; ++i, lifted += 2, along += 2) {
    slopes[i] = coordinates[i].is_angle ? along[1] * lifted[0] - along[0] * lifted[1] : along[0];
  }
});

/// The state's change in a step, and the Jacobian of the next state, row by row.
PREDSTATE_FUNCTION(void, linearise_motion, (lift_state, sum_monomials, lower_slopes, add_supplied_motion),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const number* state, number* probe, number* change, number* jacobian))
({
  const integer size = shape->size;
  lift_state(shape, coordinates, state, probe);
  for (integer i = 0; i < size; ++i) {
    change[i] = sum_monomials(shape, terms + coordinates[i].first_term, terms + coordinates[i].end_term,
                              shape->lifted, probe);
    lower_slopes(shape, coordinates, probe, jacobian + i * size);
  }
  add_supplied_motion(shape, state, probe, change, jacobian);
  for (integer i = 0; i < size; ++i, jacobian += size) {
    if (coordinates[i].gain >= 0) {
      const real factor = 1 + coordinates[i].gain_size * state[coordinates[i].gain];
      for (integer j = 0; j < size; ++j) {
        jacobian[j] *= factor;
      }
      jacobian[coordinates[i].gain] += coordinates[i].gain_size * change[i];
      change[i] *= factor;
    }
    jacobian[i] += 1;
  }
});

/// Values slip together, along the way that they move. Each angle slips by itself.
PREDSTATE_KERNEL(add_motion_noise,
                 (const KalmanShape* shape, const Coordinate* coordinates, const number* noise,
                  const number* probe, const number* change, number* covariance))
({
  const integer size = shape->size;
  const real time = shape->interval < 0 ? 1 : 1 + shape->per_interval * probe[shape->interval];
  for (integer i = 0; i < size * size; ++i) {
    covariance[i] += larger(time, (real)0) * noise[i];
  }
  for (integer i = 0; i < size; ++i) {
    for (integer j = 0; coordinates[i].slip > 0 && j < size; ++j) {
      if (i == j || !(coordinates[i].is_angle || coordinates[j].is_angle)) {
        covariance[i * size + j] += coordinates[i].slip * change[i] * coordinates[j].slip * change[j];
      }
    }
  }
});

/// Writes the bases of `Sight` into a probe with a lifted state, and the landmark's offset from the sensor:
/// ahead, to the left and up.
PREDSTATE_KERNEL(sight_landmark,
                 (const KalmanShape* shape, const Sensor* sensor, number* probe, real* offset))
({
  // Keeps the derivatives finite on top of a landmark.
  const real least_square = (real)1e-8;
  const number* lifted = probe + shape->lifted;
  const real cosine = sensor->heading < 0 ? 1 : lifted[2 * sensor->heading];
  const real sine = sensor->heading < 0 ? 0 : lifted[2 * sensor->heading + 1];
  number* sight = probe + shape->sight;
  real away[3] = {0, 0, sensor->point[2]};
  for (integer i = 0; i < sensor->dimensions; ++i) {
    away[i] = sensor->point[i] - sensor->stretch[i] * lifted[2 * sensor->axes[i]];
  }
  offset[0] = cosine * away[0] + sine * away[1] - sensor->mount[0];
  offset[1] = cosine * away[1] - sine * away[0] - sensor->mount[1];
  offset[2] = away[2];
  sight[0] = (real)sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] + least_square);
  sight[1] = 1 / sight[0];
  sight[2] = (real)log(sight[0]);
  sight[3] = (real)atan2(offset[1], offset[0]);
  sight[4] = offset[0] * sight[1];
  sight[5] = offset[1] * sight[1];
  sight[6] = offset[0];
  sight[7] = offset[1];
});

/// Adds the slopes that pass through the landmark's bases to those along the state. Leaves the slopes along
/// the landmark's offset at the end of the probe.
PREDSTATE_KERNEL(lower_sight, (const KalmanShape* shape, const Sensor* sensor, const real* offset,
                               number* probe, number* slopes))
({
  const real least_square = (real)1e-8;
  const number* lifted = probe + shape->lifted;
  const real cosine = sensor->heading < 0 ? 1 : lifted[2 * sensor->heading];
  const real sine = sensor->heading < 0 ? 0 : lifted[2 * sensor->heading + 1];
  const number* sight = probe + shape->sight;
  const number* along = sight + shape->bases;
  const real nearness = sight[1];
  const real outward =
      nearness *
      (along[0] + nearness * (along[2] - nearness * along[1] - along[4] * sight[4] - along[5] * sight[5]));
  const real around = along[3] / (offset[0] * offset[0] + offset[1] * offset[1] + least_square);
  number* toward = probe + 2 * shape->bases;
  toward[0] = outward * offset[0] + nearness * along[4] - around * offset[1] + along[6];
  toward[1] = outward * offset[1] + nearness * along[5] + around * offset[0] + along[7];
  toward[2] = outward * offset[2];
  slopes[sensor->axes[0]] -= sensor->stretch[0] * (cosine * toward[0] - sine * toward[1]);
  slopes[sensor->axes[1]] -= sensor->stretch[1] * (sine * toward[0] + cosine * toward[1]);
  if (sensor->dimensions > 2) {
    slopes[sensor->axes[2]] -= sensor->stretch[2] * toward[2];
  }
  if (sensor->heading >= 0) {
    slopes[sensor->heading] +=
        toward[0] * (offset[1] + sensor->mount[1]) - toward[1] * (offset[0] + sensor->mount[0]);
  }
});

/// A reading less what is expected at `state`, which the probe holds lifted. Writes the expectation's slopes.
PREDSTATE_FUNCTION(real, reading_error,
                   (within_half_turn, sum_monomials, lower_slopes, sight_landmark, lower_sight,
                    add_supplied_reading),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensor, real reading, const number* state, number* probe, number* slopes))
({
  real offset[3] = {0, 0, 0};
  if (sensor->dimensions > 0) {
    sight_landmark(shape, sensor, probe, offset);
  }
  reading -=
      sum_monomials(shape, terms + sensor->first_term, terms + sensor->noise_term, shape->sight, probe);
  lower_slopes(shape, coordinates, probe, slopes);
  if (sensor->dimensions > 0) {
    lower_sight(shape, sensor, offset, probe, slopes);
  }
  reading -= add_supplied_reading(shape, sensor, state, slopes);
  return sensor->wraps ? within_half_turn(reading) : reading;
});

/// The noise of the reading whose error the probe has just given.
PREDSTATE_FUNCTION(real, reading_variance, (sum_monomials),
                   (const KalmanShape* shape, const Monomial* terms, const Sensor* sensor, number* probe))
({
  if (sensor->noise_term == sensor->end_term) {
    return sensor->variance;
  }
  // However unusual the state, the noise stays within a factor of 20 of the usual variance. Otherwise a lost
  // filter would never be surprised.
  const real most = 3;
  const real power =
      sum_monomials(shape, terms + sensor->noise_term, terms + sensor->end_term, shape->bases, probe);
  return sensor->variance * (real)exp(smaller(larger(-most, power), most));
});

/// NaN if there is none.
PREDSTATE_FUNCTION(real, sensor_reading, (), (const Sensor* sensor, const real* inputs))
({
  const real* input = inputs + sensor->row;
  const real first = sensor->gains[0] * input[0] + sensor->offsets[0];
  if (sensor->flag >= 0 && inputs[sensor->flag] > (real)0.5) {
    return (real)NAN;
  }
  return sensor->shift +
         (sensor->is_pair ? (real)atan2(sensor->gains[1] * input[1] + sensor->offsets[1], first) : first);
});

PREDSTATE_FUNCTION(void, read_sensors, (sensor_reading),
                   (const Sensor* sensors, integer count, const real* inputs, real* readings))
({
  // No sensor is believed beyond this many deviations.
  const real farthest = (real)1e6;
  for (integer i = 0; i < count; ++i) {
    const real reading = sensor_reading(sensors + i, inputs);
    readings[i] = fabs(reading) < farthest ? reading : (real)NAN;
  }
});

PREDSTATE_KERNEL(read_controls, (const Control* controls, integer count, const real* inputs, real* values))
({
  // In deviations. The product of four such factors still fits single precision.
  const real farthest = (real)1e4;
  for (integer i = 0; i < count; ++i) {
    values[i] = smaller(larger(-farthest, inputs[controls[i].row]), farthest);
  }
});

}  // namespace predstate::detail::kernels
