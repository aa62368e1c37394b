#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "predstate/filters/gated/end_shares.hpp"
#include "predstate/filters/gated/gated_network.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate {

namespace detail {

/// An estimator whose errors a gated smoother is to learn, for values.
struct Baseline {
  Evaluation evaluate;
  /// The size of each target row's error, smoothed and causal.
  Vector smoothed_scale;
  Vector causal_scale;
};

/// Where a gated smoother's training may begin, other than from nothing.
struct GatedStart {
  /// The smoother then outputs a correction, to be added to the baseline's estimate.
  std::optional<Baseline> baseline{};
  /// Training goes on from this smoother, which was trained on the same baseline, and keeps its sizes.
  const GatedSmoother* earlier = nullptr;
  /// Varies the seed, for ensembles.
  Index member = 0;
};

struct TrainedGated {
  GatedSmoother estimator;
  /// The validation loss at each checkpoint.
  std::vector<std::vector<double>> rounds;
  /// The combiner's last validation loss over its last training loss.
  double generalisation_gap = 1;
};

/// The least target probability of each tag; nothing for values.
inline Vector tag_floors(const Corpus& corpus, double wanted) {
  if (!corpus.encoding().labels.has_tags()) {
    return {};
  }
  const Vector counts = corpus.sample(65'536).sum([](const Batch& batch) -> Matrix {
    return select_examples({batch.gaps, batch.targets, batch.held_out}, false).targets.rowwise().sum();
  });
  const double most = std::min(wanted, 0.05 / static_cast<double>(counts.size()));
  return (0.25 / std::max(counts.sum(), 1.0) * counts).cwiseMin(most);
}

