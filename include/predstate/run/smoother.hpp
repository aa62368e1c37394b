#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/run/message_passing.hpp"

namespace predstate::detail {

/// The estimator of every method: a front end that maps each step's inputs, two filters, and heads that
/// read their tape. The combiner sees both directions; causal heads see only the forward one.
template <Filter Forward, Filter Backward, Transform<typename Forward::Scalar> Combiner,
          Transform<double, typename Forward::Scalar> Front,
          Transform<typename Forward::Scalar> Causal = Combiner>
class Smoother {
 public:
  using Scalar = typename Forward::Scalar;
  using Filters = MessagePassing<Forward, Backward>;
  static constexpr std::string_view saved_name = "smoother";

  Smoother() = default;
  /// The causal heads' outputs, stacked, are the estimate of the current step and then of each later one.
  Smoother(Front front, Filters filters, Combiner combiner, std::vector<Causal> causal)
      : front_(std::move(front)),
        filters_(std::move(filters)),
        combiner_(std::move(combiner)),
        causal_(std::move(causal)) {
    validate();
  }

  [[nodiscard]] const Front& front() const { return front_; }
  [[nodiscard]] const Filters& filters() const { return filters_; }
  [[nodiscard]] const Combiner& combiner() const { return combiner_; }
  [[nodiscard]] const std::vector<Causal>& causal_heads() const { return causal_; }
  [[nodiscard]] const std::vector<double>& end_shares() const { return end_shares_; }

  /// Where a step has only d later ones, its smoothed estimate takes `shares[d]` of the causal one.
  void lean_on_filter(std::vector<double> shares) {
    end_shares_ = std::move(shares);
    validate();
  }

  [[nodiscard]] Index input_size() const { return front_.input_size(); }
  [[nodiscard]] Index output_size() const { return combiner_.output_size(); }
  [[nodiscard]] Index leads() const { return causal_rows() / output_size(); }
  [[nodiscard]] Index forward_size() const { return filters_.forward.state_size(); }
  [[nodiscard]] Index backward_size() const { return filters_.backward.state_size(); }
  [[nodiscard]] Index memory() const { return filters_.memory(); }

  void smooth(const Run& run, Input inputs, Output outputs) const {
    Temporary<Scalar> tape(run.scratch, filters_.tape_rows(), inputs.cols());
    apply_in_blocks(front_, run, inputs.topRows(input_size()), filters_.observations(tape));
    filters_.pass_both_ways(run, tape);
    apply_in_blocks(combiner_, run, tape.leftCols(outputs.cols()), outputs);
    if (!end_shares_.empty()) {
      mix_ends(run, tape.topRows(filters_.causal_rows()), outputs);
    }
  }

  void filter(const Run& run, Input inputs, Output outputs) const {
    Temporary<Scalar> tape(run.scratch, filters_.causal_rows(), inputs.cols());
    apply_in_blocks(front_, run, inputs.topRows(input_size()), filters_.observations(tape));
    filters_.pass_forward(run, tape);
    for (Index head = 0, row = 0; outputs.cols() > 0 && head < std::ssize(causal_);
         row += causal_[head++].output_size()) {
      apply_in_blocks(causal_[head], run, tape, outputs.middleRows(row, causal_[head].output_size()));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.front_, self.filters_, self.combiner_, self.causal_, self.end_shares_);
  }

  void validate() const {
    filters_.validate();
    bool fits = front_.output_size() == filters_.forward.input_size() &&
                combiner_.input_size() == filters_.tape_rows() && output_size() > 0 &&
                causal_rows() % output_size() == 0 &&
                (end_shares_.empty() || (!causal_.empty() && causal_.front().output_size() >= output_size()));
    for (const Causal& head : causal_) {
      fits = fits && head.input_size() == filters_.causal_rows();
    }
    require(fits, "the parts of a smoother do not fit together");
  }

 private:
  [[nodiscard]] Index causal_rows() const {
    Index rows = 0;
    for (const Causal& head : causal_) {
      rows += head.output_size();
    }
    return rows;
  }

  void mix_ends(const Run& run, InputOf<Scalar> tape, Output& outputs) const {
    Temporary causal(run.scratch, causal_.front().output_size(), 1);
    for (Index lane = 0; lane < run.packing.lanes(); ++lane) {
      for (Index t = 0; t < std::min(run.packing.length(lane), std::ssize(end_shares_) - run.backward.steps);
           ++t) {
        if (const Index column = run.packing.column(lane, t, Direction::backward); column < outputs.cols()) {
          causal_.front().apply(tape.middleCols(column, 1), causal, run.scratch);
          for (Index row = 0; row < outputs.rows(); ++row) {
            outputs(row, column) +=
                end_shares_[run.backward.steps + t] * (causal(row, 0) - outputs(row, column));
          }
        }
      }
    }
  }

  template <class Map, class From, class To>
  static void apply_in_blocks(const Map& map, const Run& run, const From& inputs, To&& outputs) {
    constexpr Index block = 1024;
    if (run.executor.threads() == 1 || inputs.cols() <= block) {
      map.apply(inputs, outputs, run.scratch);
      return;
    }
    run.executor.for_each(divide_up(inputs.cols(), block), [&](Index i) {
      const Index count = std::min(block, inputs.cols() - i * block);
      Scratch scratch;
      map.apply(inputs.middleCols(i * block, count), outputs.middleCols(i * block, count), scratch);
    });
  }

  Front front_;
  Filters filters_;
  Combiner combiner_;
  std::vector<Causal> causal_;
  std::vector<double> end_shares_;
};

}  // namespace predstate::detail
