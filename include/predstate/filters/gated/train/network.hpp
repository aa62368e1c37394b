#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "predstate/filters/gated/gated_options.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/filters/gated/train/cell_gradient.hpp"
#include "predstate/learners/train_perceptron.hpp"
#include "predstate/train/corpus.hpp"
#include "predstate/train/dropout.hpp"

namespace predstate::detail {

/// The heads of a gated network. The last two are the predictive read-outs, which serve only in training.
enum Head : Index { combiner_head, causal_head, ahead_head, behind_head, head_count };

template <class T>
using PerHead = std::array<T, head_count>;

/// A read-out that predicts observations does so for these later steps.
inline constexpr std::array<Index, 2> predicted_observations{1, 2};

/// A gated smoother under training.
struct GatedNetwork {
  GatedFront front;
  GatedSmoother::Filters filters;
  PerHead<Perceptron> heads;

  /// The rows of the filters' tape that a head reads.
  [[nodiscard]] Eigen::Ref<const Floats> inputs_of(Index head, InputOf<float> tape) const {
    const Index rows = heads[head].input_size();
    return tape.middleRows(head == behind_head ? tape.rows() - rows : 0, rows);
  }

  [[nodiscard]] GatedSmoother smoother() const {
    return {front, filters, heads[combiner_head], {heads[causal_head]}};
  }

  /// The largest layers come first, so that threads finish their updates together.
  static void fields(auto& self, auto& archive) {
    archive(self.filters.backward, self.filters.forward, self.heads, self.front);
  }
};

/// `labels` is the layout of one step's targets, which have `target_size` rows.
template <class = void>
GatedNetwork random_network(const GatedOptions& options, Index inputs, Index target_size,
                            const Layout& labels, Index leads, Random random,
                            Index longest_memory = max_rows) {
  // The encoder's units start with about the size of the inputs beside them.
  constexpr double encoder_gain = 0.8;
  GatedNetwork network{
      {random_dense(round_up(options.encoder_units, unit_block), inputs, encoder_gain, random),
       options.keep_inputs || options.encoder_units == 0, options.input_knee}};
  GatedSmoother::Filters& filters = network.filters;
  // A unit must settle within the longest crop: in half of it, or in a quarter if all crops are alike.
  const Index settled_within =
      options.doublings > 0 ? options.crop_length << (options.doublings - 1) : options.crop_length / 4;
  const Index memory = std::max<Index>(std::min(settled_within, longest_memory), 2);
  const auto filter = [&](Index rows) {
    return random_gated_filter(rows, options.units, options.products, memory, random);
  };
  filters.timing = Timing::after;
  filters.forward = filter(network.front.output_size());
  filters.backward =
      filter(options.backward_reads_forward ? filters.causal_rows() : network.front.output_size());
  const auto head = [&](Index rows, const std::vector<Index>& hidden, Index steps, Index observed = 0) {
    return random_perceptron(rows, hidden, steps * target_size + observed,
                             {0, labels.classes, labels.tag_groups * steps}, random);
  };
  const Index predicted = std::ssize(options.predicted_leads);
  const Index observed = options.observation_weight > 0 ? std::ssize(predicted_observations) * inputs : 0;
  network.heads = {head(filters.tape_rows(), options.combiner_units, 1),
                   head(filters.causal_rows(), options.causal_units, leads),
                   head(filters.forward.state_size(), {}, predicted, observed),
                   head(filters.backward.state_size(), {}, predicted, observed)};
  return network;
}

struct Dropouts {
  /// The keys of each mask's random numbers.
  enum Mask : Index { input_mask, encoder_mask, forward_mask, backward_mask };

  Dropout inputs;
  Dropout hidden;
};

/// What the heads should output for one batch, and how much each counts.
struct HeadTargets {
  PerHead<Matrix> values;
  PerHead<float> weights;
};

/// The forward pass of a gated network under training, with each head's loss. The batch's own targets are
/// not read.
template <class = void>
PerHead<LossSum> gated_losses(const GatedNetwork& network, const Batch& batch, const HeadTargets& targets,
                              const Dropouts& dropout, const Random& random, Backpropagation& context) {
  const GatedSmoother::Filters& filters = network.filters;
  const Index ahead = filters.forward.state_size();
  const Index behind = filters.backward.state_size();

  OutputOf<float> tamed = context.storage(batch.inputs.rows(), batch.inputs.cols());
  network.front.tame(batch.inputs, tamed, context.scratch());
  dropout.inputs.forward(tamed, random.fork(Dropouts::input_mask), context);

  OutputOf<float> tape = context.buffer(filters.tape_rows(), batch.inputs.cols());
  OutputOf<float> observations = filters.observations(tape);
  network.front.forward(tamed, observations, context);
  dropout.hidden.forward(observations.topRows(network.front.encoder.output_size()),
                         random.fork(Dropouts::encoder_mask), context);
  unroll(filters.forward, {batch.packing, Direction::forward}, observations, tape.topRows(ahead), context);
  unroll(filters.backward, {batch.packing, Direction::backward, batch.future_limit},
         filters.backward_inputs(tape), tape.bottomRows(behind), context);

  // Only the heads see states dropped.
  OutputOf<float> seen = dropout.hidden.drops() ? branch(tape, context) : tape;
  dropout.hidden.forward(seen.topRows(ahead), random.fork(Dropouts::forward_mask), context);
  dropout.hidden.forward(seen.bottomRows(behind), random.fork(Dropouts::backward_mask), context);
  PerHead<LossSum> losses;
  for (Index head = 0; head < head_count; ++head) {
    if (targets.weights[head] > 0) {
      losses[head] = supervise(network.heads[head], network.inputs_of(head, seen), targets.values[head],
                               targets.weights[head], context);
    }
  }
  return losses;
}

}  // namespace predstate::detail
