#pragma once

#include <optional>
#include <utility>

#include "predstate/filters/carried/train/interface.hpp"
#include "predstate/psim/psim_options.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

/// Learns to follow a label that is a direction or a quaternion. It finds the inputs that turn the label, and
/// those whose averages, carried along by that turn, keep their direction. By itself it gives a smoother; in
/// `Smach` it gives a filter for either direction of time. Both throw if no inputs turn the label.
class CarriedAverages {
 public:
  using Result = detail::CarriedFilter;
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, detail::CarriedSmoother>;

  CarriedAverages() = default;
  explicit CarriedAverages(CarriedOptions options) : options_(options) {
    require(options.label >= 0 && options.steps >= CarriedOptions::fewest_steps && options.rounds >= 0,
            "carried averages need at least ", CarriedOptions::fewest_steps,
            " steps, and the label and the rounds must not be negative");
  }

  /// Any other labels are estimated by their means.
  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    const Corpus corpus = detail::prepare(logs, options);
    const Monitor monitor = Monitor(options.on_progress, corpus.executor()).part("carried", 0, 1);
    auto [smoother, structure] =
        trained(corpus, Direction::forward, options.forecast + 1, monitor.part(0, 0.95));
    return Model<Policy>(detail::finish_model(corpus, std::move(smoother),
                                              {{.name = "carried", .structure = std::move(structure)}},
                                              options, monitor));
  }

  template <class = void>
  [[nodiscard]] TrainedFilter<Result> train(const Corpus& corpus, Direction direction,
                                            const Monitor& monitor = {}) const {
    return {trained(corpus, direction, 1, monitor).smoother.forward, {}};
  }

 private:
  template <class = void>
  [[nodiscard]] detail::TrainedCarried trained(const Corpus& corpus, Direction direction, Index leads,
                                               const Monitor& monitor) const {
    const Index units = std::ssize(corpus.encoding().labels.units());
    require(options_.label < units, "carried averages are to follow direction or quaternion ", options_.label,
            ", but the labels have ", units);
    std::optional<detail::TrainedCarried> found =
        detail::train_carried(corpus, options_, direction, leads, monitor);
    require(found.has_value(), detail::nothing_carries);
    return std::move(*found);
  }

  CarriedOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/filters/carried/train/training.hpp"
#endif
