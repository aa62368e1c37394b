#pragma once

#include <array>
#include <vector>

#include "predstate/filters/gated/gated_gradient.hpp"
#include "predstate/filters/gated/gated_options.hpp"
#include "predstate/filters/gated/gated_smoother.hpp"
#include "predstate/train/lesson.hpp"

namespace predstate::detail {

/// The heads of a gated network. The last two are the predictive read-outs, which serve only in training.
enum Head : Index { combiner_head, causal_head, ahead_head, behind_head, head_count };

template <class T>
using PerHead = std::array<T, head_count>;

/// A gated smoother under training.
struct GatedNetwork {
  GatedFront front;
  GatedSmoother::Filters filters;
  PerHead<Perceptron> heads;

  [[nodiscard]] std::vector<Layer*> layers() {
    std::vector<Layer*> all;
    for (GatedFilter* filter : {&filters.backward, &filters.forward}) {
      all.insert(all.end(), {&filter->from_input, &filter->from_state, &filter->from_products});
    }
    for (Perceptron& head : heads) {
      const std::vector<Layer*> own = layers_of(head);
      all.insert(all.end(), own.begin(), own.end());
    }
    if (front.encoder.output_size() > 0) {
      all.push_back(&front.encoder);
    }
    return all;
  }

  [[nodiscard]] GatedSmoother smoother() const {
    return {front, filters, heads[combiner_head], {heads[causal_head]}};
  }
};

/// `labels` is the layout of one step's targets, which have `target_size` rows.
inline GatedNetwork random_network(const GatedOptions& options, Index inputs, Index target_size,
                                   const Layout& labels, Index leads, Random random,
                                   Index longest_memory = max_rows) {
  GatedNetwork network{{random_layer(round_up(options.encoder_units, unit_block), inputs, 0.8, random),
                        options.keep_inputs || options.encoder_units == 0, options.input_knee}};
  GatedSmoother::Filters& filters = network.filters;
  const Index memory =
      std::max<Index>(std::min(options.doublings > 0 ? options.crop_length << (options.doublings - 1)
                                                     : options.crop_length / 4,
                               longest_memory),
                      2);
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
  const Index observed = options.observation_weight > 0 ? 2 * inputs : 0;
  network.heads = {head(filters.tape_rows(), options.combiner_units, 1),
                   head(filters.causal_rows(), options.causal_units, leads),
                   head(filters.forward.state_size(), {}, predicted, observed),
                   head(filters.backward.state_size(), {}, predicted, observed)};
  return network;
}

/// Dropout. Columns take their factors from one pool, which is far cheaper than fresh random numbers.
class Dropout {
 public:
  Dropout(double share, Index longest_column, Random random)
      : factors_(share > 0 ? span + longest_column : 0) {
    for (float& factor : factors_) {
      factor = random.uniform() < share ? 0 : static_cast<float>(1 / (1 - share));
    }
  }

  [[nodiscard]] bool drops() const { return factors_.size() > 0; }

  /// The same generator gives the same mask, so that slopes can be masked as their values were.
  void apply(OutputOf<float> values, Random random) const {
    for (Index column = 0; drops() && column < values.cols(); ++column) {
      values.col(column).array() *= factors_.segment(random.below(span), values.rows());
    }
  }

 private:
  static constexpr Index span = 8192;
  Eigen::ArrayXf factors_;
};

struct Dropouts {
  Dropout inputs;
  Dropout hidden;
};

/// What the heads should output for one batch, and how much each counts.
struct HeadTargets {
  PerHead<Matrix> values;
  PerHead<float> weights;
  /// See `Batch`.
  Index future_limit = 0;
};

/// The loss and gradient of a gated network on one batch.
class GatedPass {
 public:
  GatedPass(const GatedNetwork& network, const Dropouts& dropout, Backpropagation& gradient)
      : network_(network), dropout_(dropout), gradient_(gradient) {}

