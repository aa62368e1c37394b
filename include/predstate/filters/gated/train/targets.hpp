#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "predstate/filters/gated/train/interface.hpp"
#include "predstate/filters/gated/train/network.hpp"

namespace predstate::detail {

/// The least target probability of each tag; nothing for values.
template <class = void>
Vector tag_floors(const Corpus& corpus, double wanted) {
  // All floors together leave the right tag nearly sure, and none rivals a rare tag's own frequency.
  constexpr double most_in_all = 0.05;
  constexpr double most_of_frequency = 0.25;
  if (corpus.layout(0).classes == 0) {
    return {};
  }
  const Vector& counts = corpus.label_counts();
  const double most = std::min(wanted, most_in_all / static_cast<double>(counts.size()));
  const double total = std::max(counts.sum(), 1.0);
  Vector floors = counts;
  for (Index tag = 0; tag < floors.size(); ++tag) {
    floors(tag) = std::min(most_of_frequency * counts(tag) / total, most);
  }
  return floors;
}

/// Says what each head of a gated network should output. A label that is missing or held out is NaN in its
/// own rows only.
template <class Values = Matrix>
class GatedTeacher {
 public:
  GatedTeacher(const Corpus& corpus, const GatedOptions& options, Index leads, const Baseline* baseline)
      : options_(options),
        baseline_(baseline),
        leads_(leads),
        floors_(tag_floors(corpus, options.tag_floor)) {
    std::iota(leads_.begin(), leads_.end(), 0);
  }

  [[nodiscard]] HeadTargets targets(const Batch& batch) const {
    const Values labels = training_labels(batch);
    const Matrix coming = label_window(batch, labels, Direction::forward, leads_).targets;
    return {{to_learn(batch, labels, Pass::smoothed), to_learn(batch, coming, Pass::causal),
             predicted(batch, labels, Direction::forward), predicted(batch, labels, Direction::backward)},
            weights()};
  }

  /// The labels, or under a baseline its errors relative to their usual size.
  [[nodiscard]] Matrix to_learn(const Batch& batch, const Values& labels, Pass pass) const {
    if (baseline_ == nullptr) {
      return labels;
    }
    return (labels - baseline_->evaluate(batch, pass)).array().colwise() / baseline_->scale(pass).array();
  }

  /// Takes each head's mean loss on an update.
  void observe(Index update, const PerHead<double>& losses) {
    // An average over about twenty updates.
    const double share = update == 0 ? 1 : 0.05;
    for (Index head = 0; head < head_count; ++head) {
      recent_losses_[head] += share * (losses[head] - recent_losses_[head]);
    }
  }

 private:
  [[nodiscard]] Matrix training_labels(const Batch& batch) const {
    Values labels = batch.targets;
    for (Index column = 0; column < labels.cols(); ++column) {
      if (batch.held_out[column] != 0) {
        labels.col(column).setConstant(missing);
      }
    }
    if (floors_.size() > 0) {
      labels = ((1 - floors_.sum()) * labels).colwise() + floors_;
    }
    return labels;
  }

  /// For a predictive read-out: labels further on in its direction, and perhaps observations.
  [[nodiscard]] Matrix predicted(const Batch& batch, const Values& labels, Direction direction) const {
    // In deviations. One wild reading must not dominate a squared error.
    constexpr double largest_observation = 4;
    Matrix later_labels = label_window(batch, labels, direction, options_.predicted_leads).targets;
    if (options_.observation_weight <= 0) {
      return later_labels;
    }
    const Values& inputs = batch.inputs;
    const Matrix observations =
        options_.observation_weight * inputs.cwiseMin(largest_observation).cwiseMax(-largest_observation);
    const std::vector<Index> leads(predicted_observations.begin(), predicted_observations.end());
    return stacked(later_labels, label_window(batch, observations, direction, leads).targets);
  }

  /// A head whose task is harder than smoothing must not take over the gradient.
  [[nodiscard]] PerHead<float> weights() const {
    const double predictive =
        options_.predictive_weight / static_cast<double>(options_.predicted_leads.size());
    const PerHead<double> wanted{1, options_.causal_weight / std::sqrt(static_cast<double>(leads_.size())),
                                 predictive, predictive};
    PerHead<float> balanced;
    for (Index head = 0; head < head_count; ++head) {
      const double ease = recent_losses_[head] > 0 ? recent_losses_[combiner_head] / recent_losses_[head] : 1;
      balanced[head] = static_cast<float>(wanted[head] * std::sqrt(std::min(ease, 1.0)));
    }
    return balanced;
  }

  const GatedOptions& options_;
  const Baseline* baseline_;
  std::vector<Index> leads_;
  Vector floors_;
  PerHead<double> recent_losses_{};
};

/// Fits the predictive read-outs to the states of trained filters, which stay as they are. A model keeps no
/// read-outs, and random ones would pull its filters away from what they have learned. `training` is this
/// rank's share of the corpus.
template <class Teacher>
void fit_readouts(GatedNetwork& network, const Corpus& training, const Teacher& teacher, Index crop_length,
                  Random random) {
  // Many labelled steps for each weight of an output; the cap bounds memory where labels are sparse.
  constexpr Index labelled_steps = 4096;
  constexpr Index most_steps = 8 * labelled_steps;
  // The problem is convex, so a short and fast schedule comes near its optimum.
  const NetworkOptions options{.schedule = {.updates = 100, .rate = 0.15, .weight_decay = 0.003}};

  PerHead<Problem> problems;
  if (training.steps() > 0) {
    const Index steps =
        std::min({labelled_steps * training.steps_per_label(), most_steps, 2 * training.steps()});
    const Index usual_length = std::min(crop_length, training.steps() / std::ssize(training.segments()));
    const Batch batch =
        training.batch(training.draw_crops(divide_up(steps, usual_length), crop_length, random));
    const auto targets = teacher.targets(batch);
    Floats tape(network.filters.tape_rows(), batch.inputs.cols());
    Scratch scratch;
    network.front.apply(batch.inputs, network.filters.observations(tape), scratch);
    network.filters.pass_both_ways({batch.packing, scratch, Executor()}, tape);
    for (const Head head : {ahead_head, behind_head}) {
      const auto& wanted = targets.values[head];
      Examples& examples = problems[head].training;
      examples = {Matrix(network.heads[head].input_size(), tape.cols()), wanted,
                  (!wanted.array().isNaN()).colwise().any().transpose().template cast<double>()};
      copy_columns(network.inputs_of(head, tape), examples.inputs, scratch);
    }
  }
  for (const Head head : {ahead_head, behind_head}) {
    network.heads[head] = train_perceptron(network.heads[head], problems[head], options, random.fork(head),
                                           training.executor());
  }
}

}  // namespace predstate::detail
