#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/frame.hpp"
#include "predstate/filters/kalman/train/survey.hpp"

namespace predstate::detail::kalman {

/// Finds sensors that read the distance or the direction to a fixed point. One of them founds a family, and
/// the others join it if its model fits them too, with a point of their own. A polynomial holds only where a
/// sensor has been seen; such a model holds everywhere, and learns from all its members.
template <class = void>
class LandmarkSearch {
 public:
  LandmarkSearch(const Tracks<>& tracks, const Encoding& encoding, Indices drive_bases, Random random)
      : tracks_(tracks),
        encoding_(encoding),
        bases_(std::move(drive_bases)),
        random_(random),
        gauge_(tracks) {
    for (Index i = 0; i < Sight::count; ++i) {
      bases_.push_back(tracks.shape().sight + i);
    }
  }

  /// Takes families of one, and returns those that replace some of them.
  std::vector<Family> gather(const std::vector<Family>& singles) {
    // Logs without landmarks must not take long.
    constexpr int most_failures = 4;
    std::vector<const Family*> open;
    for (const Family& single : singles) {
      const Sensor& sensor = single.members[0].sensor;
      if (sensor.supplied < 0 && channel_of(sensor).reading != Channel::sine &&
          (single.has_gaps() || single.has_state_term(tracks_.shape(), /*nonlinear=*/true))) {
        open.push_back(&single);
      }
    }
    std::ranges::stable_sort(open, std::greater(), [&](const Family* single) {
      return std::pair(single->has_gaps(), single->members[0].steps.size());
    });
    std::vector<Family> families;
    for (int failures = 0; !open.empty() && failures < most_failures;) {
      const Family& founder = *open.front();
      open.erase(open.begin());
      Family family = founded(founder.members[0]);
      if (family.members.empty() || !rivals(family, family.members[0], singles)) {
        ++failures;
        continue;
      }
      // The first model is rough, so those that it turns away try again.
      for (int round = 0; round < 2; ++round) {
        if (std::erase_if(open, [&](const Family* single) { return admit(family, *single); }) > 0) {
          refine(family);
        }
      }
      std::erase_if(family.members,
                    [&, whole = family](const Member& member) { return !rivals(whole, member, singles); });
      if (!family.members.empty()) {
        learn_terms(tracks_, bases_, family, Depth::noise);
        families.push_back(std::move(family));
      }
    }
    return families;
  }

 private:
  using Member = Family::Member;
  static constexpr Index searched_steps = 48;

  [[nodiscard]] const Channel& channel_of(const Sensor& sensor) const {
    return encoding_.inputs.channels[sensor.row];
  }

  /// The ways in which neighbouring labels may be a position, seen along a heading or not. With its axes
  /// swapped, a heading is a compass's.
  [[nodiscard]] std::vector<Sensor> views(Sensor sensor, Index sight) const {
    const bool is_round = sight < Sight::direction;
    constexpr Index most_values = 5;
    const std::vector<Coordinate>& coordinates = tracks_.frame().coordinates;
    Indices values;
    for (Index i = 0; i < tracks_.placed(); ++i) {
      sensor.heading = coordinates[i].is_angle ? i : sensor.heading;
      if (!coordinates[i].is_angle && tracks_.scale(i) > 0 && std::ssize(values) < most_values) {
        values.push_back(i);
      }
    }
    std::vector<Sensor> all;
    const auto add = [&](const Indices& axes, Index heading) {
      Sensor& view = all.emplace_back(sensor);
      view.dimensions = std::ssize(axes);
      view.heading = heading;
      // A height of 0 has no slope along which to learn it.
      view.point[2] = is_round ? 0.05 : 0;
      for (Index i = 0; i < view.dimensions; ++i) {
        view.axes[i] = axes[i];
        view.stretch[i] = tracks_.scale(axes[i]) / std::max(tracks_.scale(axes[0]), tracks_.scale(axes[1]));
      }
    };
    for (Index i = 0; i + 1 < std::ssize(values); ++i) {
      add({values[i], values[i + 1]}, sensor.heading);
      if (!is_round && sensor.heading >= 0) {
        add({values[i + 1], values[i]}, sensor.heading);
      }
      if (sight == Sight::direction && sensor.heading >= 0) {
        add({values[i], values[i + 1]}, -1);
      } else if (is_round && i + 2 < std::ssize(values)) {
        add({values[i], values[i + 1], values[i + 2]}, sensor.heading);
      }
    }
    return all;
  }

  /// Random search for the point with the least misfit, in ever smaller steps. Returns that misfit.
  double place(Sensor& sensor, const std::function<double(const Sensor&)>& misfit) {
    constexpr int scattered = 96;
    constexpr int refining = 128;
    double least = HUGE_VAL;
    for (int attempt = 0; attempt < scattered + refining; ++attempt) {
      Sensor trial = sensor;
      for (Index i = 0; i < sensor.dimensions; ++i) {
        trial.point[i] = attempt < scattered
                             ? (1 + attempt % 3) * random_.normal()
                             : sensor.point[i] + std::pow(0.96, attempt - scattered) * random_.normal();
      }
      if (const double own = misfit(trial); own < least) {
        least = own;
        sensor = trial;
      }
    }
    return least;
  }

