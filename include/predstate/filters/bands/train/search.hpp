#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/bands/train/deal_folds.hpp"
#include "predstate/filters/bands/train/features.hpp"
#include "predstate/filters/bands/train/heads.hpp"

namespace predstate::detail {

inline bool has_few_features(const BandOptions& options, Index channels) {
  // More take long to fit, and the examples are too few for them.
  constexpr Index most = 600;
  return channels * options.bands() <= most && BandReadout(options, channels, true).output_size() <= most;
}

/// Chooses a plan by changing one setting at a time, for as long as the error on held-out recordings falls.
/// Blocks within the recordings would reward the features that tell the recordings apart.
template <class = void>
class BandSearch {
 public:
  BandSearch(const Corpus& corpus, const BandTask& task)
      : recordings_(corpus, band_channels(corpus), task.effort),
        fitter_(corpus),
        steps_(choose_steps(recordings_, corpus.layout(0).classes, task.tag_weights,
                            std::lround(task.effort * examples))),
        folds_(deal_folds(recordings_, steps_)) {
    for (const Index column : steps_.columns) {
      fold_of_.push_back(folds_.of(recordings_.place_of(column)));
    }
  }

  ChosenBands run(const BandPlan& guess, const Monitor& monitor) && {
    // With fewer examples a choice would be worse than the guess.
    constexpr Index fewest_examples = 60;
    if (std::ssize(steps_.columns) < fewest_examples) {
      return {guess};
    }
    best_ = trial_of(guess);
    losses_.push_back(loss_of(best_.errors));
    const std::vector<std::vector<Change>> stages = changes();
    for (Index i = 0; i < std::ssize(stages) &&
                      monitor.report(static_cast<double>(i) / static_cast<double>(stages.size()));
         ++i) {
      // The changes of a stage are opposites.
      static_cast<void>(std::ranges::any_of(stages[i], [&](const Change& change) { return follow(change); }));
    }
    if (!monitor.stopped()) {
      add_trees();
    }
    return {best_.plan, std::move(losses_), std::move(folds_)};
  }

 private:
  using Change = std::function<void(BandPlan&)>;

  struct Trial {
    BandPlan plan{};
    Matrix features{};
    /// Of each example, by the heads that did not see its fold.
    Matrix errors{};
  };

  static constexpr double examples = 4000;

  [[nodiscard]] bool is_sensible(const BandPlan& plan) const {
    constexpr double least_penalty = 1e-5;
    return plan.bands.is_valid() && plan.penalty >= least_penalty && plan.penalty <= 1 &&
           (plan.bands.stride == 1 ||
            plan.bands.stride * band_windows[band_main_window] <= recordings_.usual_length()) &&
           has_few_features(plan.bands, recordings_.inputs().rows());
  }

  /// Each stage tries its changes in turn, until one helps.
  static std::vector<std::vector<Change>> changes() {
    constexpr double penalty_step = 5;
    const std::vector<Change> stride{[](BandPlan& p) { p.bands.stride /= 2; },
                                     [](BandPlan& p) { p.bands.stride *= 2; }};
    return {{[](BandPlan& p) { p.recording_biases = false; }},
            {[](BandPlan& p) { p.bands.levels = true; }},
            stride,
            {[](BandPlan& p) { p.bands.by_channel = false; }},
            {[](BandPlan& p) { p.bands.octaves += 2; }, [](BandPlan& p) { p.bands.octaves -= 2; }},
            {[](BandPlan& p) { p.bands.bands_per_octave *= 2; }},
            {[](BandPlan& p) { p.penalty /= penalty_step; }, [](BandPlan& p) { p.penalty *= penalty_step; }},
            stride};
  }

