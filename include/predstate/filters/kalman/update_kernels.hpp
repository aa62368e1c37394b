#pragma once

#include "predstate/detail/copy.hpp"
#include "predstate/detail/vector_kernels.hpp"
#include "predstate/filters/kalman/model_kernels.hpp"

// The extended Kalman filter of one hypothesis. That is its log weight, the recent share of readings that
// surprised it, and its moments: the mean and then the covariance. A new one has a share of -1, and
// believes its first readings however far off they are.

namespace predstate::detail::kernels {

PREDSTATE_KERNEL(add_multiple, (real factor, const number* from, integer count, number* to))
({
  integer i = 0;
  for (; i + block_size <= count; i += block_size) {
    store(to + i, load(to + i) + (block)factor * load(from + i));
  }
  for (; i < count; ++i) {
    to[i] += factor * from[i];
  }
});

/// A weighted sum of a square matrix's rows. Weights of 0, which are common, cost nothing.
PREDSTATE_FUNCTION(void, mix_rows, (add_multiple),
                   (const number* weights, const number* rows, integer size, number* sum))
({
  for (integer i = 0; i < size; ++i) {
    sum[i] = 0;
  }
  for (integer i = 0; i < size; ++i) {
    if (weights[i] != 0) {
      add_multiple(weights[i], rows + i * size, size, sum);
    }
  }
});

PREDSTATE_KERNEL(transpose_square, (integer size, number* matrix))
({
  for (integer i = 0; i < size; ++i) {
    for (integer j = 0; j < i; ++j) {
      const real lower = matrix[i * size + j];
      matrix[i * size + j] = matrix[j * size + i];
      matrix[j * size + i] = lower;
    }
  }
});

/// Replaces a symmetric M by A M A', which is symmetric to the last bit.
PREDSTATE_FUNCTION(void, transform_symmetric, (mix_rows, transpose_square),
                   (const number* transform, integer size, number* matrix, number* spare))
({
  for (integer i = 0; i < size; ++i) {
    mix_rows(transform + i * size, matrix, size, spare + i * size);
  }
  transpose_square(size, spare);
  for (integer i = 0; i < size; ++i) {
    mix_rows(transform + i * size, spare, size, matrix + i * size);
    for (integer j = 0; j < i; ++j) {
      matrix[j * size + i] = matrix[i * size + j];
    }
  }
});

/// Moves moments on by a step, and writes the mean's change. `work` holds two square matrices.
PREDSTATE_FUNCTION(void, predict_moments,
                   (within_half_turn, linearise_motion, transform_symmetric, add_motion_noise),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const number* noise, number* probe, number* mean, number* change, number* work))
({
  // A coordinate with twice the deviation of its training values is as good as unknown.
  const real widest = 4;
  const integer size = shape->size;
  number* covariance = mean + size;
  linearise_motion(shape, coordinates, terms, mean, probe, change, work);
  transform_symmetric(work, size, covariance, work + size * size);
  add_motion_noise(shape, coordinates, noise, probe, change, covariance);
  for (integer i = 0; i < size; ++i) {
    mean[i] = coordinates[i].is_angle ? within_half_turn(mean[i] + change[i]) : mean[i] + change[i];
    if (covariance[i * size + i] > widest) {
      // Its mean then returns to that of training, so that unstable dynamics cannot carry it away.
      const real shrink = (real)sqrt(widest / covariance[i * size + i]);
      mean[i] *= coordinates[i].is_angle || shape->has_start ? 1 : shrink * shrink;
      for (integer j = 0; j < size; ++j) {
        covariance[i * size + j] *= shrink;
        covariance[j * size + i] *= shrink;
      }
    }
  }
});

/// The recent share of surprising readings, after one more with this squared error in deviations.
PREDSTATE_FUNCTION(real, next_misfit, (), (real misfit, real surprise))
({
  const real three_deviations = 9;
  const real remembered_readings = 12;
  return misfit + ((surprise > three_deviations ? 1 : 0) - misfit) / remembered_readings;
});

/// Takes in a step's readings one by one, linearised at `point`. Beyond the gate, a reading's pull falls
/// with its error, as under Student's t. `work` holds two vectors.
PREDSTATE_FUNCTION(void, take_readings,
                   (lift_state, reading_error, reading_variance, mix_rows, dot_product, add_multiple,
                    next_misfit),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const real* readings, real gate, bool has_rivals,
                    const number* point, number* probe, number* hypothesis, number* work))
