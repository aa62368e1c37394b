#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/gated/train/end_shares.hpp"
#include "predstate/filters/gated/train/offsets.hpp"
#include "predstate/filters/gated/train/targets.hpp"

namespace predstate::detail {

/// Enough steps to tell checkpoints apart, at a small part of the cost of the updates between them.
inline constexpr Index gated_validation_steps = 16'384;

/// One run of gradient descent on random crops.
template <class = void>
class GatedTraining {
 public:
  GatedTraining(const Corpus& corpus, const GatedOptions& options, Index leads, const GatedStart& start)
      : corpus_(corpus),
        options_(options),
        start_(start),
        leads_(leads),
        random_(corpus.random(Purpose::networks).fork(start.member)),
        training_(corpus.local_training()),
        validation_(corpus.validation(gated_validation_steps)),
        offset_sizes_(options.random_offsets > 0 ? options.random_offsets * offset_sizes(corpus) : Vector()),
        teacher_(corpus, options, leads, start.baseline ? &*start.baseline : nullptr) {}

  [[nodiscard]] GatedNetwork first_network() const {
    GatedOptions sizes = options_;
    sizes.units = start_.earlier ? start_.earlier->forward_size() : sizes.units;
    // A unit that never settles within a training sequence would drift on a longer one.
    const Index longest_memory = longest_length(corpus_.segments()) / 4;
    GatedNetwork network =
        random_network(sizes, corpus_.input_size(), corpus_.target_size(), corpus_.layout(0), leads_,
                       random_.fork(first_weights), longest_memory);
    if (const GatedSmoother* earlier = start_.earlier) {
      network.front = earlier->front();
      network.filters = earlier->filters();
      network.heads[combiner_head] = earlier->combiner();
      network.heads[causal_head] = earlier->causal_heads().at(0);
      rescale(network, -1);
      if (options_.predictive_weight > 0) {
        fit_readouts(network, training_, teacher_, options_.crop_length, random_.fork(readout_examples));
      }
    }
    return network;
  }

  TrainedGated run(const Monitor& monitor) {
    GatedNetwork first = first_network();
    const Dropouts dropout{{options_.input_dropout, corpus_.input_size(), random_.fork(input_dropout_pool)},
                           {options_.dropout, first.filters.tape_rows(), random_.fork(hidden_dropout_pool)}};
    const Descended<GatedNetwork> descended =
        descend(std::move(first), objective(dropout), options_.schedule, corpus_.executor(), monitor);
    TrainedGated trained{finished(descended.best), {descended.losses}};
    if (corpus_.held_out_steps() == 0) {
      trained.estimator.lean_on_filter(start_.earlier ? start_.earlier->end_shares() : std::vector<double>());
      return trained;
    }
    trained.generalisation_gap =
        descended.losses.back() /
        loss(descended.last, corpus_.sample(gated_validation_steps).holding_nothing_out());
    if (start_.fits_end_shares) {
      lean_on_causal_head(trained.estimator, corpus_, options_, start_.baseline.has_value());
    }
    return trained;
  }

 private:
  /// The keys of a run's streams of random numbers.
  enum Draws : Index { first_weights, input_dropout_pool, batches, hidden_dropout_pool, readout_examples };

