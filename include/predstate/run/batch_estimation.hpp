#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "predstate/run/cursor.hpp"

namespace predstate::detail {

using SequenceView = Eigen::Ref<const Matrix>;

/// Runs a model on whole sequences: short ones packed into lanes, long ones in chunks of bounded size.
template <class = void>
class BatchEstimation {
 public:
  BatchEstimation(const ModelFrame& model, std::span<const SequenceView> sequences, const Query& query)
      : model_(model),
        sequences_(sequences),
        query_(query),
        decoder_(model.decoder(query.pass, query.uncertainty)) {
    require(query.starts.size() == 0 || query.starts.cols() == std::ssize(sequences), "there are ",
            query.starts.cols(), " start labels for ", sequences.size(), " sequences");
  }

  std::vector<Estimates> run() && {
    std::vector<Index> order;
    Index steps = 0;
    for (Index i = 0; i < std::ssize(sequences_); ++i) {
      results_.push_back(decoder_.allocate(length(i)));
      steps += length(i);
      if (length(i) > 0) {
        order.push_back(i);
      }
    }
    std::sort(order.begin(), order.end(), [&](Index a, Index b) { return length(a) > length(b); });
    const std::vector<std::span<const Index>> groups = group(order);

    constexpr Index worth_threads = 1024;
    const Executor executor(steps < worth_threads ? 1 : query_.threads);
    const Index workers = std::min<Index>(executor.threads(), std::ssize(groups));
    const Executor within_group = workers < executor.threads() ? executor : Executor();
    std::atomic<std::size_t> next = 0;
    executor.for_each(workers, [&](Index /*worker*/) {
      Scratch scratch;
      for (std::size_t i = next++; i < groups.size(); i = next++) {
        if (groups[i].size() == 1) {
          estimate_in_chunks(groups[i].front(), scratch, within_group);
        } else {
          estimate_packed(groups[i], scratch, within_group);
        }
        steady_quaternions(groups[i], scratch);
      }
    });
    return std::move(results_);
  }

 private:
  /// A longer sequence is smoothed in chunks, which are short enough to stay in the cache.
  static constexpr Index longest_whole = 16'384;
  static constexpr Index short_chunk = 2048;

  [[nodiscard]] Index length(Index sequence) const { return sequences_[sequence].cols(); }

  /// Enough lanes to fill the vector units, and few enough steps to stay in the cache.
  [[nodiscard]] std::vector<std::span<const Index>> group(std::span<const Index> order) const {
    std::vector<std::span<const Index>> groups;
    while (!order.empty()) {
      const Index longest = length(order.front());
      const Index lanes = longest > longest_whole ? 1 : std::clamp<Index>(512 / longest * 4, 4, 64);
      groups.push_back(order.first(std::min<std::size_t>(lanes, order.size())));
      order = order.subspan(groups.back().size());
    }
    return groups;
  }

  void encode(Index sequence, Output inputs, Output gaps, Scratch& scratch) const {
    try {
      model_.encoding.inputs.encode(sequences_[sequence], query_.pass, inputs, gaps, scratch);
      const bool has_start = query_.starts.size() > 0;
      model_.encoding.inputs.set_start(
          model_.encode_start(query_.starts.middleCols(has_start ? sequence : 0, has_start ? 1 : 0)), inputs);
    } catch (const Error& problem) {
      fail("sequence ", sequence, ": ", problem.what());
    }
  }

  void estimate_packed(std::span<const Index> lanes, Scratch& scratch, const Executor& executor) {
    std::vector<Index> lengths(lanes.size());
    std::transform(lanes.begin(), lanes.end(), lengths.begin(), [&](Index i) { return length(i); });
    const Packing packing(std::move(lengths));
    Temporary inputs(scratch, model_.input_rows(), packing.columns());
    Temporary outputs(scratch, decoder_.blocks() * model_.sizes().outputs, packing.columns());
    Temporary gaps(scratch, 1, packing.columns());
    for (Index lane = 0, first = 0; lane < packing.lanes(); first += packing.length(lane++)) {
      Temporary own(scratch, inputs.rows(), packing.length(lane));
      encode(lanes[lane], own, gaps.middleCols(first, own.cols()), scratch);
      packing.pack(lane, own, inputs);
    }
    model_.run(query_.pass, {packing, scratch, executor}, inputs, outputs);
    for (Index lane = 0, first = 0; lane < packing.lanes(); first += packing.length(lane++)) {
      Temporary own(scratch, outputs.rows(), packing.length(lane));
      packing.unpack(lane, outputs, own);
      GapMemory forward;
      GapMemory backward;
      decoder_.decode(own, gaps.middleCols(first, own.cols()), forward, backward, results_[lanes[lane]], 0,
                      scratch);
    }
  }

  /// Smoothing keeps the forward state only at the start of each chunk, and then takes the chunks from
  /// last to first. The result is that of one pass, without a state for every step in memory.
  void estimate_in_chunks(Index sequence, Scratch& scratch, const Executor& executor) {
    const Index steps = length(sequence);
    const Index chunk = query_.pass == Pass::smoothed && steps <= longest_whole ? steps : short_chunk;
    Temporary inputs(scratch, model_.input_rows(), steps);
    Temporary gaps(scratch, 1, steps);
    encode(sequence, inputs, gaps, scratch);
    std::vector<Cursor> forward{{Vector::Zero(model_.sizes().forward)}};
    Cursor backward{Vector::Zero(model_.sizes().backward)};
    const auto estimate = [&](Index first) {
      const Index count = std::min(chunk, steps - first);
      estimate_stretch(model_, decoder_, {inputs.middleCols(first, count), gaps.middleCols(first, count)},
                       forward.back(), backward, results_[sequence], first, count, scratch, executor);
    };
    if (query_.pass == Pass::causal) {
      for (Index first = 0; first < steps; first += chunk) {
        estimate(first);
      }
      return;
    }
    for (Index first = 0; first + chunk < steps; first += chunk) {
      forward.push_back(forward.back());
      skip(model_, {inputs.middleCols(first, chunk), gaps.middleCols(first, chunk)}, forward.back(), scratch);
    }
    for (; !forward.empty(); forward.pop_back()) {
      estimate((std::ssize(forward) - 1) * chunk);
    }
  }

  void steady_quaternions(std::span<const Index> sequences, Scratch& scratch) {
    const UnitRows& quaternions = model_.encoding.schema.quaternions;
    for (std::size_t i = 0; !quaternions.empty() && i < sequences.size(); ++i) {
      Vector last = Vector::Zero(decoder_.labels.label_rows());
      keep_signs(quaternions, last, results_[sequences[i]], scratch);
    }
  }

  const ModelFrame& model_;
  std::span<const SequenceView> sequences_;
  const Query& query_;
  Decoder decoder_;
  std::vector<Estimates> results_;
};

template <class = void>
std::vector<Estimates> estimate_sequences(const ModelFrame& model, std::span<const SequenceView> sequences,
                                          const Query& query) {
  return BatchEstimation<>(model, sequences, query).run();
}
PREDSTATE_PRECOMPILED(estimate_sequences);

}  // namespace predstate::detail
