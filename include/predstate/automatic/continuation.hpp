#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/automatic/verdict.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/train/statistics.hpp"

// How far new logs may change a model whose old logs are gone. They get a share by their weight of evidence,
// and only where inputs and estimates resemble theirs.

namespace predstate::detail {

/// For each target row, how many times its own held-out squared error the earlier model has on the new logs.
inline std::vector<double> surprises_of(const Score& now, const Summary& before, const LabelCoder& labels) {
  std::vector<double> surprises(labels.size());
  for (Index label = 0; label < labels.label_rows(); ++label) {
    const bool is_recorded =
        label < std::ssize(before.label_errors) && !std::isnan(before.label_errors[label]);
    const double ratio =
        is_recorded ? now.by_label[label] / before.label_errors[label] : now.overall / before.error;
    // The share of wrong tags is a squared error already.
    std::fill_n(surprises.begin() + labels.first_target(label), labels.codec(label).target_rows(),
                labels.has_tags() ? ratio : ratio * ratio);
  }
  return surprises;
}

/// How many earlier steps a new one is worth. Narrow logs are always fitted better by a model of their own,
/// and any recording may double the squared error. Beyond that, an error that surprises and can be mended
/// shows a change.
inline double worth_of_a_step(double gain, double surprise) {
  constexpr double ordinary = 2;
  return std::pow(std::max(1.0, std::min(gain, surprise) / ordinary), 4);
}

/// For each target row, how much of the earlier logs' range the new ones cover: 1 from half their deviation
/// on.
template <PREDSTATE_DEFERRED>
std::vector<double> breadths_of(const Contest& contest) {
  constexpr Index sample_steps = 4096;
  const Matrix targets = contest.examples(sample_steps).training.targets;
  std::vector<double> breadths(contest.corpus().target_size(), 1.0);
  for (Index row = 0; !contest.corpus().encoding().labels.has_tags() && row < targets.rows(); ++row) {
    std::vector<double> known;
    std::ranges::copy_if(targets.row(row), std::back_inserter(known),
                         [](double value) { return !std::isnan(value); });
    // The central 68% of a Gaussian spans two deviations.
    breadths[row] = known.empty() ? 1 : std::min(quantile(known, 0.84) - quantile(known, 0.16), 1.0);
  }
  return breadths;
}

/// Lowers the new candidates' shares to what their evidence supports, and gives the rest to the first, which
/// is the earlier model.
template <class = void>
void limit_by_evidence(const Contest& contest, const Summary& summary, std::vector<RowWeights>& shares) {
  const Candidate& earlier = contest.candidates().front();
  const Candidate blend = contest.scored({}, terms_of(contest, shares));
  const CorpusStore& store = contest.corpus().store();
  const std::vector<double> surprises =
      surprises_of(earlier.smoothed.reported, summary, store.encoding.labels);
  const std::vector<double> breadths = breadths_of(contest);
  for (const Pass pass : {Pass::smoothed, Pass::causal}) {
    const auto of = [pass](RowWeights& weights) -> std::vector<double>& {
      return pass == Pass::smoothed ? weights.smoothed : weights.causal;
    };
    const std::vector<double>& before = earlier.errors(pass).mean_squares;
    const std::vector<double>& after = blend.errors(pass).mean_squares;
    for (std::size_t row = 0; row < before.size(); ++row) {
      const double gain = store.encoding.labels.has_tags()
                              ? earlier.errors(pass).loss() / blend.errors(pass).loss()
                              : before[row] / after[row];
      const double evidence = store.unseen_share * static_cast<double>(store.source_steps) * breadths[row] *
                              worth_of_a_step(gain, surprises[row]);
      const double wanted = 1 - of(shares.front())[row];
      const double allowed =
          gain > 1 ? std::min(wanted, 1 / (1 + static_cast<double>(summary.steps) / evidence)) : 0;
      const double granted = allowed < Blender<>::least_share ? 0 : allowed;
      for (RowWeights& share : shares) {
        of(share)[row] *= granted > 0 ? granted / wanted : 0;
      }
      of(shares.front())[row] = 1 - granted;
    }
  }
}

/// The earlier estimate above the inputs, for a sample of the new steps.
template <PREDSTATE_DEFERRED>
Matrix situations_in(const Corpus& logs, const Ladder& earlier, Pass pass) {
  constexpr Index sample_steps = 16'384;
  const Corpus corpus =
      (earlier.input_size() > logs.input_size() ? logs.with_innovations() : logs).holding_nothing_out();
  const Index rows = logs.input_size() - logs.encoding().inputs.start_rows;
  const Evaluation evaluate = evaluation_of(earlier);
  const Lesson lesson = [&](const Batch& batch) {
    return Rows{stacked(evaluate(batch, pass).topRows(batch.targets.rows()), batch.inputs.topRows(rows)),
                batch.targets, batch.held_out};
  };
  return gather_problem(corpus, lesson, {}, sample_steps, {.needed = Known::any}).training.inputs;
}

/// Coordinates in which the situations span -1 to 1: the estimate's own rows, and the principal axes of it
/// all.
template <PREDSTATE_DEFERRED>
Affine region_of(const Matrix& situations, Index estimate_rows) {
  // In deviations of the earlier logs. A narrower range would be left by noise alone.
  constexpr double least_half_width = 0.1;
  const Matrix axes = stacked(Matrix::Identity(estimate_rows, situations.rows()),
                              spectrum(covariance(situations)).vectors.transpose());
  const Matrix places = applied(Affine(axes, Vector::Zero(axes.rows())), situations);
  const Vector low = places.rowwise().minCoeff();
  const Vector high = places.rowwise().maxCoeff();
  const Vector gains = ((high - low) / 2).cwiseMax(least_half_width).cwiseInverse();
  return {gains.asDiagonal() * axes, -gains.cwiseProduct(high + low) / 2};
}

/// Whether the new logs are at least as many as the earlier ones, and spread as far. Those had mean 0 and
/// deviation 1 in every channel and label that varied, or showed every tag.
template <PREDSTATE_DEFERRED>
bool covers_earlier_logs(const Corpus& corpus, const Matrix& situations, double earlier_steps) {
  constexpr double least_deviation = 0.7;
  constexpr double most_shift = 0.5;
  const auto& [schema, inputs, labels] = corpus.encoding();
  const auto is_covered = [&](Index row) {
    const double mean = situations.row(row).mean();
    const double deviation = std::sqrt((situations.row(row).array() - mean).square().mean());
    return deviation > least_deviation && std::abs(mean) < most_shift * deviation;
  };
  bool covers = static_cast<double>(corpus.store().source_steps) >= earlier_steps && !inputs.projection &&
                corpus.label_counts().minCoeff() > 0;
  for (Index row = 0; covers && !labels.has_tags() && row < labels.size(); ++row) {
    covers = is_covered(row);
  }
  for (Index c = 0; covers && c < inputs.channel_count(); ++c) {
    covers = inputs.channels[c].gain == 0 || inputs.channels[c].flagged || is_covered(labels.size() + c);
  }
  return covers;
}

/// Joins an earlier estimator to the rungs that new logs have taught.
template <class = void>
class Continuer {
 public:
  Continuer(const Corpus& corpus, const Ladder& earlier, double earlier_steps) : earlier_(earlier) {
    const Matrix situations = situations_in(corpus, earlier, Pass::smoothed);
    // What earlier adaptations have seen is not in the encoding's units.
    holds_everywhere_ = earlier.adaptations().empty() && !earlier.first().only_filters() &&
                        corpus.store().labels_have_future &&
                        covers_earlier_logs(corpus, situations, earlier_steps);
    if (!holds_everywhere_) {
      smoothed_region_ = region_of(situations, corpus.target_size());
      causal_region_ = region_of(situations_in(corpus, earlier, Pass::causal), corpus.target_size());
    }
  }

  [[nodiscard]] bool holds_everywhere() const { return holds_everywhere_; }

  /// `kept` is the earlier estimator's share.
  [[nodiscard]] Ladder joined(const WeightedRungs& later, const RowWeights& kept) const {
    if (!holds_everywhere_) {
      std::vector<Adaptation> all = earlier_.adaptations();
      all.push_back({later, kept.with(kept, [](double share, double /*same*/) { return 1 - share; }),
                     smoothed_region_, causal_region_});
      return Ladder(earlier_.first(), std::move(all));
    }
    std::vector<WeightedRungs::Member> members;
    for (WeightedRungs::Member member : kept.are_zero() ? members : earlier_.first().members()) {
      member.weights = member.weights.with(kept, std::multiplies());
      members.push_back(std::move(member));
    }
    const Index offset = std::ssize(members);
    for (WeightedRungs::Member member : later.members()) {
      member.base += member.base >= 0 ? offset : 0;
      members.push_back(std::move(member));
    }
    return Ladder(WeightedRungs(std::move(members)));
  }

 private:
  const Ladder& earlier_;
  bool holds_everywhere_;
  Affine smoothed_region_;
  Affine causal_region_;
};

}  // namespace predstate::detail