  /// Takes these errors for the best, if they save the share `least_gain` of the squared error. Errors come
  /// in runs, and a few of them may decide between two plans. So a gain must also exceed its standard error,
  /// which long stretches of the examples show, and a modest gain twice that, unless the change is a cautious
  /// one.
  bool improves(const Matrix& errors, double least_gain, bool is_cautious = false) {
    constexpr double modest_gain = 0.25;
    constexpr Index stretches = 16;
    const Index count = std::ssize(steps_.columns);
    std::array<double, stretches> gains{};
    for (Index i = 0; i < count; ++i) {
      for (Index row = 0; row < errors.rows(); ++row) {
        const double gain = std::pow(best_.errors(row, i), 2) - std::pow(errors(row, i), 2);
        gains[i * stretches / count] += std::isnan(gain) ? 0 : steps_.weights(i) * gain;
      }
    }
    const double sum = std::accumulate(gains.begin(), gains.end(), 0.0);
    const double squares = std::inner_product(gains.begin(), gains.end(), gains.begin(), 0.0);
    const double standard_error = std::sqrt(std::max(squares - sum * sum / stretches, 0.0));
    const double loss = loss_of(errors);
    const double gain = 1 - loss / losses_.back();
    const bool is_better =
        gain > least_gain && sum > (is_cautious || gain > modest_gain ? 1 : 2) * standard_error;
    if (is_better) {
      best_.errors = errors;
      losses_.push_back(loss);
    }
    return is_better;
  }

  /// Repeats a change while it helps. Returns whether it did.
  bool follow(const Change& change) {
    constexpr double least_gain = 0.01;
    for (bool has_helped = false;; has_helped = true) {
      BandPlan plan = best_.plan;
      change(plan);
      if (!is_sensible(plan) || std::ranges::contains(tried_, plan)) {
        return has_helped;
      }
      Trial trial = trial_of(plan);
      if (!improves(trial.errors, least_gain, plan.penalty > best_.plan.penalty)) {
        return has_helped;
      }
      best_ = std::move(trial);
    }
  }

  /// Gives the trees their least-squares share, if they pay for their time at inference.
  void add_trees() {
    constexpr double worth_their_time = 0.02;
    BandPlan plan = best_.plan;
    plan.tree_share = 1;
    const Matrix change = trial_of(plan).errors - best_.errors;
    plan.tree_share = std::clamp(-product_of(best_.errors, change) / (loss_of(change) + 1e-30), 0.0, 1.0);
    if (improves(best_.errors + plan.tree_share * change, worth_their_time)) {
      best_.plan = plan;
    }
  }

  Trial trial_of(const BandPlan& plan) {
    tried_.push_back(plan);
    Trial trial{plan, plan.bands == best_.plan.bands && best_.features.size() > 0
                          ? best_.features
                          : band_features_at(recordings_, fit_band_filter(recordings_, plan.bands),
                                             steps_.columns, true, fitter_.executor())};
    trial.errors = Matrix(steps_.targets.rows(), steps_.targets.cols());
    fitter_.executor().for_each(Folds::count, [&](Index fold) {
      const auto heads =
          fitter_.fit(trial.features, steps_, plan, [&](Index i) { return fold_of_[i] != fold; });
      const Matrix estimates = applied(heads, trial.features);
      for (Index i = 0; i < estimates.cols(); ++i) {
        for (Index row = 0; fold_of_[i] == fold && row < estimates.rows(); ++row) {
          trial.errors(row, i) = estimates(row, i) - steps_.targets(row, i);
        }
      }
    });
    return trial;
  }

  /// The sum over the rows of the weighted mean product, where that is known.
  [[nodiscard]] double product_of(const Matrix& a, const Matrix& b) const {
    double total = 0;
    for (Index row = 0; row < a.rows(); ++row) {
      double sum = 0;
      double weight = 0;
      for (Index i = 0; i < a.cols(); ++i) {
        if (!std::isnan(a(row, i))) {
          sum += steps_.weights(i) * a(row, i) * b(row, i);
          weight += steps_.weights(i);
        }
      }
      total += weight > 0 ? sum / weight : 0;
    }
    return total;
  }
  [[nodiscard]] double loss_of(const Matrix& errors) const { return product_of(errors, errors); }

  JoinedRecordings<> recordings_;
  BandHeadFitter<> fitter_;
  ExampleSteps steps_;
  Folds folds_;
  std::vector<Index> fold_of_;
  Trial best_;
  std::vector<BandPlan> tried_;
  std::vector<double> losses_;
};

}  // namespace predstate::detail