({
  // Twice the negative log density of an outlier: one reading in fifty, with a deviation of 1.
  const real outlier_cost = 8;
  const integer size = shape->size;
  number* mean = hypothesis + 2;
  number* covariance = mean + size;
  number* slopes = work;
  number* link = work + size;
  lift_state(shape, coordinates, point, probe);
  for (integer s = 0; s < shape->sensors; ++s) {
    if (!isnan(readings[s])) {
      real error = reading_error(shape, coordinates, terms, sensors + s, readings[s], point, probe, slopes);
      real variance = reading_variance(shape, terms, sensors + s, probe);
      for (integer i = 0; i < size; ++i) {
        error -= slopes[i] * (mean[i] - point[i]);
      }
      mix_rows(slopes, covariance, size, link);
      variance += (real)fabs(dot_product(slopes, link, size));
      const real surprise = error * error / variance;
      const real weight = 1 / (variance * larger(surprise / gate, (real)1));
      add_multiple(weight * error, link, size, mean);
      for (integer i = 0; i < size; ++i) {
        add_multiple(-weight * link[i], link, size, covariance + i * size);
      }
      if (has_rivals) {
        const real cost = surprise + (real)log(variance);
        hypothesis[0] -= smaller(outlier_cost, cost) / 2;
      }
      hypothesis[1] = sensors[s].locates ? next_misfit(hypothesis[1], surprise) : hypothesis[1];
    }
  }
});

/// The iterated update. `work` holds a hypothesis and three vectors.
PREDSTATE_FUNCTION(void, correct_hypothesis, (copy, take_readings),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const real* readings, bool has_rivals, number* probe,
                    number* hypothesis, number* work))
({
  const integer most_rounds = 6;
  const integer size = shape->size;
  const integer length = 2 + size + size * size;
  number* point = work + length;
  const real gate = hypothesis[1] < 0 ? (real)HUGE_VAL : shape->gate;
  hypothesis[1] = larger(hypothesis[1], (real)0);
  copy(hypothesis, length, work);
  copy(hypothesis + 2, size, point);
  for (integer attempt = 1;; ++attempt) {
    real moved = 0;
    take_readings(shape, coordinates, terms, sensors, readings, gate, has_rivals, point, probe, hypothesis,
                  point + size);
    for (integer i = 0; i < shape->labels; ++i) {
      moved = larger(moved, (real)fabs(hypothesis[2 + i] - point[i]));
    }
    if (moved <= shape->settled || attempt == most_rounds) {
      return;
    }
    copy(hypothesis + 2, size, point);
    copy(work, length, hypothesis);
  }
});

/// Whether numbers are finite, and small enough for their products to be so.
PREDSTATE_FUNCTION(bool, are_moderate, (), (const number* values, integer count))
({
  const real largest = (real)1e8;
  bool is_moderate = true;
  for (integer i = 0; i < count; ++i) {
    is_moderate &= fabs(values[i]) < largest;
  }
  return is_moderate;
});

PREDSTATE_FUNCTION(void, discard_immoderate, (are_moderate), (integer count, number* values))
({
  for (integer i = are_moderate(values, count) ? count : 0; i < count; ++i) {
    values[i] = 0;
  }
});

/// The labels as a model's outputs.
PREDSTATE_KERNEL(write_state_labels,
                 (const KalmanShape* shape, const Coordinate* coordinates, const number* mean, real* outputs))
({
  for (integer i = 0; i < shape->labels; ++i) {
    const Coordinate* label = coordinates + i;
    if (label->is_angle) {
      outputs[label->target] = label->middle[0] + label->radius * (real)cos(mean[i]);
      outputs[label->target + 1] = label->middle[1] + label->radius * (real)sin(mean[i]);
    } else {
      outputs[label->target] = mean[i];
    }
  }
});

/// The reverse.
PREDSTATE_FUNCTION(real, label_as_state, (), (const Coordinate* label, const real* targets))
({
  const real* own = targets + label->target;
  return label->is_angle ? (real)atan2(own[1] - label->middle[1], own[0] - label->middle[0]) : own[0];
});

/// The controls that a forecast expects at the next step, from the newest in the history.
PREDSTATE_FUNCTION(void, fade_controls, (),
                   (const Control* controls, integer count, const number* history, real* values))
({
  for (integer i = 0; i < count; ++i) {
    values[i] = controls[i].persistence * history[i];
  }
});

/// Moves a mean on without readings. `work` holds a vector and a square matrix.
PREDSTATE_FUNCTION(void, forecast_mean, (linearise_motion, discard_immoderate, add_multiple),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    number* probe, number* mean, number* work))
({
  linearise_motion(shape, coordinates, terms, mean, probe, work, work + shape->size);
  discard_immoderate(shape->size, work);
  add_multiple((real)1, work, shape->size, mean);
});

/// Sets the probe's newest controls to what the state predicts, where they follow it.
PREDSTATE_FUNCTION(void, expect_controls, (lift_state, reading_error),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const Control* controls, integer count, const number* mean,
                    number* probe, number* work))
({
  lift_state(shape, coordinates, mean, probe);
  for (integer i = 0; i < count; ++i) {
    if (controls[i].sensor >= 0) {
      probe[i] =
          -reading_error(shape, coordinates, terms, sensors + controls[i].sensor, (real)0, mean, probe, work);
    }
  }
});

}  // namespace predstate::detail::kernels
