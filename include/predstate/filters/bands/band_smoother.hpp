#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "predstate/filters/bands/band_filter.hpp"
#include "predstate/filters/bands/band_head.hpp"
#include "predstate/filters/bands/band_readout.hpp"
#include "predstate/run/estimator.hpp"
#include "predstate/run/row_stack.hpp"

namespace predstate::detail {

/// A band filter in both directions, and heads on its features. Unlike `Smoother` it is decimated: it keeps
/// only the summaries that differ, and runs a head once for all the steps that share them.
class BandSmoother {
 public:
  using Heads = RowStack<BandHead>;
  static constexpr std::string_view saved_name = "bands";

  BandSmoother() = default;
  /// The causal heads give the estimate of the current step and then of each later one.
  BandSmoother(BandFilter filter, Heads combiner, Heads causal)
      : filter_(std::move(filter)), combiner_(std::move(combiner)), causal_(std::move(causal)) {
    connect();
  }

  [[nodiscard]] const BandFilter& bands() const { return filter_; }

  [[nodiscard]] Index input_size() const { return filter_.input_size(); }
  [[nodiscard]] Index output_size() const { return combiner_.output_size(); }
  [[nodiscard]] Index leads() const { return causal_.output_size() / output_size(); }
  [[nodiscard]] Index forward_size() const { return filter_.state_size(); }
  [[nodiscard]] Index backward_size() const { return filter_.state_size(); }
  [[nodiscard]] Index memory() const { return filter_.memory(); }

  template <class = void>
  void smooth(const Run& run, Input inputs, Output outputs) const {
    for (Index lane = 0; lane < run.packing.lanes(); ++lane) {
      Sweep ahead(*this, run, lane, Direction::forward);
      Sweep behind(*this, run, lane, Direction::backward);
      share_out(run, lane, 2,
                [&](Index task, Scratch& scratch) { read(task == 0 ? ahead : behind, inputs, scratch); });
      estimate(ahead, behind, both_ways_, combiner_, outputs);
    }
  }

  template <class = void>
  void filter(const Run& run, Input inputs, Output outputs) const {
    for (Index lane = 0; lane < run.packing.lanes(); ++lane) {
      Sweep ahead(*this, run, lane, Direction::forward);
      read(ahead, inputs, run.scratch);
      estimate(ahead, ahead, one_way_, causal_, outputs);
    }
  }

  static void fields(const BandSmoother& self, auto& archive) {
    archive(self.filter_, self.combiner_, self.causal_);
  }
  static void fields(BandSmoother& self, auto& archive) {
    archive(self.filter_, self.combiner_, self.causal_);
    self.connect();
  }

 private:
  /// One lane in one direction, with the summary at its first step and after each stride that ends later.
  struct Sweep {
    const Run& run;
    Index lane;
    Direction direction;
    Index length;
    Index stride;
    Carry carry;
    Temporary<> summaries;

    Sweep(const BandSmoother& smoother, const Run& whole, Index number, Direction way)
        : run(whole),
          lane(number),
          direction(way),
          length(whole.packing.length(number)),
          stride(smoother.filter_.shape().stride),
          carry(way == Direction::forward ? whole.forward : whole.backward),
          summaries(whole.scratch, smoother.filter_.shape().summary_size(), length / stride + 2) {}

    /// The column of the summary that holds at a step, which is counted from the lane's first.
    [[nodiscard]] Index place(Index t) const {
      const Index read = direction == Direction::forward ? t : length - 1 - t;
      return ((carry.steps + 1) % stride + read) / stride;
    }
  };

  void connect() {
    both_ways_ = BandReadout(filter_.options(), input_size(), true);
    one_way_ = BandReadout(filter_.options(), input_size(), false);
    require(combiner_.input_size() == both_ways_.output_size() &&
                causal_.input_size() == one_way_.output_size() && output_size() > 0 &&
                causal_.output_size() % output_size() == 0,
            "the parts of a band smoother do not fit together");
  }

  template <class Task>
  static void share_out(const Run& run, Index lane, Index count, const Task& task) {
    constexpr Index worth_a_thread = 1024;
    if (run.executor.threads() == 1 || run.packing.length(lane) < worth_a_thread) {
      for (Index i = 0; i < count; ++i) {
        task(i, run.scratch);
      }
      return;
    }
    run.executor.for_each(count, [&](Index i) {
      Scratch own;
      task(i, own);
    });
  }

  template <class = void>
  [[gnu::flatten]] void read(Sweep& sweep, Input inputs, Scratch& scratch) const {
    Temporary own(scratch, filter_.state_size(), 1);
    const std::span state(sweep.carry.state != nullptr ? sweep.carry.state : own.data(), own.size());
    for (Index t = 0, kept = 0, due = sweep.stride - 1 - sweep.carry.steps % sweep.stride; t < sweep.length;
         ++t) {
      const auto observation =
          column_of(inputs, sweep.run.packing.column(sweep.lane, t, sweep.direction)).first(input_size());
      if (t == 0 && sweep.carry.steps == 0) {
        filter_.begin(observation, state, scratch);
      }
      filter_.push(observation, state, scratch);
      if (t == 0 || t == due) {
        copy_values(state.data(), sweep.summaries.rows(), column_of(sweep.summaries, kept++).data(), scratch);
      }
      due += t == due ? sweep.stride : 0;
    }
  }

  template <class = void>
  static void estimate(const Sweep& ahead, const Sweep& behind, const BandReadout& readout,
                       const Heads& heads, Output& outputs) {
    // A block of steps has about twice this many different features, which stay in the cache.
    constexpr Index strides_in_block = 128;
    const Packing& packing = ahead.run.packing;
    Index steps = ahead.length;
    while (steps > 0 && packing.column(ahead.lane, steps - 1) >= outputs.cols()) {
      --steps;
    }
    const Index block = strides_in_block * ahead.stride;
    share_out(ahead.run, ahead.lane, divide_up(steps, block), [&](Index number, Scratch& scratch) {
      const Index first = number * block;
      const Index count = std::min(block, steps - first);
      Temporary features(scratch, readout.output_size(), std::min(count, 2 * strides_in_block + 1));
      Temporary<Index> sources(scratch, count, 1);
      Index different = 0;
      std::pair<Index, Index> last{-1, -1};
      for (Index t = 0; t < count; ++t) {
        const std::pair places{ahead.place(first + t), behind.place(first + t)};
        if (std::exchange(last, places) != places) {
          readout.describe(column_of(ahead.summaries, places.first),
                           column_of(behind.summaries, places.second), column_of(features, different++),
                           scratch);
        }
        sources(t, 0) = different - 1;
      }
      Temporary estimates(scratch, outputs.rows(), different);
      heads.apply(features.leftCols(different), estimates, scratch);
      for (Index t = 0; t < count; ++t) {
        copy_values(column_of(estimates, sources(t, 0)).data(), outputs.rows(),
                    column_of(outputs, packing.column(ahead.lane, first + t)).data(), scratch);
      }
    });
  }

  BandFilter filter_;
  Heads combiner_;
  Heads causal_;
  BandReadout both_ways_;
  BandReadout one_way_;
};

}  // namespace predstate::detail
