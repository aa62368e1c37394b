#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/design.hpp"
#include "predstate/filters/kalman/train/landmarks.hpp"
#include "predstate/filters/kalman/train/own_functions.hpp"

namespace predstate::detail::kalman {

/// Learns a design for one choice of the state.
template <class = void>
class Designer {
 public:
  Designer(const Tracks<>& tracks, const Corpus& corpus)
      : tracks_(tracks),
        corpus_(corpus),
        executor_(corpus.executor().local()),
        design_{tracks.frame(), tracks.placed()} {}

  /// `landmarks` are taken as they are; without them they are searched for. Gives nothing if `needs_sensors`
  /// and there are none.
  std::optional<Design> design(const std::vector<Family>* landmarks, bool needs_sensors) && {
    std::vector<Sensor> sensors = candidates();
    find_drives(sensors);
    if (landmarks != nullptr) {
      std::ranges::copy_if(*landmarks, std::back_inserter(design_.families),
                           [](const Family& f) { return f.sight >= 0; });
    }
    std::erase_if(
        sensors, [&](const Sensor& sensor) { return lists(design_.drives, sensor.row) || is_taken(sensor); });
    std::vector<Family> singles = polynomials(sensors);
    if (landmarks == nullptr) {
      design_.families =
          LandmarkSearch<>(tracks_, corpus_.encoding(), history_bases(false), corpus_.random(Purpose::kalman))
              .gather(singles);
    }
    std::erase_if(singles, [&](const Family& single) {
      const Sensor& sensor = single.members[0].sensor;
      return is_taken(sensor) || (sensor.supplied < 0 && !single.has_state_term(tracks_.shape()));
    });
    std::ranges::move(singles, std::back_inserter(design_.families));
    if (needs_sensors && design_.families.empty()) {
      return std::nullopt;
    }
    design_.motion = learn_motion(tracks_, history_bases(true), executor_);
    design_.prior = state_moments(tracks_);
    mark_locators();
    if (tracks_.shape().hypotheses > 1 && !design_.families.empty()) {
      design_.seeds = spread_seeds(tracks_);
    }
    return std::move(design_);
  }

 private:
  /// A sensor for each channel, or for each angle whose function is the user's.
  [[nodiscard]] std::vector<Sensor> candidates() const {
    const Encoding& encoding = corpus_.encoding();
    const auto* own = static_cast<const OwnFunctions<>*>(tracks_.shape().supplied.get());
    const Indices known = tracks_.known_steps();
    std::vector<Sensor> all;
    for (Sensor sensor : plain_sensors(encoding.inputs)) {
      const Channel& channel = encoding.inputs.channels[sensor.row];
      sensor.supplied = own != nullptr && !known.empty() && own->models(channel.row, tracks_.state(known[0]))
                            ? channel.row
                            : -1;
      if (sensor.supplied < 0 || channel.reading == Channel::plain) {
        all.push_back(sensor);
      } else if (channel.reading == Channel::cosine) {
        all.push_back(reading_radians(encoding, sensor, 1));
      }
    }
    return all;
  }

  void find_drives(const std::vector<Sensor>& sensors) {
    const Tracks<> moving = tracks_.with_motion();
    const std::vector<Control>& controls = tracks_.frame().controls;
    design_.drives.resize(controls.size());
    executor_.for_each(std::ssize(controls), [&](Index i) {
      const auto sensor = std::ranges::find(sensors, controls[i].row, &Sensor::row);
      const bool drives = sensor == sensors.end()
                              ? i == tracks_.shape().interval
                              : sensor->supplied < 0 && is_drive(tracks_, moving, *sensor);
      design_.drives[i] = drives ? controls[i].row : -1;
    });
    std::erase(design_.drives, -1);
  }

  /// All of the drives' history. A sensor's reading may move the state too, as a controller's command does,
  /// but only in the next step: otherwise it would count twice.
  [[nodiscard]] Indices history_bases(bool with_sensors) const {
    const std::vector<Control>& controls = tracks_.frame().controls;
    Indices bases;
    for (Index base = 0, count = std::ssize(controls); base < tracks_.shape().sight; ++base) {
      const Index row = controls[base % count].row;
      if (lists(design_.drives, row) ||
          (with_sensors && base / count == 1 && !corpus_.encoding().inputs.channels[row].flagged)) {
        bases.push_back(base);
      }
    }
    return bases;
  }

  /// Whether a family already reads the sensor's observation row.
  [[nodiscard]] bool is_taken(const Sensor& sensor) const {
    const std::vector<Channel>& channels = corpus_.encoding().inputs.channels;
    return std::ranges::any_of(design_.families, [&](const Family& family) {
      return std::ranges::any_of(family.members, [&](const Family::Member& member) {
        return channels[member.sensor.row].row == channels[sensor.row].row;
      });
    });
  }

  /// A family for each sensor that has enough readings.
  [[nodiscard]] std::vector<Family> polynomials(const std::vector<Sensor>& sensors) const {
    constexpr std::size_t fewest_readings = 16;
    const Indices known = tracks_.known_steps();
    Indices bases = history_bases(false);
    std::ranges::copy(tracks_.state_bases(), std::back_inserter(bases));
    std::vector<Family> all(sensors.size());
    executor_.for_each(std::ssize(all), [&](Index i) {
      all[i] = family_of(tracks_, sensors[i], known);
      if (all[i].members[0].steps.size() >= fewest_readings) {
        learn_terms(tracks_, bases, all[i], Depth::noise);
      }
    });
    std::erase_if(all, [](const Family& single) { return single.terms.empty(); });
    return all;
  }

  /// Sensors that come and go are the ones that locate, or else all are.
  void mark_locators() {
    const auto comes_and_goes = [](const Family& family) { return family.sight >= 0 || family.has_gaps(); };
    const bool any = std::ranges::any_of(design_.families, comes_and_goes);
    for (Family& family : design_.families) {
      for (Family::Member& member : family.members) {
        member.sensor.locates = !any || comes_and_goes(family);
      }
    }
  }

  const Tracks<>& tracks_;
  const Corpus& corpus_;
  Executor executor_;
  Design design_;
};

}  // namespace predstate::detail::kalman
