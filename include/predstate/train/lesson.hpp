#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <functional>
#include <numeric>
#include <vector>

#include "predstate/train/corpus.hpp"

namespace predstate::detail {

/// A candidate example for each column of a batch. A target is NaN where it is not known.
struct Rows {
  Matrix inputs;
  Matrix targets;
  std::vector<char> held_out;
};

/// A supervised problem, stated as what it makes of any batch.
using Lesson = std::function<Rows(const Batch&)>;

/// Which of its targets an example must have. Learners need all; scores take each where it is known.
enum class Known { all, any };

template <class = void>
bool has_targets(const Matrix& targets, Index column, Known needed) {
  const double* first = targets.data() + column * targets.rows();
  const auto is_missing = [](double target) { return std::isnan(target); };
  return needed == Known::all ? std::none_of(first, first + targets.rows(), is_missing)
                              : !std::all_of(first, first + targets.rows(), is_missing);
}

/// The rows that have their targets, and are held out or not, as examples of weight 1.
template <class = void>
Examples select_examples(const Rows& rows, bool held_out, Known needed = Known::all) {
  std::vector<Index> kept;
  for (Index column = 0; column < rows.targets.cols(); ++column) {
    if ((rows.held_out[column] != 0) == held_out && has_targets(rows.targets, column, needed)) {
      kept.push_back(column);
    }
  }
  const Index count = std::ssize(kept);
  Examples examples{Matrix(rows.inputs.rows(), count), Matrix(rows.targets.rows(), count),
                    Vector::Ones(count)};
  for (Index i = 0; i < count; ++i) {
    copy_columns(rows.inputs.col(kept[i]), examples.inputs.col(i));
    copy_columns(rows.targets.col(kept[i]), examples.targets.col(i));
  }
  return examples;
}
PREDSTATE_PRECOMPILED(select_examples);

/// Leaves out each lane's examples for which `is_kept(step, length)` is false. Steps are counted in
/// `direction`.
template <std::predicate<Index, Index> Test>
void keep_steps(const Packing& packing, Direction direction, Rows& rows, const Test& is_kept) {
  for (Index t = 0; t < packing.steps(); ++t) {
    for (Index lane = 0; lane < packing.active(t); ++lane) {
      if (!is_kept(t, packing.length(lane))) {
        std::fill_n(&rows.targets(0, packing.column(lane, t, direction)), rows.targets.rows(), missing);
      }
    }
  }
}

/// Each column's `values`, such as a batch's targets, `leads` steps further on in `direction`, stacked; NaN
/// beyond the end. A column counts as held out if any of those steps is.
template <class = void>
Rows label_window(const Batch& batch, const Matrix& values, Direction direction,
                  const std::vector<Index>& leads) {
  const Packing& packing = batch.packing;
  const Index size = values.rows();
  Rows rows{{},
            Matrix::Constant(size * std::ssize(leads), packing.columns(), missing),
            std::vector<char>(packing.columns())};
  for (Index t = 0; t < packing.steps(); ++t) {
    for (Index lane = 0; lane < packing.active(t); ++lane) {
      const Index column = packing.column(lane, t, direction);
      for (Index i = 0; i < std::ssize(leads); ++i) {
        if (t + leads[i] < packing.length(lane)) {
          const Index source = packing.column(lane, t + leads[i], direction);
          copy_values(&values(0, source), size, &rows.targets(i * size, column));
          rows.held_out[column] = static_cast<char>(rows.held_out[column] | batch.held_out[source]);
        }
      }
    }
  }
  return rows;
}
PREDSTATE_PRECOMPILED(label_window);

struct Sampling {
  /// Samples with other numbers are independent.
  Index number = 0;
  /// How many steps it takes to find an example; by default as many as to find a label.
  Index steps_per_example = 0;
  Known needed = Known::all;
};

/// A seeded sample of about `most` of a lesson's examples, the same on every rank and in the same order.
template <class = void>
Problem gather_problem(const Corpus& corpus, const Lesson& lesson, const Layout& layout, Index most,
                       const Sampling& sampling = {}) {
  const Random random = corpus.random(Purpose::example_sample).fork(sampling.number);
  // Reading more than a few steps for each one that is kept would only cost time.
  const Index spread = 4 * std::max(sampling.steps_per_example, corpus.steps_per_label());
  const Corpus part = corpus.sample(std::max<Index>(spread * most, 8192));
  const double share = static_cast<double>(most * spread) / static_cast<double>(4 * part.steps());

  // A record is: its key, the number of inputs, the inputs, the targets. The key is whether it is held out,
  // its position and, since segments may overlap, the segment's position and length.
  constexpr Index key = 4;
  constexpr Index head = key + 1;
  std::vector<Matrix> records(part.shard_count());
  corpus.executor().for_each(part.shard_count(), [&](Index shard) {
    const Batch batch = part.shard(shard);
    const Rows rows = lesson(batch);
    std::vector<std::pair<Index, Index>> kept;
    for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
      for (Index t = 0; t < batch.packing.length(lane); ++t) {
        const Index column = batch.packing.column(lane, t);
        const Index position = batch.segments[lane].position + t;
        if ((share >= 1 || random.fork(position).uniform() < share) &&
            has_targets(rows.targets, column, sampling.needed)) {
          kept.emplace_back(lane, t);
        }
      }
    }
    Matrix& out = records[shard];
    out.resize(head + rows.inputs.rows() + rows.targets.rows(), std::ssize(kept));
    for (Index i = 0; i < out.cols(); ++i) {
      const auto [lane, t] = kept[i];
      const Segment& segment = batch.segments[lane];
      const Index column = batch.packing.column(lane, t);
      const std::array<Index, head> fields{rows.held_out[column], segment.position + t, segment.position,
                                           segment.length, rows.inputs.rows()};
      std::copy(fields.begin(), fields.end(), &out(0, i));
      copy_columns(rows.inputs.col(column), out.block(head, i, rows.inputs.rows(), 1));
      copy_columns(rows.targets.col(column), out.block(head + rows.inputs.rows(), i, rows.targets.rows(), 1));
    }
  });
  if (corpus.executor().ranks() > 1) {
    records = {corpus.executor().gather(side_by_side(records))};
  }

  std::vector<const double*> order;
  for (const Matrix& part_records : records) {
    for (Index i = 0; i < part_records.cols(); ++i) {
      order.push_back(part_records.col(i).data());
    }
  }
  std::sort(order.begin(), order.end(), [](const double* a, const double* b) {
    return std::lexicographical_compare(a, a + key, b, b + key);
  });
  const Index inputs = order.empty() ? 0 : static_cast<Index>(order.front()[key]);
  const Index targets = order.empty() ? 0 : records.front().rows() - head - inputs;
  const auto examples = [&](Index first, Index end) {
    Examples result{Matrix(inputs, end - first), Matrix(targets, end - first), Vector::Ones(end - first)};
    for (Index i = first; i < end; ++i) {
      copy_values(order[i] + head, inputs, result.inputs.col(i - first).data());
      copy_values(order[i] + head + inputs, targets, result.targets.col(i - first).data());
    }
    return result;
  };
  const Index training =
      std::partition_point(order.begin(), order.end(), [](const double* r) { return r[0] == 0; }) -
      order.begin();
  return {examples(0, training), examples(training, std::ssize(order)), layout, corpus.executor().local(),
          random.fork(-1).bits()};
}
PREDSTATE_PRECOMPILED(gather_problem);

}  // namespace predstate::detail
