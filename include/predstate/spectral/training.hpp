#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "predstate/spectral/build_tagger.hpp"
#include "predstate/spectral/gather.hpp"
#include "predstate/spectral/search.hpp"

namespace predstate::detail {

/// Chooses among fitted feature maps on bounded samples, and trains a tagger with the best.
template <Transform Features, class Scalar, PREDSTATE_DEFERRED>
class SpectralTraining {
 public:
  using Tagger = SpectralTagger<Features, Scalar>;

  /// The maps are ordered by size, and within a size from the smoothest on.
  SpectralTraining(Corpus corpus, const Problem& sample, std::vector<Features> maps,
                   const CfstOptions& options)
      : corpus_(std::move(corpus)),
        sample_(sample),
        maps_(std::move(maps)),
        options_(options),
        single_steps_(maps_.size()) {
    if (options.form == SpectralForm::converging) {
      cells_.emplace(sample, tags_are_dense(corpus_));
    }
  }

  [[nodiscard]] Tagger run(Index forecast, const Monitor& monitor) && {
    const Index first = cells_ ? best_for_single_steps(monitor.part(0, 0.5)) : 0;
    const Corpus part = is_followed(first) ? corpus_.sample(cells_ ? 131'072 : 16'384) : corpus_;
    Trial best = best_trial(part, first, monitor.part(cells_ ? 0.5 : 0, 0.9));
    if (part.steps() < corpus_.steps()) {
      best = trial(corpus_, best.map, monitor.part(0.9, 1));
    }
    const SpectralSettings& settings = best.choice.settings;
    return build_tagger<Scalar>(maps_[best.map], best.moments, settings, forecast + 1,
                                settings.states < options_.states);
  }

 private:
  struct Trial {
    Index map;
    SpectralMoments moments;
    Choice choice;
  };

  [[nodiscard]] Index count() const { return std::ssize(maps_); }
  [[nodiscard]] double share(Index map) const {
    return static_cast<double>(map) / static_cast<double>(count());
  }

  /// Whether the next map may be tried after this one. In the converging form it must have the same size.
  [[nodiscard]] bool is_followed(Index map) const {
    return map + 1 < count() && (!cells_ || maps_[map + 1].output_size() == maps_[map].output_size());
  }

  /// The map that best tells a step's tag from that step alone. Larger maps are tried while size helps.
  Index best_for_single_steps(const Monitor& monitor) {
    constexpr Index patience = 8;
    const bool is_open = sample_.validation.size() > 0 && (count() > 1 || !options_.penalty);
    Index best = 0;
    for (Index first = 0, last = 0; is_open && first < count(); first = ++last) {
      if (maps_[first].output_size() > patience * maps_[best].output_size() ||
          !monitor.report(share(first))) {
        break;
      }
      while (is_followed(last)) {
        ++last;
      }
      sample_.executor.for_each(last + 1 - first, [&](Index i) {
        single_steps_[first + i] = choose_penalty(
            sample_, [&](Input inputs) { return applied(maps_[first + i], inputs); }, options_);
      });
      for (Index map = first; map <= last; ++map) {
        best = single_steps_[map].loss < worthwhile * single_steps_[best].loss ? map : best;
      }
    }
    return best;
  }

  /// The poster's past and future are made of the features, so all maps are tried. In the converging form
  /// only coupled operators can use more detail than a single step's tag needs.
  [[nodiscard]] Trial best_trial(const Corpus& part, Index first, const Monitor& monitor) const {
    const auto attempt = [&](Index map) {
      return trial(part, map, monitor.part(share(map), share(map + 1)));
    };
    Trial best = attempt(first);
    for (Index map = first; is_followed(map) && monitor.report(share(map + 1)); ++map) {
      if (cells_ && (best.map != map || best.choice.settings.coupling == 0)) {
        break;
      }
      if (Trial next = attempt(map + 1); next.choice.loss < best.choice.loss) {
        best = std::move(next);
      }
    }
    return best;
  }

  /// Gathers the moments for one map, and chooses the other settings.
  [[nodiscard]] Trial trial(const Corpus& corpus, Index map, const Monitor& monitor) const {
    const Features& own = maps_[map];
    const StepValues features = [&](const Batch& batch) { return applied(own, batch.inputs); };
    const Context context =
        cells_ ? Context{[&](const Batch& batch) { return cells_->memberships(batch); }, cells_->size(), true}
               : Context{features, own.output_size()};
    SpectralMoments moments = gather_moments(corpus, context, features,
                                             MomentPlan(options_, own.output_size(), corpus.target_size()));

    const SettingsSearch<> search(options_, moments.basis.projection, single_steps_[map].settings.penalty);
    Choice choice{search.first_guess()};
    if (corpus.held_out_steps() > 0 && (count() > 1 || search.is_open())) {
      const Corpus validation = corpus.validation(32'768);
      const auto loss = [&](const SpectralSettings& settings) {
        return held_out_tagging_loss(validation,
                                     evaluation_of(build_tagger<Scalar>(own, moments, settings, 0)));
      };
      choice = search.run(loss, monitor);
    }
    return {map, std::move(moments), choice};
  }

  Corpus corpus_;
  const Problem& sample_;
  std::vector<Features> maps_;
  CfstOptions options_;
  /// For each map, its best penalty for single steps.
  std::vector<Choice> single_steps_;
  /// Only in the converging form.
  std::optional<TagCells<Matrix>> cells_;
};

}  // namespace predstate::detail
