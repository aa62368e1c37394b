#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/term_search.hpp"

namespace predstate::detail::kalman {

/// More terms than this rarely pay, and each costs time at every step.
inline constexpr Index most_terms = 32;

/// Enough examples for a regression on this many bases, and few enough to stay in the cache.
inline Index enough_examples(Index bases) { return std::clamp<Index>(250'000 / (bases + 1), 6000, 16'000); }

/// Sensors that share one model.
struct Family {
  struct Member {
    Sensor sensor;
    /// The steps to learn from.
    Indices steps;
  };

  std::vector<Member> members;
  /// The base of `Sight` that their readings follow most, or -1 if they see no landmarks.
  Index sight = -1;
  Terms terms{};
  Terms noise_terms{};
  /// Of the errors, and the factor by which it understates them where they come in runs.
  double variance = 1;
  double persistence = 1;

  [[nodiscard]] bool has_gaps() const { return members[0].sensor.flag >= 0; }
  [[nodiscard]] ErrorScale scale_of(const Numbers& errors) const { return ErrorScale(errors, outliers()); }
  [[nodiscard]] Outliers outliers() const { return has_gaps() ? Outliers::many : Outliers::few; }

  /// Whether it has a term of the state, or one that is not linear in it.
  [[nodiscard]] bool has_state_term(const Shape& shape, bool nonlinear = false) const {
    return std::ranges::any_of(terms, [&](const Monomial& term) {
      return std::any_of(term.bases, term.bases + term.degree,
                         [&](Index base) { return base >= shape.sight; }) &&
             (!nonlinear || term.degree > 1 || std::isfinite(term.low[0]) || std::isfinite(term.high[0]));
    });
  }
};

/// Evaluates sensors at the true states.
template <class = void>
class Gauge {
 public:
  explicit Gauge(const Tracks<>& tracks) : tracks_(tracks), slopes_(tracks.size()) {}

  [[nodiscard]] double reading(const Sensor& sensor, Index t) const {
    return kernels::sensor_reading(&sensor, &tracks_.logs().inputs(0, t));
  }

  /// The reading less what the terms expect. The probe and the slopes are then those of this step.
  double error(Sensor sensor, const Terms& terms, Index t) {
    sensor.noise_term = std::ssize(terms);
    tracks_.probe_at(t, probe_);
    return kernels::reading_error(&tracks_.shape(), tracks_.frame().coordinates.data(), terms.data(), &sensor,
                                  reading(sensor, t), tracks_.state(t), probe_.data(), slopes_.data());
  }

  /// Of some terms at the last step.
  double sum(std::span<const Monomial> terms) {
    return kernels::sum_monomials(&tracks_.shape(), terms.data(), terms.data() + terms.size(),
                                  tracks_.shape().bases, probe_.data());
  }

  [[nodiscard]] const Numbers& probe() const { return probe_; }
  [[nodiscard]] const Numbers& slopes() const { return slopes_; }

  /// Of all members, one after another.
  Numbers errors(const Family& family) {
    Numbers all;
    for (const auto& [sensor, steps] : family.members) {
      for (const Index t : steps) {
        all.push_back(error(sensor, family.terms, t));
      }
    }
    return all;
  }

