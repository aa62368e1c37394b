#pragma once

#include <string_view>
#include <utility>

#include "predstate/core/limits.hpp"
#include "predstate/filters/kalman/backward_pass.hpp"
#include "predstate/run/estimator.hpp"

namespace predstate::detail::kalman {

template <class = void>
void run_filter(const KalmanFilter& filter, const Run& run, Input inputs, Output& outputs);
template <class = void>
void run_smoother(const KalmanFilter& filter, const Run& run, Input inputs, Output& outputs);

/// A learned Kalman filter and its backward pass, as an estimator.
class KalmanSmoother {
 public:
  static constexpr std::string_view saved_name = "kalman";

  KalmanSmoother() = default;
  KalmanSmoother(KalmanFilter filter, Index leads) : filter_(std::move(filter)), leads_(leads) {}

  [[nodiscard]] const KalmanFilter& forward() const { return filter_; }

  [[nodiscard]] Index input_size() const { return filter_.input_rows; }
  [[nodiscard]] Index output_size() const { return filter_.output_rows; }
  [[nodiscard]] Index leads() const { return leads_; }
  [[nodiscard]] Index forward_size() const { return filter_.state_size(); }
  [[nodiscard]] Index backward_size() const { return backward_carry_size(filter_.shape); }
  [[nodiscard]] static Index memory() { return KalmanFilter::memory(); }

  template <class = void>
  void smooth(const Run& run, Input inputs, Output outputs) const {
    run_smoother(filter_, run, inputs, outputs);
  }
  template <class = void>
  void filter(const Run& run, Input inputs, Output outputs) const {
    run_filter(filter_, run, inputs, outputs);
  }

  static void fields(auto& self, auto& archive) { archive(self.filter_, self.leads_); }
  void validate() const {
    require(leads_ > 0 && leads_ <= max_forecast + 1, "a Kalman smoother has no estimate");
  }

 private:
  KalmanFilter filter_;
  Index leads_ = 1;
};

/// Takes a lane forward, and calls `visit(column, state)` after each step. The state changes in place, since
/// the roll-out would keep all its hypotheses for every step.
template <class Visit>
void sweep_lane(const KalmanFilter& filter, const Run& run, Input inputs, Index lane, const Visit& visit) {
  Temporary own(run.scratch, run.forward.state != nullptr ? 0 : filter.state_size(), 1);
  const std::span state(run.forward.state != nullptr ? run.forward.state : own.data(),
                        static_cast<std::size_t>(filter.state_size()));
  if (run.forward.steps == 0) {
    filter.clear(state, run.scratch);
  }
  for (Index t = 0; t < run.packing.length(lane); ++t) {
    const Index column = run.packing.column(lane, t);
    filter.advance(run.forward.steps + t == 0, column_of(inputs, column), state, run.scratch);
    visit(column, state);
  }
}

template <class>
void run_filter(const KalmanFilter& filter, const Run& run, Input inputs, Output& outputs) {
  const Index rows = filter.output_rows;
  for (Index lane = 0; lane < run.packing.lanes(); ++lane) {
    sweep_lane(filter, run, inputs, lane, [&](Index column, std::span<double> state) {
      if (column < outputs.cols()) {
        const std::span<double> written = column_of(outputs, column);
        call(kernels::copy, run.scratch, state.first(rows), rows, written.first(rows));
        if (outputs.rows() > rows) {
          filter.forecast(state, written.subspan(rows), run.scratch);
        }
      }
    });
  }
}
PREDSTATE_PRECOMPILED(run_filter);

template <class>
void run_smoother(const KalmanFilter& filter, const Run& run, Input inputs, Output& outputs) {
  const Shape& shape = filter.shape;
  Temporary traces(run.scratch, filter.trace_size(), run.packing.steps());
  Temporary moments(run.scratch, shape.moments_size(), 1);
  Temporary own(run.scratch, backward_carry_size(shape), 1);
  double* carry = run.backward.state != nullptr ? run.backward.state : own.data();
  for (Index lane = 0; lane < run.packing.lanes(); ++lane) {
    Index t = 0;
    sweep_lane(filter, run, inputs, lane, [&](Index /*column*/, std::span<double> state) {
      std::copy_n(&state[filter.output_rows], traces.rows(), &traces(0, t++));
    });
    if (run.backward.steps == 0) {
      std::fill_n(carry, own.size(), 0);
    }
    BackwardPass<> pass(filter, carry, run.scratch);
    while (t-- > 0) {
      const Index column = run.packing.column(lane, t);
      pass.step(&traces(0, t), column_of(inputs, column).data(), moments.data());
      if (column < outputs.cols()) {
        kernels::write_state_labels(&shape, filter.coordinates.data(), moments.data(), &outputs(0, column));
      }
    }
  }
}
PREDSTATE_PRECOMPILED(run_smoother);

}  // namespace predstate::detail::kalman
