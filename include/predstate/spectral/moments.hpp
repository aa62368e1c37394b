#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "predstate/spectral/tag_cells.hpp"
#include "predstate/train/regression.hpp"

// The observable moments. Each `..._sums` is additive over batches, and its size does not depend on them.

namespace predstate::detail {

/// A column of numbers for each column of a batch.
using StepValues = std::function<Matrix(const Batch&)>;

/// What stands for the past and the future at a cut between two steps.
struct Context {
  /// What each step shows, in `rows` numbers.
  StepValues shown;
  Index rows = 0;
  /// If so: two steps on each side, zeros beyond the ends, and a flag for the start or the end. If not: one
  /// step on each side, and only steps with both neighbours are learnt from.
  bool whole_sequences = false;

  [[nodiscard]] Index window() const { return whole_sequences ? 2 : 1; }
  [[nodiscard]] Index size() const { return whole_sequences ? 2 * rows + 1 : rows; }
};

/// The steps of a batch that are learnt from. A lane of T steps has T + 1 cuts, numbered on from the last
/// lane's.
struct Transitions {
  struct Step {
    Index column;
    /// The cut before it.
    Index cut;
    bool is_last;
  };
  std::vector<std::vector<Step>> by_tag;

  template <class = void>
  Transitions(const Batch& batch, const Context& context) : by_tag(batch.targets.rows()) {
    const std::vector<Index> tags = training_tags(batch);
    const Packing& packing = batch.packing;
    const Index margin = context.whole_sequences ? 0 : 1;
    for (Index lane = 0, cut = 0; lane < packing.lanes(); cut += packing.length(lane++) + 1) {
      for (Index t = margin; t < packing.length(lane) - margin; ++t) {
        if (const Index column = packing.column(lane, t); tags[column] != unknown_tag) {
          by_tag[tags[column]].push_back({column, cut + t, t + 1 == packing.length(lane)});
        }
      }
    }
  }
};

/// For each cut, its past above its future.
template <PREDSTATE_DEFERRED>
Matrix cut_contexts(const Batch& batch, const Context& context) {
  const Matrix shown = context.shown(batch);
  const Packing& packing = batch.packing;
  Matrix cuts = Matrix::Zero(2 * context.size(), packing.columns() + packing.lanes());
  for (Index lane = 0, cut = 0; lane < packing.lanes(); ++lane) {
    const Index length = packing.length(lane);
    for (Index t = 0; t <= length; ++t, ++cut) {
      const auto show = [&](Index step, Index row) {
        if (step >= 0 && step < length) {
          copy_values(&shown(0, packing.column(lane, step)), context.rows, &cuts(row, cut));
        }
      };
      for (Index i = 0; i < context.window(); ++i) {
        show(t - 1 - i, i * context.rows);
        show(t + i, context.size() + i * context.rows);
      }
      if (context.whole_sequences) {
        cuts(context.size() - 1, cut) = t == 0 ? 1 : 0;
        cuts(2 * context.size() - 1, cut) = t == length ? 1 : 0;
      }
    }
  }
  return cuts;
}

/// `regression_statistics` of the features and the tags' indicators: the poster's H1 and C are among them.
template <PREDSTATE_DEFERRED>
Matrix feature_sums(const Batch& batch, const Context& context, const StepValues& features) {
  Vector weights = Vector::Zero(batch.inputs.cols());
  Matrix indicators = Matrix::Zero(batch.targets.rows(), batch.inputs.cols());
  const Transitions transitions(batch, context);
  for (Index tag = 0; tag < indicators.rows(); ++tag) {
    for (const Transitions::Step& step : transitions.by_tag[tag]) {
      weights(step.column) = indicators(tag, step.column) = 1;
    }
  }
  return regression_statistics(features(batch), indicators, weights);
}
PREDSTATE_PRECOMPILED(feature_sums);

/// `regression_statistics` of the past above the future: the poster's H2 is among them.
template <PREDSTATE_DEFERRED>
Matrix context_sums(const Batch& batch, const Context& context) {
  const Matrix cuts = cut_contexts(batch, context);
  Vector weights = Vector::Zero(cuts.cols());
  const Transitions transitions(batch, context);
  for (const auto& steps : transitions.by_tag) {
    for (const Transitions::Step& step : steps) {
      weights.segment(step.cut, step.is_last ? 2 : 1).setOnes();
    }
  }
  return regression_statistics(cuts, cuts.topRows(0), weights);
}
PREDSTATE_PRECOMPILED(context_sums);

/// Linear maps from a cut's past and future to states, one row a state.
struct Projection {
  Matrix past;
  Matrix future;
  /// How many leading states the operators of single features are gathered for.
  Index coupled_states = 0;

  [[nodiscard]] Index states() const { return past.rows(); }
};

/// One column a tag. Over that tag's steps, with p the projected past before a step and s the projected
/// future after it: the sum of p s^T, then for each feature the sum of the feature times p s^T on the
/// coupled states. The second is the poster's H_l^sigma, projected before it is summed.
template <PREDSTATE_DEFERRED>
Matrix transition_sums(const Batch& batch, const Context& context, const Projection& projection,
                       const StepValues& features) {
  const Index states = projection.states();
  const Index coupled = projection.coupled_states;
  const Matrix cuts = cut_contexts(batch, context);
  const Matrix pasts = projection.past * cuts.topRows(context.size());
  const Matrix futures = projection.future * cuts.bottomRows(context.size());
  const Matrix mapped = coupled > 0 ? features(batch) : Matrix(0, batch.inputs.cols());
  const Transitions transitions(batch, context);
  Matrix sums = Matrix::Zero(states * states + mapped.rows() * coupled * coupled, batch.targets.rows());
  for (Index tag = 0; tag < sums.cols(); ++tag) {
    const auto& steps = transitions.by_tag[tag];
    constexpr Index block = 256;
    for (Index first = 0; first < std::ssize(steps); first += block) {
      const Index count = std::min(block, std::ssize(steps) - first);
      Matrix before(states, count);
      Matrix after(states, count);
      Matrix own(mapped.rows(), count);
      Matrix pairs(coupled * coupled, count);
      for (Index i = 0; i < count; ++i) {
        const Transitions::Step& step = steps[first + i];
        before.col(i) = pasts.col(step.cut);
        after.col(i) = futures.col(step.cut + 1);
        own.col(i) = mapped.col(step.column);
        for (Index j = 0; j < coupled; ++j) {
          pairs.col(i).segment(j * coupled, coupled) = after(j, i) * before.col(i).head(coupled);
        }
      }
      double* const total = sums.col(tag).data();
      Matrix::Map(total, states, states).noalias() += before * after.transpose();
      Matrix::Map(total + states * states, pairs.rows(), own.rows()).noalias() += pairs * own.transpose();
    }
  }
  return sums;
}
PREDSTATE_PRECOMPILED(transition_sums);

/// The bytes of all three sums.
inline double moment_bytes(Index features, Index tags, Index context_size, Index states,
                           Index coupled_states) {
  const auto square = [](Index size) { return static_cast<double>(size) * static_cast<double>(size); };
  const auto count = static_cast<double>(features);
  return sizeof(double) *
         (square(features) + 4 * square(context_size) +
          static_cast<double>(tags) * (count + square(states) + count * square(coupled_states)));
}

}  // namespace predstate::detail