  /// Fits a line from a base of the sight to the readings, and returns its mean error as a share of their
  /// spread.
  double fit_line(const Sensor& sensor, Index sight, const Indices& steps, Terms& line) {
    const Index base = tracks_.shape().sight + sight;
    Numbers errors;
    Numbers seen;
    Correlation pairs;
    double cosines = 0;
    double sines = 0;
    for (const Index t : steps) {
      errors.push_back(gauge_.error(sensor, {}, t));
      seen.push_back(gauge_.probe()[base]);
      pairs.add(seen.back(), errors.back());
      cosines += sensor.wraps ? std::cos(errors.back() - seen.back()) : 0;
      sines += sensor.wraps ? std::sin(errors.back() - seen.back()) : 0;
    }
    line = {{sensor.wraps ? std::atan2(sines, cosines) : pairs.offset()},
            Monomial{sensor.wraps ? 1 : pairs.slope()}.times(base)};
    double sum = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const double error = errors[i] - line[0].weight - line[1].weight * seen[i];
      sum += std::abs(sensor.wraps ? kernels::within_half_turn(error) : error);
    }
    return sum / static_cast<double>(errors.size()) / spread_of(sensor);
  }

  /// The deviation of a sensor's readings.
  [[nodiscard]] double spread_of(const Sensor& sensor) const {
    return sensor.is_pair ? 1 : std::abs(sensor.gains[0]);
  }

  /// The best family of this one sensor; empty if it sees no landmark.
  Family founded(const Member& founder) {
    const Indices steps = thinned(founder.steps, searched_steps);
    const bool is_angle = channel_of(founder.sensor).reading == Channel::cosine;
    // A misfit beyond this is no better than that of many another function.
    double least = 0.65;
    Family best;
    const auto attempt = [&](Index sight, const Sensor& reader) {
      for (Sensor& view : views(reader, sight)) {
        Terms line;
        const auto misfit = [&](const Sensor& trial) { return fit_line(trial, sight, steps, line); };
        if (place(view, misfit) < least) {
          // A later kind must fit clearly better.
          least = 0.9 * misfit(view);
          best = {{{view, founder.steps}}, sight, line};
        }
      }
    };
    for (const double sign : {1, -1}) {
      // Readings that go round more than once are no angles.
      if (const Sensor angle = reading_radians(encoding_, founder.sensor, sign);
          spread_of(angle) < std::numbers::pi * 0.8) {
        attempt(Sight::direction, angle);
      }
    }
    for (const Index sight :
         {Sight::distance, Sight::log_distance, Sight::direction, Sight::depth, Sight::side}) {
      if (!is_angle &&
          (sight < Sight::depth || std::ranges::any_of(tracks_.frame().coordinates, &Coordinate::is_angle))) {
        attempt(sight, founder.sensor);
      }
    }
    if (!best.members.empty()) {
      refine(best);
    }
    return best;
  }

  void refine(Family& family) {
    // Each member needs few steps to place its landmark.
    const Index steps = std::max<Index>(enough_examples(0) / std::ssize(family.members), 256);
    for (Member& member : family.members) {
      member.steps = thinned(member.steps, steps, 4);
    }
    Survey<> survey(tracks_);
    survey.adjust(family);
    learn_terms(tracks_, bases_, family, Depth::terms);
    survey.adjust(family);
  }

  /// Whether a family explains a member better than the member's own polynomial does. That flatters itself on
  /// the few places from which a sensor with gaps has been seen, unless it is a plain line.
  bool rivals(const Family& family, const Member& member, const std::vector<Family>& singles) {
    const Family& single = *std::ranges::find(singles, member.sensor.row,
                                              [](const Family& f) { return f.members[0].sensor.row; });
    const bool is_exact = single.terms.size() == 2 && family.members.size() <= 2;
    // As a share of the readings' variance. A sensor that is always there must follow its landmark closely.
    const double most =
        !single.has_gaps() ? std::min(0.97 * single.variance, 0.25) : (is_exact ? 0.97 : 9) * single.variance;
    return single.scale_of(gauge_.errors({{member}, -1, family.terms})).variance() <
           most * std::pow(spread_of(member.sensor), 2);
  }

  /// Adds a sensor to a family if it reads in the same way and unit.
  bool admit(Family& family, const Family& single) {
    // In variances of the family's errors, or of its own polynomial's.
    constexpr double allowance = 16;
    const Sensor& first = family.members[0].sensor;
    const Sensor& own = single.members[0].sensor;
    const Channel& channel = channel_of(own);
    Sensor sensor = first;
    sensor.row = own.row;
    sensor.flag = own.flag;
    sensor.shift = 0;
    if (first.wraps) {
      sensor = reading_radians(encoding_, sensor, std::copysign(1, first.gains[first.is_pair ? 1 : 0]));
    } else {
      sensor.gains[0] = channel_of(first).gain / channel.gain;
      sensor.offsets[0] = (channel.mean - channel_of(first).mean) * channel_of(first).gain;
    }
    const Indices steps = thinned(single.members[0].steps, searched_steps);
    const auto errors_of = [&](const Sensor& trial) {
      return gauge_.errors({{{trial, steps}}, -1, family.terms});
    };
    place(sensor, [&](const Sensor& trial) {
      double sum = 0;
      for (const double error : errors_of(trial)) {
        sum += std::abs(error);
      }
      return sum;
    });
    const double square = std::pow(spread_of(sensor), 2);
    const double variance = single.scale_of(errors_of(sensor)).variance();
    const double alone = single.variance * square;
    const bool fits =
        variance < std::min(std::max(square / 2, 1.5 * alone), allowance * std::max(family.variance, alone));
    if (fits) {
      family.members.push_back({sensor, single.members[0].steps});
    }
    return fits;
  }

  const Tracks<>& tracks_;
  const Encoding& encoding_;
  Indices bases_;
  Random random_;
  Gauge<> gauge_;
};

}  // namespace predstate::detail::kalman
