#pragma once

#include "predstate/filters/kalman/update_kernels.hpp"

// A belief is a sum of Gaussians (Alspach and Sorenson, 1972). It holds the number of hypotheses, how lost it
// is, and the hypotheses, the likeliest first. There is only one, except after a search. It is lost by 0 if
// it is not, by 1 if the readings have come to contradict it, and by 2 if it has never had a place.

namespace predstate::detail::kernels {

PREDSTATE_FUNCTION(integer, hypothesis_place, (), (const KalmanShape* shape, integer which))
({ return 2 + which * (2 + shape->size + shape->size * shape->size); });

/// One hypothesis, with the moments of the training states.
PREDSTATE_FUNCTION(void, forget_belief, (hypothesis_place, copy),
                   (const KalmanShape* shape, const number* prior, number* belief))
({
  for (integer i = 0; i < hypothesis_place(shape, shape->hypotheses); ++i) {
    belief[i] = 0;
  }
  belief[0] = 1;
  belief[1] = 2;
  copy(prior, shape->size + shape->size * shape->size, belief + 4);
});

/// Conditions a forgotten belief on the given labels.
PREDSTATE_FUNCTION(void, start_belief_at, (label_as_state),
                   (const KalmanShape* shape, const Coordinate* coordinates, const real* targets,
                    number* belief))
({
  const integer size = shape->size;
  number* mean = belief + 4;
  belief[1] = 0;
  for (integer i = 0; i < shape->labels; ++i) {
    mean[i] = label_as_state(coordinates + i, targets);
    for (integer j = 0; j < size; ++j) {
      mean[size + i * size + j] = mean[size + j * size + i] = 0;
    }
  }
});

/// `change` is that of the likeliest hypothesis.
PREDSTATE_FUNCTION(void, predict_belief, (hypothesis_place, predict_moments),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const number* noise, number* probe, number* belief, number* change, number* work))
({
  for (integer h = (integer)belief[0] - 1; h >= 0; --h) {
    predict_moments(shape, coordinates, terms, noise, probe, belief + hypothesis_place(shape, h) + 2, change,
                    work);
  }
});

/// How badly the neighbourhood of a seed explains the readings, each by itself, under heavy tails.
PREDSTATE_FUNCTION(real, seed_cost, (lift_state, reading_error, reading_variance),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const real* readings, const number* seed, number* probe,
                    number* slopes))
({
  real cost = 0;
  lift_state(shape, coordinates, seed, probe);
  for (integer s = 0; s < shape->sensors; ++s) {
    if (!isnan(readings[s])) {
      const real error =
          reading_error(shape, coordinates, terms, sensors + s, readings[s], seed, probe, slopes);
      real variance = reading_variance(shape, terms, sensors + s, probe);
      for (integer i = 0; i < shape->size; ++i) {
        variance += slopes[i] * slopes[i] * coordinates[i].seed_variance;
      }
      cost += (real)log1p(error * error / variance);
    }
  }
  return cost;
});

/// A lost belief takes the seeds that best explain the readings as new hypotheses, beside its likeliest one.
PREDSTATE_FUNCTION(void, search_seeds, (hypothesis_place, seed_cost, copy),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const real* readings, const number* seeds, number* probe,
                    number* belief, number* work))
({
  // The log odds against a jump, so that a few outliers in a row do not bring one about.
  const real doubt = 12;
  const integer size = shape->size;
  const integer kept = belief[1] > 1 ? 0 : 1;
  integer count = kept;
  bool is_prompted = false;
  for (integer s = 0; belief[1] > 0 && s < shape->sensors; ++s) {
    is_prompted |= sensors[s].locates && !isnan(readings[s]);
  }
  if (!is_prompted) {
    return;
  }
  // Until all seeds are scored, a new hypothesis holds its cost in place of its weight.
  for (integer seed = 0; seed < shape->seeds; ++seed, seeds += size) {
    const real cost = seed_cost(shape, coordinates, terms, sensors, readings, seeds, probe, work);
    const bool has_room = count < shape->hypotheses;
    number* worst = belief + hypothesis_place(shape, has_room ? count++ : kept);
    for (integer h = kept; !has_room && h < count; ++h) {
      number* rival = belief + hypothesis_place(shape, h);
      worst = rival[0] > worst[0] ? rival : worst;
    }
    if (has_room || cost < worst[0]) {
      worst[0] = cost;
      copy(seeds, size, worst + 2);
    }
  }
  for (integer h = kept; h < count; ++h) {
    number* fresh = belief + hypothesis_place(shape, h);
    fresh[0] = -doubt;
    fresh[1] = -1;
    for (integer i = 0; i < size * size; ++i) {
      fresh[2 + size + i] = i % (size + 1) == 0 ? coordinates[i / size].seed_variance : 0;
    }
  }
  belief[0] = (real)count;
  belief[1] = 0;
  belief[3] = kept > 0 ? 0 : belief[3];
});