 private:
  const Tracks<>& tracks_;
  Numbers probe_;
  Numbers slopes_;
};

/// A family of one sensor, with those of the `known` steps at which it has a reading.
template <class = void>
Family family_of(const Tracks<>& tracks, const Sensor& sensor, Indices known) {
  std::erase_if(known,
                [gauge = Gauge<>(tracks), &sensor](Index t) { return std::isnan(gauge.reading(sensor, t)); });
  constexpr Index neighbours = 8;
  return {{{sensor, thinned(known, enough_examples(tracks.shape().bases), neighbours)}}};
}

/// How far `learn_terms` goes: terms that are beyond doubt, also those of the state that explain much, and
/// also how the noise varies.
enum class Depth { proven, terms, noise };

/// Learns a family's terms anew from these bases.
template <class = void>
void learn_terms(const Tracks<>& tracks, const Indices& bases, Family& family, Depth depth) {
  constexpr Index most_noise_terms = 5;
  std::vector<std::pair<const Sensor*, Index>> examples;
  for (const auto& [sensor, steps] : family.members) {
    for (const Index t : steps) {
      examples.emplace_back(&sensor, t);
    }
  }
  Gauge<> gauge(tracks);
  Numbers targets;
  const TermSearch<> search(bases, depth == Depth::proven ? tracks.shape().bases : tracks.shape().sight,
                            std::ssize(examples), [&](Index i) -> const Numbers& {
                              // An angle is taken in the turn that the earlier terms expect.
                              const double error =
                                  gauge.error(*examples[i].first, family.terms, examples[i].second);
                              targets.push_back(error + gauge.sum(family.terms));
                              return gauge.probe();
                            });
  const Outliers outliers = depth == Depth::proven ? Outliers::few : family.outliers();
  auto [terms, errors] =
      search.fit(targets, most_terms, outliers, family.sight < 0 ? -1 : tracks.shape().sight + family.sight);
  family.terms = std::move(terms);
  family.variance = std::max(ErrorScale(errors, outliers).variance(), least_variance);
  if (depth != Depth::noise) {
    return;
  }
  // The floor keeps errors near 0 from deciding the fit.
  std::ranges::transform(errors, targets.begin(), [&, plain = family.scale_of(errors)](double error) {
    return std::log(std::pow(plain.clipped(error), 2) / family.variance + 0.02);
  });
  const FittedTerms noise = search.fit(targets, most_noise_terms, Outliers::few);
  if (noise.terms.size() > 1) {
    family.noise_terms.assign(noise.terms.begin() + 1, noise.terms.end());
    for (std::size_t i = 0; i < errors.size(); ++i) {
      errors[i] *= std::exp((noise.errors[i] - targets[i] + noise.terms[0].weight) / 2);
    }
  }
  const ErrorScale scale = family.scale_of(errors);
  Correlation neighbours;
  for (std::size_t i = 1; i < errors.size(); ++i) {
    neighbours.add(scale.clipped(errors[i - 1]), scale.clipped(errors[i]));
  }
  // That of a first-order autoregression.
  const double correlation = neighbours.explained() > 0.01 ? std::clamp(neighbours.slope(), 0.0, 0.9) : 0;
  family.variance = std::max(scale.variance(), least_variance);
  family.persistence = (1 + correlation) / (1 - correlation);
  // Akaike's final prediction error, for the number of independent examples.
  family.variance *= 1 + 2 * family.persistence * static_cast<double>(family.terms.size()) /
                             static_cast<double>(errors.size());
}

/// Whether an input is better taken to move the state than to measure it: the state says
/// next to nothing of it, or the state's last change says clearly more. One that is mostly filled in must
/// leave no doubt. `moving` are the tracks with all rates.
template <class = void>
bool is_drive(const Tracks<>& tracks, const Tracks<>& moving, const Sensor& sensor) {
  // Shares of the input's variance that the state leaves.
  constexpr double measured = 0.2;
  constexpr double clearly_less = 0.85;
  constexpr Index examples = 3000;
  const Indices known = thinned(moving.known_steps(), examples, 7);
  Family still = family_of(tracks, sensor, known);
  Family moved = still;
  learn_terms(tracks, tracks.state_bases(), still, Depth::proven);
  if (still.variance < measured) {
    return false;
  }
  learn_terms(moving, moving.state_bases(), moved, Depth::proven);
  if (2 * still.members[0].steps.size() < known.size()) {
    return moved.variance < measured;
  }
  return moved.variance < clearly_less * still.variance || !still.has_state_term(tracks.shape());
}

}  // namespace predstate::detail::kalman
