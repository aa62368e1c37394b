#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/spectral/automaton.hpp"
#include "predstate/train/held_out.hpp"

// How a spectral tagger chooses its settings on held-out steps.

namespace predstate::detail {

/// The wrong decisions plus the squared error of the probabilities, summed over the examples. The first is
/// what counts, and the second steadies it where there are few examples.
template <PREDSTATE_DEFERRED>
double tagging_loss(const Matrix& probabilities, const Matrix& targets) {
  double wrong = 0;
  for (Index i = 0; i < targets.cols(); ++i) {
    Index tag = 0;
    probabilities.col(i).maxCoeff(&tag);
    wrong += 1 - targets(tag, i);
  }
  return wrong + (probabilities - targets).squaredNorm();
}

template <class = void>
double held_out_tagging_loss(const Corpus& validation, const Evaluation& evaluate) {
  return validation.sum([&](const Batch& batch) {
    const Examples held =
        select_examples({evaluate(batch, Pass::smoothed), batch.targets, batch.held_out}, true);
    return Matrix(Matrix::Constant(1, 1, tagging_loss(held.inputs, held.targets)));
  })(0);
}

/// A change must lower the loss to this share; less is taken for noise.
inline constexpr double worthwhile = 0.998;

struct Choice {
  SpectralSettings settings{};
  double loss = std::numeric_limits<double>::infinity();
};

template <class = void>
std::vector<double> given_or(const std::optional<double>& given, std::vector<double> open) {
  return given ? std::vector{*given} : std::move(open);
}

/// The penalty with which a sample's features best tell the tag of a single step.
template <PREDSTATE_DEFERRED>
Choice choose_penalty(const Problem& sample, const std::function<predstate::Matrix(Input)>& features,
                      const CfstOptions& options) {
  constexpr Index block = 1024;
  const Examples& training = sample.training;
  const Matrix sums = Executor().sum(divide_up(training.size(), block), [&](Index i) {
    const Index count = std::min(block, training.size() - i * block);
    return regression_statistics(features(training.inputs.middleCols(i * block, count)),
                                 training.targets.middleCols(i * block, count), Vector::Ones(count));
  });
  const Matrix mapped = features(sample.validation.inputs);
  Choice best;
  for (const double penalty : given_or(options.penalty, {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-6})) {
    // Least squares is too cautious about tags, which the squares make up for.
    Matrix estimates = applied(tag_regression(sums, penalty), mapped).cwiseMax(0).cwiseAbs2();
    for (Index i = 0; i < estimates.cols(); ++i) {
      scores_to_probabilities(&estimates(0, i), estimates.rows());
    }
    if (const double loss = tagging_loss(estimates, sample.validation.targets); loss < best.loss) {
      best = {{.penalty = penalty}, loss};
    }
  }
  return best;
}
PREDSTATE_PRECOMPILED(choose_penalty);

/// Changes one setting at a time while that helps.
template <class = void>
class SettingsSearch {
 public:
  using Loss = std::function<double(const SpectralSettings&)>;

  /// `penalty` is where that setting starts.
  SettingsSearch(const CfstOptions& options, const Projection& projection, double penalty)
      : coupled_states_(projection.coupled_states) {
    const bool converging = options.form == SpectralForm::converging;
    for (const Index states : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48}) {
      if (options.states == 0 && states < projection.states()) {
        states_.push_back(states);
      }
    }
    states_.push_back(projection.states());
    const auto add = [&](double SpectralSettings::* setting, const std::optional<double>& given,
                         std::vector<double> open, double otherwise) {
      axes_.emplace_back(setting, given_or(given, converging ? std::move(open) : std::vector{otherwise}));
    };
    add(&SpectralSettings::memory, options.memory, {0, 0.5, 0.8, 0.9, 1}, 1);
    add(&SpectralSettings::coupling, options.coupling, {0, 0.3, 1}, 1);
    add(&SpectralSettings::damping, options.damping, {0.15, 0.05, 0.015, 0.005, 0.001, 0}, 0);
    if (options.form == SpectralForm::poster) {
      axes_.emplace_back(&SpectralSettings::penalty, given_or(options.penalty, {1e-2, 1e-4, 1e-6, 1e-10}));
    } else {
      add(&SpectralSettings::penalty, options.penalty, {10 * penalty, penalty, penalty / 10}, penalty);
    }

    // Tags that carry the structure want many cautious states, and hidden states behind them few exact ones.
    for (SpectralSettings start : {SpectralSettings{options.form, 32, penalty, 0.05, 0, 0.8},
                                   SpectralSettings{options.form, 6, penalty, 0.005, 1, 1}}) {
      start.states = closest(states_, start.states);
      for (const auto& [setting, values] : axes_) {
        start.*setting = closest(values, start.*setting);
      }
      if (is_covered(start)) {
        starts_.push_back(start);
      }
    }
  }

  [[nodiscard]] const SpectralSettings& first_guess() const { return starts_.front(); }

  [[nodiscard]] bool is_open() const {
    return states_.size() > 1 ||
           std::any_of(axes_.begin(), axes_.end(), [](const auto& axis) { return axis.second.size() > 1; });
  }

  [[nodiscard]] Choice run(const Loss& loss, const Monitor& monitor) const {
    constexpr int sweeps = 3;
    constexpr double usual_trials = 50;
    std::vector<SpectralSettings> tried;
    Choice best{first_guess()};
    const auto attempt = [&](const SpectralSettings& settings) {
      if (is_covered(settings) && std::find(tried.begin(), tried.end(), settings) == tried.end() &&
          monitor.report(std::min(1.0, static_cast<double>(tried.size()) / usual_trials))) {
        tried.push_back(settings);
        const double value = loss(settings);
        if (value < worthwhile * best.loss) {
          best = {settings, value};
        }
      }
    };
    const auto vary = [&](auto setting, const auto& values) {
      for (const auto value : values) {
        SpectralSettings settings = best.settings;
        settings.*setting = value;
        attempt(settings);
      }
    };
    std::for_each(starts_.begin(), starts_.end(), attempt);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      vary(&SpectralSettings::states, states_);
      for (const auto& [setting, values] : axes_) {
        vary(setting, values);
      }
    }
    return best;
  }

 private:
  template <class Value>
  static Value closest(const std::vector<Value>& values, Value wanted) {
    return *std::min_element(values.begin(), values.end(),
                             [&](Value a, Value b) { return std::abs(a - wanted) < std::abs(b - wanted); });
  }

  [[nodiscard]] bool is_covered(const SpectralSettings& settings) const {
    return settings.coupling == 0 || settings.states <= coupled_states_;
  }

  Index coupled_states_;
  std::vector<Index> states_;
  std::vector<std::pair<double SpectralSettings::*, std::vector<double>>> axes_;
  std::vector<SpectralSettings> starts_;
};

}  // namespace predstate::detail