/// Without seeds, a lost belief takes the covariance of the training states and trusts the next readings.
PREDSTATE_FUNCTION(void, correct_belief, (hypothesis_place, copy, correct_hypothesis),
                   (const KalmanShape* shape, const Coordinate* coordinates, const Monomial* terms,
                    const Sensor* sensors, const real* readings, const number* prior, number* probe,
                    number* belief, number* work))
({
  const integer size = shape->size;
  bool has_reading = false;
  for (integer s = 0; s < shape->sensors; ++s) {
    has_reading |= !isnan(readings[s]);
  }
  if (has_reading && belief[1] > 0 && shape->seeds == 0) {
    if (belief[1] < 2) {
      copy(prior + size, size * size, belief + 4 + size);
    }
    belief[1] = 0;
    belief[3] = -1;
  }
  for (integer h = 0; has_reading && h < (integer)belief[0]; ++h) {
    correct_hypothesis(shape, coordinates, terms, sensors, readings, belief[0] > 1, probe,
                       belief + hypothesis_place(shape, h), work);
  }
});

/// Whether the labels of a second hypothesis are within half a deviation of the first one's.
PREDSTATE_FUNCTION(bool, hypotheses_agree, (coordinate_gap),
                   (const KalmanShape* shape, const Coordinate* coordinates, const number* first,
                    const number* second))
({
  bool agree = true;
  for (integer i = 0; agree && i < shape->labels; ++i) {
    const real gap = coordinate_gap(coordinates + i, second[2 + i], first[2 + i]);
    agree = 4 * gap * gap < first[2 + shape->size + i * shape->size + i];
  }
  return agree;
});

/// Puts the likeliest hypothesis first, with a log weight of 0. Drops those that have diverged, are hopeless
/// or repeat a likelier one. `work` holds a hypothesis.
PREDSTATE_FUNCTION(void, prune_belief,
                   (hypothesis_place, are_moderate, copy, hypotheses_agree, forget_belief),
                   (const KalmanShape* shape, const Coordinate* coordinates, const number* prior,
                    number* belief, number* work))
({
  // In log weight: about ten readings that only another hypothesis explains.
  const real hopeless = -80;
  const integer length = hypothesis_place(shape, 1) - 2;
  integer count = (integer)belief[0];
  number* first = belief + 2;
  for (integer h = count - 1; h >= 0; --h) {
    number* own = first + h * length;
    bool stays = are_moderate(own, length);
    for (integer r = 0; stays && r < count; ++r) {
      const number* rival = first + r * length;
      stays = r == h || !(own[0] <= rival[0] &&
                          (own[0] < rival[0] + hopeless || hypotheses_agree(shape, coordinates, rival, own)));
    }
    if (!stays) {
      copy(first + --count * length, length, own);
    }
  }
  for (integer h = 1; h < count; ++h) {
    if (first[h * length] > first[0]) {
      copy(first, length, work);
      copy(first + h * length, length, first);
      copy(work, length, first + h * length);
    }
  }
  for (integer h = count - 1; h >= 0; --h) {
    first[h * length] -= first[0];
  }
  // What the dropped ones leave behind may not be finite.
  for (integer i = count * length; i < (integer)belief[0] * length; ++i) {
    first[i] = 0;
  }
  belief[0] = (real)count;
  belief[1] = first[1] > shape->lost_share ? larger(belief[1], (real)1) : belief[1];
  if (count == 0) {
    forget_belief(shape, prior, belief);
  }
});

/// The moments of the whole sum. `gaps` is work space for a vector.
PREDSTATE_FUNCTION(void, summarise_belief, (hypothesis_place, copy, coordinate_gap, add_multiple),
                   (const KalmanShape* shape, const Coordinate* coordinates, const number* belief,
                    number* mean, number* gaps))
({
  const integer size = shape->size;
  number* covariance = mean + size;
  real total = 1;
  copy(belief + 4, size + size * size, mean);
  for (integer h = 1; h < (integer)belief[0]; ++h) {
    const number* own = belief + hypothesis_place(shape, h);
    const real weight = (real)exp(own[0]);
    const real share = weight / (total + weight);
    total += weight;
    for (integer i = 0; i < size; ++i) {
      gaps[i] = coordinate_gap(coordinates + i, own[2 + i], mean[i]);
    }
    add_multiple(share, gaps, size, mean);
    for (integer i = 0; i < size * size; ++i) {
      covariance[i] +=
          share * (own[2 + size + i] - covariance[i] + (1 - share) * gaps[i / size] * gaps[i % size]);
    }
  }
});

}  // namespace predstate::detail::kernels