/// One run of gradient descent on random crops.
class GatedTraining {
 public:
  GatedTraining(const Corpus& corpus, const GatedOptions& options, Index leads, const GatedStart& start,
                Random random)
      : corpus_(corpus),
        options_(options),
        start_(start),
        random_(random),
        leads_(leads),
        network_(first_network()),
        average_(network_),
        parameters_(network_.layers()),
        dropout_{{options.input_dropout, corpus.input_size(), random.fork(1)},
                 {options.dropout, network_.filters.tape_rows(), random.fork(3)}},
        training_(corpus.local_training()),
        validation_(corpus.validation(16'384)),
        floors_(tag_floors(corpus, options.tag_floor)) {
    std::iota(leads_.begin(), leads_.end(), 0);
    // A rank counts by its share of the steps, or a small file would weigh as much as a large one.
    const Matrix own = Matrix::Constant(1, 1, static_cast<double>(training_.steps()));
    const double due =
        static_cast<double>(options.shards) * own(0) / std::max(corpus.executor().gather(own).sum(), 1.0);
    for (Index shard = 0; shard < std::max<Index>(std::lround(due), 1); ++shard) {
      shards_.emplace_back(parameters_);
    }
    shard_weight_ = due / static_cast<double>(shards_.size());
    recent_losses_.fill(0);
  }

  TrainedGated run(const Monitor& monitor) {
    Descent descent(parameters_, average_.layers(), options_.schedule);
    GatedSmoother best = finished(network_);
    double loss = 0;
    for (bool goes_on = true; goes_on && !descent.finished();) {
      descent.update(gradient(descent.updates()), corpus_.executor());
      goes_on = descent.updates() % 10 != 0 || monitor.report(descent.progress());
      if (!goes_on || descent.wants_check()) {
        GatedSmoother current = finished(average_);
        // With nothing held out, there is nothing to choose by.
        loss = corpus_.held_out_steps() > 0 ? validation_loss(current, validation_)
                                            : 1 / static_cast<double>(descent.updates());
        if (descent.check(loss)) {
          best = std::move(current);
        }
      }
    }
    const double gap =
        corpus_.held_out_steps() > 0
            ? loss / validation_loss(finished(average_), corpus_.sample(16384).holding_nothing_out())
            : 1;
    if (corpus_.held_out_steps() == 0) {
      best.lean_on_filter(start_.earlier ? start_.earlier->end_shares() : std::vector<double>());
    } else if (!start_.baseline && options_.doublings > 0) {
      // Under a baseline the two heads correct different estimates, and cannot be mixed.
      best.lean_on_filter(fit_end_shares(validation_, evaluation_of(best)));
    }
    return {std::move(best), {descent.losses()}, gap};
  }

 private:
  [[nodiscard]] GatedNetwork first_network() const {
    GatedOptions sizes = options_;
    sizes.units = start_.earlier ? start_.earlier->forward_size() : sizes.units;
    // A unit that never settles within a training sequence would drift on a longer one.
    GatedNetwork network =
        random_network(sizes, corpus_.input_size(), corpus_.target_size(), corpus_.layout(0),
                       std::ssize(leads_), random_.fork(0), longest_length(corpus_.segments()) / 4);
    if (const GatedSmoother* earlier = start_.earlier) {
      network.front = earlier->front();
      network.filters = earlier->filters();
      network.heads[combiner_head] = earlier->combiner();
      network.heads[causal_head] = earlier->causal_heads().at(0);
      rescale(network, -1);
    }
    return network;
  }

  /// Multiplies the outputs by a power of the baseline's scales.
  void rescale(GatedNetwork& network, double power) const {
    for (const Head head : {combiner_head, causal_head}) {
      Layer& last = network.heads[head].layers().back();
      for (Index row = 0; start_.baseline && row < last.output_size(); ++row) {
        last.parameters().row(row) *= static_cast<float>(std::pow(scale_of(head)(row), power));
      }
    }
  }

  /// The network as a smoother whose outputs are in the targets' units.
  [[nodiscard]] GatedSmoother finished(GatedNetwork network) const {
    rescale(network, 1);
    return network.smoother();
  }

  [[nodiscard]] const Vector& scale_of(Head head) const {
    return head == combiner_head ? start_.baseline->smoothed_scale : start_.baseline->causal_scale;
  }

  [[nodiscard]] HeadTargets targets_of(Batch& batch) const {
    for (Index column = 0; column < batch.targets.cols(); ++column) {
      if (batch.held_out[column] != 0) {
        batch.targets.col(column).setConstant(missing);
      }
    }
    if (floors_.size() > 0) {
      batch.targets = ((1 - floors_.sum()) * batch.targets).colwise() + floors_;
    }
    HeadTargets targets{.future_limit = batch.future_limit};
    targets.values[causal_head] = label_window(batch, Direction::forward, leads_).targets;
    if (start_.baseline) {
      const auto correct = [&](Matrix& values, Head head, Pass pass) {
        values =
            scale_of(head).cwiseInverse().asDiagonal() * (values - start_.baseline->evaluate(batch, pass));
      };
      correct(targets.values[causal_head], causal_head, Pass::causal);
      correct(batch.targets, combiner_head, Pass::smoothed);
    }
    targets.values[ahead_head] = label_window(batch, Direction::forward, options_.predicted_leads).targets;
    targets.values[behind_head] = label_window(batch, Direction::backward, options_.predicted_leads).targets;
    targets.values[combiner_head] = std::move(batch.targets);
    if (options_.observation_weight > 0) {
      batch.targets = options_.observation_weight * batch.inputs.cwiseMin(4).cwiseMax(-4);
      for (const auto& [head, direction] :
           {std::pair{ahead_head, Direction::forward}, {behind_head, Direction::backward}}) {
        targets.values[head] = stacked(targets.values[head], label_window(batch, direction, {1, 2}).targets);
      }
    }
    const double predictive =
        options_.predictive_weight / static_cast<double>(options_.predicted_leads.size());
    const PerHead<double> weights{1, options_.causal_weight / std::sqrt(static_cast<double>(leads_.size())),
                                  predictive, predictive};
    // A head whose task is harder than smoothing must not take over the gradient.
    for (Index head = 0; head < head_count; ++head) {
      const double relative =
          recent_losses_[head] > 0 ? recent_losses_[combiner_head] / recent_losses_[head] : 1;
      targets.weights[head] = static_cast<float>(weights[head] * std::sqrt(std::min(relative, 1.0)));
    }
    return targets;
  }

  /// The gradient of one update, followed by each head's loss sum and count.
  Matrix gradient(Index update) {
    const Executor& executor = corpus_.executor();
    Matrix sum = executor.sum(std::ssize(shards_), [&](Index shard) {
      Random random = random_.fork(2).fork(update).fork(shard * executor.ranks() + executor.rank());
      Backpropagation& own = shards_[shard];
      own.reset();
      Matrix result = Matrix::Zero(parameters_.size() + 2 * head_count, 1);
      if (training_.steps() > 0) {
        const Index stretch = Index{1} << random.below(options_.doublings + 1);
        Batch batch = training_.batch(training_.draw_crops(
            divide_up(options_.crops, options_.shards * stretch), options_.crop_length * stretch, random));
        if (random.uniform() < options_.restarted_share) {
          batch.future_limit = std::lround(2 * std::pow(8, random.uniform()));
        }
        const HeadTargets targets = targets_of(batch);
        const PerHead<LossSum> losses =
            GatedPass(network_, dropout_, own).run(batch.packing, batch.inputs, targets, random);
        result.topRows(parameters_.size()) = shard_weight_ * own.gradient().cast<double>();
        for (Index head = 0; head < head_count; ++head) {
          result(parameters_.size() + 2 * head) = losses[head].total;
          result(parameters_.size() + 2 * head + 1) = losses[head].terms;
        }
      }
      return result;
    });
    for (Index head = 0; head < head_count; ++head) {
      const double loss =
          LossSum{sum(parameters_.size() + 2 * head), sum(parameters_.size() + 2 * head + 1)}.mean();
      recent_losses_[head] += (update == 0 ? 1 : 0.05) * (loss - recent_losses_[head]);
    }
    return sum;
  }

  /// The mean squared error of the smoothed targets; for tags that is the Brier score.
  [[nodiscard]] double validation_loss(const GatedSmoother& smoother, const Corpus& steps) const {
    const Evaluation evaluate = evaluation_of(smoother);
    return held_out_loss(steps, [&](const Batch& batch) {
      Rows rows{evaluate(batch, Pass::smoothed), batch.targets, batch.held_out};
      if (start_.baseline) {
        const Vector gains = scale_of(combiner_head).cwiseInverse();
        rows.inputs = gains.asDiagonal() * rows.inputs;
        rows.targets = gains.asDiagonal() * (rows.targets - start_.baseline->evaluate(batch, Pass::smoothed));
      }
      return rows;
    });
  }

  const Corpus& corpus_;
  const GatedOptions& options_;
  const GatedStart& start_;
  Random random_;
  std::vector<Index> leads_;
  GatedNetwork network_;
  GatedNetwork average_;
  Parameters parameters_;
  Dropouts dropout_;
  Corpus training_;
  Corpus validation_;
  Vector floors_;
  std::vector<Backpropagation> shards_;
  double shard_weight_ = 1;
  PerHead<double> recent_losses_;
};

}  // namespace detail

/// Trains two gated filters and their heads together, by gradient descent through the roll-out. Each state
/// must also predict the labels that lie ahead of it, which is the objective of Eq. 5 and 7.
class GatedSmach {
 public:
  template <LabelPolicy Policy>
  using Model = SequenceModel<Policy, detail::GatedSmoother>;

