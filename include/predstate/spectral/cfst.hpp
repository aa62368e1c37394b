#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/features/rbf_centres.hpp"
#include "predstate/spectral/training.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

namespace detail {

/// A feature map that leaves settings open, and offers a fitted map for each value worth trying:
/// the smallest first, and within a size the smoothest.
template <class T>
concept TunableFeatureMap = FeatureMap<T> && requires(const T& map, const Problem& problem) {
  { map.candidates(problem) } -> std::same_as<std::vector<Fitted<T>>>;
};

/// One that knows its number of features before it is fitted; 0 if that is open.
template <class T>
concept CountedFeatureMap = FeatureMap<T> && requires(const T& map) {
  { map.count() } -> std::convertible_to<Index>;
};

}  // namespace detail

/// Trains a continuous finite-state tagger (Recasens and Quattoni) by the method of moments: three
/// passes over the data and one singular value decomposition. The model computes in `Scalar`.
template <FeatureMap Map = RbfCentres<>, class Scalar = float>
class Cfst {
 public:
  using Features = Fitted<Map>;
  using Result = detail::SpectralTagger<Features, Scalar>;
  /// What `fit` returns and `load` takes.
  using Model = SpectralModel<Features, Scalar>;

  explicit Cfst(Map features = Map(), CfstOptions options = {})
      : features_(std::move(features)), options_(options) {
    const auto is_share = [](double value) { return value >= 0 && value <= 1; };
    require(options.states >= 0, "the number of states is ", options.states, "; it must not be negative");
    require(options.penalty.value_or(1) > 0 && std::isfinite(options.penalty.value_or(1)),
            "the penalty must be positive");
    require(is_share(options.damping.value_or(0)) && is_share(options.coupling.value_or(0)) &&
                is_share(options.memory.value_or(0)),
            "damping, coupling and memory must be from 0 to 1");
    require(options.form == SpectralForm::converging || options.coupling.value_or(1) == 1,
            "only the converging form can have less than full coupling");
  }

  [[nodiscard]] Model fit(const Source<Tags>& logs, const TrainingOptions& options = {}) const;

  [[nodiscard]] Result train(const Corpus& corpus, Index forecast = 0, const Monitor& monitor = {}) const;

 private:
  /// Features are fitted on at most about this many steps.
  static constexpr Index sample_steps = 16'384;

  void check_size(Index tags) const {
    if constexpr (detail::CountedFeatureMap<Map>) {
      detail::check_moment_size(options_, std::max<Index>(features_.count(), 1), tags);
    }
  }

  /// Those whose moments fit in memory; the smallest must.
  [[nodiscard]] std::vector<Features> candidates(const Problem& sample) const {
    std::vector<Features> maps;
    if constexpr (detail::TunableFeatureMap<Map>) {
      if (sample.validation.size() > 0) {
        maps = features_.candidates(sample);
      }
    }
    if (maps.empty()) {
      maps.push_back(features_.fit(sample));
    }
    require(maps.front().output_size() > 0, "the feature map has no features");
    detail::check_moment_size(options_, maps.front().output_size(), sample.target_size());
    std::erase_if(maps, [&](const Features& map) {
      return detail::MomentPlan(options_, map.output_size(), sample.target_size()).bytes >
             static_cast<double>(options_.max_bytes);
    });
    return maps;
  }

  Map features_;
  CfstOptions options_;
};

template <FeatureMap Map, class Scalar>
auto Cfst<Map, Scalar>::fit(const Source<Tags>& logs, const TrainingOptions& options) const -> Model {
  check_size(std::max<Index>(std::ssize(logs.tag_names()), 1));
  const Corpus corpus = detail::prepare(logs, options);
  const Monitor monitor = Monitor(options.on_progress, corpus.executor()).part("cfst", 0, 1);
  return Model(detail::finish_model(corpus, train(corpus, options.forecast, monitor.part(0, 0.95)),
                                    {{.name = "cfst"}}, options, monitor));
}

template <FeatureMap Map, class Scalar>
auto Cfst<Map, Scalar>::train(const Corpus& corpus, Index forecast, const Monitor& monitor) const -> Result {
  require(corpus.encoding().labels.has_tags(),
          "the spectral tagger (cfst) learns tags, but the labels are values");
  check_size(corpus.target_size());
  const Problem sample = detail::gather_problem(
      corpus, [](const Batch& batch) { return detail::Rows{batch.inputs, batch.targets, batch.held_out}; },
      corpus.layout(0), sample_steps);
  sample.validate();
  return detail::SpectralTraining<Features, Scalar>(corpus, sample, candidates(sample), options_)
      .run(forecast, monitor);
}

#ifdef PREDSTATE_COMPILED
extern template class Cfst<>;
extern template SignedLog detail::SpectralTagger<CentreFeatures<>>::log_score(Input,
                                                                              std::span<const Index>) const;
#endif

}  // namespace predstate