  /// Its figures are each head's loss sum, and then each head's count of terms.
  Objective<GatedNetwork> objective(const Dropouts& dropout) {
    const auto forward = [&](const GatedNetwork& network, Index update, Index shard,
                             Backpropagation& context) {
      const Executor& executor = corpus_.executor();
      Random random = random_.fork(batches).fork(update).fork(shard * executor.ranks() + executor.rank());
      Matrix figures = Matrix::Zero(2 * head_count, 1);
      if (training_.steps() > 0) {
        const Batch batch = draw_batch(random);
        const PerHead<LossSum> losses =
            gated_losses(network, batch, teacher_.targets(batch), dropout, random, context);
        for (Index head = 0; head < head_count; ++head) {
          figures(head) = losses[head].total;
          figures(head_count + head) = losses[head].terms;
        }
      }
      return figures;
    };
    const auto validation_loss = [&](const GatedNetwork& network, Index updates) {
      // With nothing held out, the latest network counts as the best.
      return corpus_.held_out_steps() > 0 ? loss(network, validation_) : 1 / static_cast<double>(updates);
    };
    const auto observe = [&](Index update, Input figures) {
      PerHead<double> means;
      for (Index head = 0; head < head_count; ++head) {
        means[head] = LossSum{figures(head, 0), figures(head_count + head, 0)}.mean();
      }
      teacher_.observe(update, means);
    };
    // A rank counts by its share of the steps, or a small file would weigh as much as a large one.
    const Matrix own = Matrix::Constant(1, 1, static_cast<double>(training_.steps()));
    const double due =
        static_cast<double>(options_.shards) * own(0) / std::max(corpus_.executor().gather(own).sum(), 1.0);
    const Index shards = std::max<Index>(std::lround(due), 1);
    return {forward, validation_loss, observe, shards, due / static_cast<double>(shards)};
  }

  [[nodiscard]] Batch draw_batch(Random& random) const {
    // Restarts are as far apart as the lags that streams usually have, evenly in the logarithm.
    constexpr double shortest_lag = 2;
    constexpr double longest_lag = 16;
    const Index stretch = Index{1} << random.below(options_.doublings + 1);
    Batch batch = training_.batch(training_.draw_crops(divide_up(options_.crops, options_.shards * stretch),
                                                       options_.crop_length * stretch, random));
    if (random.uniform() < options_.restarted_share) {
      batch.future_limit = std::lround(shortest_lag * std::pow(longest_lag / shortest_lag, random.uniform()));
    }
    add_offsets(offset_sizes_, random, batch);
    return batch;
  }

  /// Multiplies the outputs by a power of the baseline's scales.
  void rescale(GatedNetwork& network, double power) const {
    for (const auto& [head, pass] : {std::pair{combiner_head, Pass::smoothed}, {causal_head, Pass::causal}}) {
      Dense& last = network.heads[head].layers().back();
      for (Index row = 0; start_.baseline && row < last.output_size(); ++row) {
        last.parameters().row(row) *= static_cast<float>(std::pow(start_.baseline->scale(pass)(row), power));
      }
    }
  }

  /// The network as a smoother whose outputs are in the targets' units.
  [[nodiscard]] GatedSmoother finished(GatedNetwork network) const {
    rescale(network, 1);
    return network.smoother();
  }

  /// The mean squared error of what the combiner learns; for tags that is the Brier score.
  [[nodiscard]] double loss(const GatedNetwork& network, const Corpus& steps) const {
    const GatedSmoother smoother = network.smoother();
    const Evaluation evaluate = evaluation_of(smoother);
    return held_out_loss(steps, [&](const Batch& batch) {
      return Rows{evaluate(batch, Pass::smoothed), teacher_.to_learn(batch, batch.targets, Pass::smoothed),
                  batch.held_out};
    });
  }

  const Corpus& corpus_;
  const GatedOptions& options_;
  const GatedStart& start_;
  Index leads_;
  Random random_;
  Corpus training_;
  Corpus validation_;
  Vector offset_sizes_;
  GatedTeacher<> teacher_;
};

template <class>
void lean_on_causal_head(GatedSmoother& smoother, const Corpus& corpus, const GatedOptions& options,
                         bool has_baseline) {
  // Under a baseline the two heads correct different estimates, and cannot be mixed. Without longer crops,
  // training has shown the combiner the sequences' own ends.
  if (corpus.held_out_steps() > 0 && !has_baseline && options.doublings > 0) {
    smoother.lean_on_filter({});
    smoother.lean_on_filter(
        fit_end_shares(corpus.validation(gated_validation_steps), evaluation_of(smoother)));
  }
}

template <class>
TrainedGated train_gated(const Corpus& corpus, const GatedOptions& options, Index leads,
                         const Monitor& monitor, const GatedStart& start) {
  return GatedTraining<>(corpus, options, leads, start).run(monitor);
}

}  // namespace predstate::detail