  GatedSmach() = default;
  explicit GatedSmach(GatedOptions options) : options_(std::move(options)) {
    const GatedOptions& o = options_;
    require(std::min({o.units, o.crops, o.crop_length, o.shards, o.schedule.updates,
                      std::ssize(o.predicted_leads)}) > 0 &&
                std::min({o.products, o.encoder_units, o.doublings, 20 - o.doublings,
                          *std::min_element(o.predicted_leads.begin(), o.predicted_leads.end())}) >= 0,
            "a gated smoother needs units, crops, updates and leads to predict");
    require(std::min(o.dropout, o.input_dropout) >= 0 && std::max(o.dropout, o.input_dropout) < 1 &&
                o.schedule.rate > 0 && o.input_knee > 0 && o.tag_floor >= 0,
            "dropout must be in [0, 1), the rate and the knee positive, and the tag floor not negative");
  }

  template <LabelPolicy Policy>
  [[nodiscard]] Model<Policy> fit(const Source<Policy>& logs, const TrainingOptions& options = {}) const {
    return detail::fit_with<Policy>(*this, "gated", logs, options);
  }

  [[nodiscard]] detail::TrainedGated train(const Corpus& corpus, Index forecast = 0,
                                           const Monitor& monitor = {},
                                           const detail::GatedStart& start = {}) const {
    return detail::GatedTraining(corpus, options_, forecast + 1, start,
                                 corpus.random(detail::Purpose::networks).fork(start.member))
        .run(monitor);
  }

 private:
  GatedOptions options_;
};

}  // namespace predstate
