#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "predstate/filters/carried/track.hpp"
#include "predstate/run/estimator.hpp"

namespace predstate::detail {

/// The estimator of one direction or rotation. The targets of other labels are 0.
struct CarriedSmoother {
  static constexpr std::string_view saved_name = "carried";

  CarriedFilter forward{};
  /// The weights of the past and the later rates in the turn from the smoothed attitude to the label.
  std::vector<double> taps = std::vector<double>(past_rates + later_rates);
  /// Its own first row among the targets of all labels.
  Index first_target = 0;
  Index target_rows = 0;

  [[nodiscard]] Index input_size() const { return forward.input_size(); }
  [[nodiscard]] Index output_size() const { return target_rows; }
  [[nodiscard]] Index leads() const { return forward.leads(); }
  [[nodiscard]] Index forward_size() const { return forward.state_at(nullptr).size(); }
  [[nodiscard]] Index backward_size() const { return hindsight_at(nullptr).size(); }
  [[nodiscard]] Index memory() const { return forward.memory(); }
  [[nodiscard]] CarriedHindsight hindsight_at(double* first) const {
    return {first, forward.reference_count()};
  }

  template <class = void>
  void smooth(const Run& run, Input inputs, Output outputs) const {
    for_each_lane(run, [&](Index lane, Scratch& scratch) {
      const Index steps = run.packing.length(lane);
      Temporary own(scratch, forward_size() + backward_size(), 1);
      const CarriedState state = forward.state_at(state_of(run.forward, own.data()));
      const auto inputs_at = [&](Index t) { return column_of(inputs, run.packing.column(lane, t)); };
      if (run.forward.steps == 0) {
        begin_with_hindsight(forward, inputs_at, steps, state, hindsight_at(own.data() + forward_size()),
                             scratch);
      }
      CarriedTrack track(forward, steps, scratch);
      track.pass_forward(inputs_at, run.forward.steps == 0, state);
      track.pass_backward(run.backward.steps == 0,
                          hindsight_at(state_of(run.backward, own.data() + forward_size())));
      for (Index t = 0; t < steps && run.packing.column(lane, t) < outputs.cols(); ++t) {
        double* targets = &outputs(0, run.packing.column(lane, t));
        std::fill_n(targets, target_rows, 0);
        kernels::targets_of_attitude(&forward.label, track.attitude(t, true, taps).data(),
                                     targets + first_target);
      }
    });
  }

  template <class = void>
  void filter(const Run& run, Input inputs, Output outputs) const {
    for_each_lane(run, [&](Index lane, Scratch& scratch) {
      Temporary own(scratch, forward_size(), 1);
      Temporary unread(scratch, forward.record_at(nullptr).size(), 1);
      const CarriedState state = forward.state_at(state_of(run.forward, own.data()));
      const StrideRecord record = forward.record_at(unread.data());
      for (Index t = 0; t < run.packing.length(lane); ++t) {
        const Index column = run.packing.column(lane, t);
        const bool is_first = run.forward.steps + t == 0;
        if (is_first) {
          forward.begin(column_of(inputs, column), state, scratch);
        }
        forward.advance(column_of(inputs, column), is_first, state, record, scratch);
        if (column < outputs.cols()) {
          write_leads(state, column_of(outputs, column), scratch);
        }
      }
    });
  }

  static void fields(auto& self, auto& archive) {
    archive(self.forward, self.taps, self.first_target, self.target_rows);
  }

  void validate() const {
    require(std::ssize(taps) == past_rates + later_rates && target_rows > 0 && target_rows <= max_rows &&
                first_target >= 0 && first_target <= target_rows - forward.target_size(),
            "the parts of a carried smoother do not fit together");
  }

 private:
  static double* state_of(const Carry& carry, double* spare) {
    return carry.state != nullptr ? carry.state : spare;
  }

  void write_leads(const CarriedState& state, std::span<double> outputs, Scratch& scratch) const {
    if (target_rows > forward.target_size()) {
      call(kernels::fill, scratch, 0.0, std::ssize(outputs), outputs);
    }
    for (Index lead = 0; lead < leads(); ++lead) {
      forward.estimate(state, lead, outputs.subspan(lead * target_rows + first_target, forward.target_size()),
                       scratch);
    }
  }

  template <class Work>
  static void for_each_lane(const Run& run, const Work& work) {
    const bool is_shared = run.executor.threads() > 1 && run.packing.lanes() > 1;
    (is_shared ? run.executor : Executor()).for_each(run.packing.lanes(), [&](Index lane) {
      Scratch own;
      work(lane, is_shared ? own : run.scratch);
    });
  }
};

}  // namespace predstate::detail