  PerHead<LossSum> run(const Packing& packing, Input inputs, const HeadTargets& targets, Random random) {
    const GatedSmoother::Filters& filters = network_.filters;
    Scratch& scratch = gradient_.scratch();
    const Index columns = inputs.cols();
    const Index ahead = filters.forward.state_size();
    const Index behind = filters.backward.state_size();
    const Index encoded = network_.front.encoder.output_size();
    const Index backward_first = filters.causal_rows() - filters.backward.input_size();

    Temporary<float> tamed(scratch, inputs.rows(), columns);
    Temporary<float> derivatives(scratch, encoded, columns);
    Temporary<float> tape(scratch, filters.tape_rows(), columns);
    network_.front.tame(inputs, tamed);
    dropout_.inputs.apply(tamed, random.fork(0));
    encode(tamed, derivatives, filters.observations(tape), random.fork(1));
    UnrolledFilter forward(filters.forward, packing, Direction::forward, filters.observations(tape),
                           tape.topRows(ahead), scratch);
    const auto backward_inputs = tape.middleRows(backward_first, filters.backward.input_size());
    UnrolledFilter backward(filters.backward, packing, Direction::backward, backward_inputs,
                            tape.bottomRows(behind), scratch, targets.future_limit);

    // One spare column, since products read whole blocks of units.
    Temporary<float> padded_slopes(scratch, tape.rows(), columns + 1);
    padded_slopes.setZero();
    auto slopes = padded_slopes.leftCols(columns);
    const PerHead<LossSum> losses = through_heads(tape, targets, slopes, random.fork(2));
    backward.backpropagate(backward_inputs, slopes.bottomRows(behind),
                           slopes.middleRows(backward_first, ahead + encoded - backward_first), gradient_);
    forward.backpropagate(filters.observations(tape), slopes.topRows(ahead),
                          slopes.middleRows(ahead, encoded), gradient_);
    if (encoded > 0) {
      derivatives.array() *= slopes.middleRows(ahead, encoded).array();
      gradient_.accumulate(network_.front.encoder, derivatives, tamed);
    }
    return losses;
  }

 private:
  void encode(InputOf<float> tamed, OutputOf<float> derivatives, OutputOf<float> outputs,
              const Random& mask) const {
    const Index units = derivatives.rows();
    network_.front.encoder.apply(tamed, outputs.topRows(units));
    for (Index column = 0; units > 0 && column < tamed.cols(); ++column) {
      activate(&outputs(0, column), units, &derivatives(0, column));
    }
    dropout_.hidden.apply(outputs.topRows(units), mask);
    dropout_.hidden.apply(derivatives, mask);
    copy_columns(tamed.topRows(outputs.rows() - units), outputs.bottomRows(outputs.rows() - units));
  }

  PerHead<LossSum> through_heads(InputOf<float> tape, const HeadTargets& targets, OutputOf<float> slopes,
                                 const Random& mask) {
    const GatedSmoother::Filters& filters = network_.filters;
    const bool drops = dropout_.hidden.drops();
    const auto drop_states = [&](OutputOf<float> values) {
      dropout_.hidden.apply(values.topRows(filters.forward.state_size()), mask);
      dropout_.hidden.apply(values.bottomRows(filters.backward.state_size()), mask.fork(0));
    };
    Temporary<float> dropped(gradient_.scratch(), tape.rows(), drops ? tape.cols() : 0);
    if (drops) {
      dropped = tape;
      drop_states(dropped);
    }
    const Eigen::Ref<const Floats> seen = drops ? Eigen::Ref<const Floats>(dropped) : tape;
    PerHead<LossSum> losses;
    for (Index head = 0; head < head_count; ++head) {
      const Perceptron& network = network_.heads[head];
      const Index rows = network.input_size();
      const Index first = head == behind_head ? tape.rows() - rows : 0;
      const Supervision wanted{targets.values[head],
                               {0, network.link().classes(), network.link().groups()},
                               targets.weights[head]};
      if (wanted.weight > 0) {
        losses[head] =
            gradient_.through(network, seen.middleRows(first, rows), wanted, slopes.middleRows(first, rows));
      }
    }
    if (drops) {
      drop_states(slopes);
    }
    return losses;
  }

  const GatedNetwork& network_;
  const Dropouts& dropout_;
  Backpropagation& gradient_;
};

}  // namespace predstate::detail
