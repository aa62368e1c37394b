#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/designer.hpp"
#include "predstate/filters/kalman/train/interface.hpp"
#include "predstate/filters/kalman/train/tuning.hpp"

namespace predstate::detail::kalman {

template <class = void>
std::string describe(const Design& design, const KalmanFilter& filter, const Encoding& encoding) {
  const auto sensors = [&](Index sight) {
    Index count = 0;
    for (const Family& family : design.families) {
      count += family.sight == sight ? std::ssize(family.members) : 0;
    }
    return count;
  };
  const Shape& shape = filter.shape;
  std::string line = "a state of the labels";
  const auto add = [&](const char* joint, Index count, const char* one, const char* several) {
    line += count > 0 ? concatenate(joint, count, ' ', count == 1 ? one : several) : "";
  };
  line += design.placed > shape.labels ? ", their course" : "";
  add(", ", design.frame.shape.size - design.placed, "rate", "rates");
  add(", ", shape.size - design.frame.shape.size, "bias", "biases");
  add("; ", shape.sensors - sensors(-1) - sensors(Sight::direction), "distance to a landmark",
      "distances to landmarks");
  add("; ", sensors(Sight::direction), "direction to a landmark", "directions to landmarks");
  add("; ", sensors(-1), "general sensor", "general sensors");
  const std::vector<std::string>& names = encoding.schema.input_names;
  for (const Index& drive : design.drives) {
    const Channel& channel = encoding.inputs.channels[drive];
    if (channel.reading != Channel::sine || !lists(design.drives, drive - 1)) {
      line += &drive == design.drives.data() ? "; driven by " : ", ";
      line += names.empty() ? concatenate("row ", channel.row) : names[channel.row];
    }
  }
  return line;
}

/// The best of a design for the labels alone, and designs with hidden coordinates where its motion lacks
/// them.
template <class = void>
Trial best_state(const Tracks<>& tracks, const Design& plain, const Corpus& corpus, const Tuning<>& tuning,
                 const Monitor& monitor) {
  Trial best = tuning.first_trial(plain);
  const auto consider = [&](const Tracks<>& wider, const std::vector<Family>* landmarks) {
    Trial trial = tuning.first_trial(*Designer<>(wider, corpus).design(landmarks, false));
    if (trial.error.is_clearly_below(best.error)) {
      best = std::move(trial);
    }
  };
  const Indices& drifting = plain.motion.drifting;
  if (drifting.empty() || tracks.size() + std::ssize(drifting) > most_coordinates || !monitor.report(0)) {
    return best;
  }
  consider(tracks.with_rates(drifting), &plain.families);
  if (lists(drifting, 0) && lists(drifting, 1) && !plain.drives.empty() &&
      std::ranges::none_of(plain.frame.coordinates, &Coordinate::is_angle) && monitor.report(0.5)) {
    consider(tracks.with_course(), nullptr);
  }
  return best;
}

template <class>
std::optional<TrainedKalman> train_kalman(const Corpus& corpus, const KalmanOptions& options,
                                          Direction direction, const Monitor& monitor, double loss_to_beat) {
  require(can_train(corpus), "a Kalman filter estimates at most ", most_coordinates,
          " values from at most 512 inputs, and no tags");
  // The regressions for its models would fit fewer steps exactly.
  constexpr Index fewest_steps = 100;
  require(corpus.labelled_steps() >= fewest_steps, "a Kalman filter needs at least ", fewest_steps,
          " labelled steps; there are ", corpus.labelled_steps());
  require(corpus.encoding().inputs.channel_count() > 0,
          "a Kalman filter needs numeric inputs, and cannot use categories");
  require(direction == Direction::forward || !options.motion,
          "a motion function of your own cannot run backward");
  // Fewer steps are taken where each has many numbers.
  const auto steps = [&](double most, double numbers, Index width) {
    return static_cast<Index>(options.effort * std::min(most, numbers / static_cast<double>(width)));
  };
  const Encoding& encoding = corpus.encoding();
  const Logs logs = load_logs(corpus, steps(48e3, 4e6, corpus.input_size()), direction);
  KalmanFilter frame = frame_of(encoding, logs, direction);
  frame.shape.hypotheses = options.hypotheses;
  if (options.motion || options.sensor) {
    frame.shape.supplied = std::make_shared<OwnFunctions<>>(options, encoding, frame);
  }
  const Tracks<> tracks(logs, frame, label_scales(encoding, frame));
  const std::optional<Design> plain = Designer<>(tracks, corpus).design(nullptr, std::isfinite(loss_to_beat));
  if (!plain) {
    return std::nullopt;
  }
  const Tuning<> tuning(logs, steps(18e3, 1e5, tracks.size()), corpus.executor().local());
  const Trial best = best_state(tracks, *plain, corpus, tuning, monitor.part(0.2, 0.3));
  if (best.error.loss > loss_to_beat) {
    return std::nullopt;
  }
  TrainedKalman trained{{{}, {best.error.loss}}};
  trained.filter = Assembly<>(best.design, tuning.tuned(best, monitor.part(0.3, 1), trained.losses)).filter();
  trained.structure = describe(best.design, trained.filter, encoding);
  return trained;
}

}  // namespace predstate::detail::kalman
