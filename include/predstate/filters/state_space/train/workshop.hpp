#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/train/safeguards.hpp"

namespace predstate::detail {

/// What a filter does with the labels and the clock. It is settled before the filter's size is.
struct Framing {
  /// For each label: whether it is the sum of its changes, and whether it drives the other labels.
  std::vector<bool> integrated;
  std::vector<bool> fed;
  /// Whether the hidden states move in proportion to the time since the last step.
  bool is_paced = false;
  /// If positive, filters are judged by how their errors change over this many steps.
  Index span = 0;

  [[nodiscard]] bool integrates() const { return std::ranges::count(integrated, true) > 0; }
};

/// Makes and trains filters of one framing on one sample of the logs.
template <class = void>
class Workshop {
 public:
  Workshop(const Corpus& corpus, std::shared_ptr<const Runs> runs, Framing framing)
      : runs_(std::move(runs)),
        framing_(std::move(framing)),
        shape_(plain_shape(corpus, framing_.integrated, std::ranges::count(framing_.fed, true) > 0)),
        start_(*runs_, shape_),
        changes_(label_changes(*runs_)),
        executor_(corpus.executor().local()),
        random_(corpus.random(Purpose::state_space)) {
    for (const RunGroup& group : *runs_) {
      for (Index t = 0; framing_.is_paced && t < group.inputs.cols(); ++t) {
        hidden_rule_.least_pace = 0;
        hidden_rule_.most_pace =
            std::max(hidden_rule_.most_pace, 1 + shape_.pace_gain * group.inputs(shape_.interval, t));
      }
      labels_ += group.labels.size() - group.labels.array().isNaN().count();
    }
  }

  [[nodiscard]] const Runs& runs() const { return *runs_; }
  [[nodiscard]] const std::shared_ptr<const Runs>& shared_runs() const { return runs_; }
  [[nodiscard]] const Framing& framing() const { return framing_; }
  [[nodiscard]] const StateSpaceFilter& shape() const { return shape_; }
  [[nodiscard]] const PredictiveStart<>& start() const { return start_; }
  /// Each label's root mean square change in a step.
  [[nodiscard]] const std::vector<double>& changes() const { return changes_; }
  /// The training labels of all rows.
  [[nodiscard]] Index label_count() const { return labels_; }

  [[nodiscard]] Trainee linear(Index order) const {
    constexpr Index rounds = 10;
    const bool is_predictive = order <= start_.shares().size() && start_.shares().size() > 0;
    const StateSpaceFilter first =
        with_hidden_states(shape_, order, hidden_rule_, is_predictive ? &start_ : nullptr, random_);
    return trained(first, is_predictive ? rounds : 3 * rounds, nullptr);
  }

  /// Trains a filter that has just been made or enlarged.
  [[nodiscard]] Trainee trained(const StateSpaceFilter& filter, Index rounds, const Trainee* base) const {
    Trainee trainee = prepared(filter, *runs_, changes_, framing_.fed);
    if (framing_.integrates()) {
      constexpr Index short_span = 16;
      Marquardt<>(trainee, *runs_, short_span, executor_).run(rounds);
    }
    train(trainee, rounds);
    if (base != nullptr && !filter.units.empty()) {
      trainee.root = base->root ? base->root : std::make_shared<const Trainee>(*base);
    }
    return trainee;
  }

  void train(Trainee& trainee, Index rounds) const {
    if (framing_.integrates() && shape_.reading_count() == shape_.input_size()) {
      match_first_labels(trainee.filter);
    }
    Marquardt<>(trainee, *runs_, framing_.span, executor_).run(rounds);
  }

  /// Akaike's allowance for a filter's parameters, in the logarithm of the squared error. A filter's own
  /// errors look more independent as it overfits, so those of its linear start count too.
  [[nodiscard]] double allowance(const Trainee& trainee) const {
    const auto free = static_cast<double>((trainee.scales.array() > 0).count());
    return 2 * free * std::sqrt(trainee.correlation * trainee.linear().correlation) /
           std::max(static_cast<double>(labels_), 1.0);
  }

  /// The logarithm of the squared error to expect. Held-out steps are few, so the training error counts too,
  /// unless it is so much smaller that the steps were learned by heart.
  [[nodiscard]] double score(const Trainee& trainee) const {
    const double held = typical(trainee.held);
    return (std::log(held) + std::log(std::max(typical(trainee.fitted), held / 2)) + allowance(trainee)) / 2;
  }

  /// Whether the logs have enough independent steps to show even a quadratic function of the readings. With
  /// fewer, units fit the training logs whatever the system, and go astray on the next.
  [[nodiscard]] bool can_show_units(const Trainee& trainee) const {
    const auto width = static_cast<double>(shape_.reading_count() + 1);
    return static_cast<double>(labels_) > width * width * trainee.linear().correlation;
  }

 private:
  static std::vector<double> label_changes(const Runs& runs) {
    const Index labels = runs.front().labels.rows();
    std::vector<double> sums(labels);
    std::vector<double> counts(labels);
    std::vector<std::pair<double, Index>> last(labels);
    for (const RunGroup& group : runs) {
      for_each_step(group.packing, [&](Index /*lane*/, Index t, Index column) {
        for (Index label = 0; label < labels; ++label) {
          auto& [value, step] = last[label];
          value = t == 0 ? missing : value;
          if (const double now = group.labels(label, column); !std::isnan(now)) {
            const double change = (now - value) / static_cast<double>(t - step);
            sums[label] += std::isnan(change) ? 0 : change * change;
            counts[label] += std::isnan(change) ? 0 : 1;
            last[label] = {now, t};
          }
        }
      });
    }
    for (Index label = 0; label < labels; ++label) {
      sums[label] = counts[label] > 0 ? std::sqrt(sums[label] / counts[label] + least_mean_square) : 1;
    }
    return sums;
  }

  /// Without a given start, an integrated label starts where the runs did on average.
  void match_first_labels(StateSpaceFilter& filter) const {
    Matrix sums = Matrix::Zero(filter.label_count(), 2);
    for (const RunGroup& group : *runs_) {
      const Matrix states = states_of(filter, group);
      std::vector<Index> matched_lane(sums.rows(), -1);
      for_each_step(group.packing, [&](Index lane, Index /*t*/, Index column) {
        for (Index label = 0; label < sums.rows(); ++label) {
          if (matched_lane[label] < lane && filter.integrates(label) &&
              !std::isnan(group.labels(label, column))) {
            sums(label, 0) += group.labels(label, column) - states(filter.hidden + label, column);
            sums(label, 1) += 1;
            matched_lane[label] = lane;
          }
        }
      });
    }
    for (Index label = 0; label < sums.rows(); ++label) {
      filter.first.bias()(filter.hidden + label) += sums(label, 0) / std::max(sums(label, 1), 1.0);
    }
  }

  std::shared_ptr<const Runs> runs_;
  Framing framing_;
  StateSpaceFilter shape_;
  PredictiveStart<> start_;
  std::vector<double> changes_;
  Executor executor_;
  Random random_;
  StateRule hidden_rule_{.kept = 1};
  Index labels_ = 0;
};

}  // namespace predstate::detail
