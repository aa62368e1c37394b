#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "predstate/filters/kalman/belief_kernels.hpp"
#include "predstate/run/history.hpp"

namespace predstate::detail::kalman {

/// A step costs the cube of the state's size.
inline constexpr Index most_coordinates = 48;
inline constexpr Index most_hypotheses = 256;

/// An extended Kalman filter with learned models. Its state holds the outputs, the moments, the change that
/// the last step expected, the controls' history and the belief.
struct KalmanFilter {
  using Scalar = double;
  static constexpr std::string_view saved_name = "kalman filter";
  static constexpr bool estimates_own_step = true;

  Index input_rows = 0;
  Index output_rows = 0;
  /// The first input row of the start label, if the shape has one.
  Index start_row = 0;
  Shape shape{};
  std::vector<Coordinate> coordinates{};
  std::vector<Monomial> terms{};
  std::vector<Sensor> sensors{};
  std::vector<Control> controls{};
  History history{};
  /// The covariance that a step adds, the moments before any reading, and the states that a search tries.
  std::vector<double> noise{};
  std::vector<double> prior{};
  std::vector<double> seeds{};

  [[nodiscard]] Index input_size() const { return input_rows; }
  [[nodiscard]] Index state_size() const { return output_rows + trace_size() + belief_size(); }
  /// Enough steps to find a place from rare sightings.
  [[nodiscard]] static Index memory() { return 512; }
  /// The rows after the outputs that smoothing needs: the moments, the change and the history.
  [[nodiscard]] Index trace_size() const { return shape.moments_size() + shape.size + shape.sight; }

  template <class = void>
  void start(Input /*first*/, Output states, Scratch& scratch) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      clear(column_of(states, lane), scratch);
    }
  }

  template <class = void>
  void step(Index t, Input states, Input observations, Output next, Scratch& scratch) const {
    for (Index lane = 0; lane < states.cols(); ++lane) {
      call(kernels::copy, scratch, column_of(states, lane), state_size(), column_of(next, lane));
      advance(t == 0, column_of(observations, lane), column_of(next, lane), scratch);
    }
  }

  template <class = void>
  void clear(std::span<double> state, Scratch& scratch) const {
    call(kernels::fill, scratch, 0.0, state_size(), state);
    call(kernels::forget_belief, scratch, sizes(), prior, state.last(belief_size()));
  }

  /// One step of one sequence, in place. Before the first, the state must be clear.
  template <class = void>
  void advance(bool is_first, std::span<const double> inputs, std::span<double> state,
               Scratch& scratch) const {
    require(!shape.supplied || scratch.recorder() == nullptr,
            "a Kalman filter with functions of your own cannot be recorded");
    const auto moments = state.subspan(output_rows, shape.moments_size());
    const auto change = state.subspan(output_rows + shape.moments_size(), shape.size);
    const auto belief = state.last(belief_size());
    Temporary probe(scratch, shape.probe_size(), 1);
    Temporary work(scratch, work_size(), 1);
    Temporary readings(scratch, shape.sensors + std::ssize(controls), 1);
    if (!controls.empty()) {
      const auto past = history_in(state);
      const auto values = column_of(readings, 0).first(controls.size());
      call(kernels::read_controls, scratch, controls, std::ssize(controls), inputs, values);
      if (is_first) {
        call(kernels::start_history, scratch, std::ssize(controls), shape.sight, values, past);
      }
      history.push(past, values, past, scratch);
      call(kernels::copy, scratch, past, shape.sight, probe);
    }
    if (!is_first) {
      call(kernels::predict_belief, scratch, sizes(), coordinates, terms, noise, probe, belief, change, work);
      call(kernels::discard_immoderate, scratch, shape.size, change);
    } else if (shape.has_start) {
      call(kernels::start_belief_at, scratch, sizes(), coordinates, inputs.subspan(start_row, output_rows),
           belief);
    }
    if (!sensors.empty()) {
      call(kernels::read_sensors, scratch, sensors, shape.sensors, inputs, readings);
      if (!seeds.empty()) {
        call(kernels::search_seeds, scratch, sizes(), coordinates, terms, sensors, readings, seeds, probe,
             belief, work);
      }
      call(kernels::correct_belief, scratch, sizes(), coordinates, terms, sensors, readings, prior, probe,
           belief, work);
    }
    call(kernels::prune_belief, scratch, sizes(), coordinates, prior, belief, work);
    call(kernels::summarise_belief, scratch, sizes(), coordinates, belief, moments, work);
    call(kernels::write_state_labels, scratch, sizes(), coordinates, moments, state.first(output_rows));
  }

  /// The outputs of the steps after a state, one below another.
  template <class = void>
  void forecast(std::span<double> state, std::span<double> outputs, Scratch& scratch) const {
    const auto moments = state.subspan(output_rows, shape.moments_size());
    const Index count = std::ssize(controls);
    Temporary probe(scratch, shape.probe_size(), 1);
    Temporary work(scratch, work_size(), 1);
    Temporary mean(scratch, shape.size, 1);
    Temporary values(scratch, count, 1);
    call(kernels::copy, scratch, moments, shape.size, mean);
    if (count > 0) {
      call(kernels::copy, scratch, history_in(state), shape.sight, probe);
    }
    for (; !outputs.empty(); outputs = outputs.subspan(output_rows)) {
      if (count > 0) {
        call(kernels::fade_controls, scratch, controls, count, probe, values);
        history.push(column_of(probe, 0), column_of(values, 0), column_of(probe, 0), scratch);
      }
      call(kernels::forecast_mean, scratch, sizes(), coordinates, terms, probe, mean, work);
      if (count > 0 && !sensors.empty()) {
        call(kernels::expect_controls, scratch, sizes(), coordinates, terms, sensors, controls, count, mean,
             probe, work);
      }
      call(kernels::write_state_labels, scratch, sizes(), coordinates, mean, outputs.first(output_rows));
    }
  }

  static void fields(auto& self, auto& archive) {
    require(!self.shape.supplied, "a Kalman filter with functions of your own cannot be saved");
    archive(self.input_rows, self.output_rows, self.start_row, self.shape, self.coordinates, self.terms,
            self.sensors, self.controls, self.history, self.noise, self.prior, self.seeds);
  }

  void validate() const {
    require(has_valid_sizes() && has_valid_terms() && has_valid_sensors(),
            "the parts of a Kalman filter do not fit together");
  }

 private:
  [[nodiscard]] std::span<const kernels::KalmanShape> sizes() const {
    return {static_cast<const kernels::KalmanShape*>(&shape), 1};
  }
  [[nodiscard]] Index belief_size() const { return kernels::hypothesis_place(&shape, shape.hypotheses); }
  [[nodiscard]] Index work_size() const { return 2 * shape.moments_size() + 2 * shape.size + 2; }
  [[nodiscard]] std::span<double> history_in(std::span<double> state) const {
    return state.subspan(output_rows + shape.moments_size() + shape.size, shape.sight);
  }

  static constexpr Index longest_history = 4096;

  static bool is_within(Index value, Index least, Index end) { return value >= least && value < end; }

  [[nodiscard]] bool has_valid_sizes() const {
    const Index size = shape.size;
    return is_within(size, 1, most_coordinates + 1) && is_within(shape.labels, 1, size + 1) &&
           is_within(input_rows, 1, max_rows) && is_within(output_rows, 1, 2 * size + 1) &&
           std::ssize(coordinates) == size && history.input_size() == std::ssize(controls) &&
           shape.sight == history.state_size() &&
           is_within(shape.sight, std::ssize(controls), longest_history) &&
           shape.lifted == shape.sight + Sight::count && shape.bases == shape.base_of(size) &&
           shape.sensors == std::ssize(sensors) &&
           is_within(shape.hypotheses, seeds.empty() ? 1 : 2, most_hypotheses + 1) &&
           is_within(shape.seeds, 0, max_rows) && std::ssize(seeds) == shape.seeds * size &&
           std::ssize(noise) == size * size && std::ssize(prior) == shape.moments_size() &&
           kernels::are_moderate(prior.data(), std::ssize(prior)) &&
           is_within(shape.interval, -1, shape.sight) &&
           (!shape.has_start || is_within(start_row, 0, input_rows - output_rows + 1));
  }

  [[nodiscard]] bool has_valid_terms() const {
    bool valid = true;
    for (const Monomial& term : terms) {
      valid = valid && is_within(term.degree, 0, Monomial::most_factors + 1);
      for (Index i = 0; valid && i < term.degree; ++i) {
        valid = is_within(term.bases[i], 0, shape.bases);
      }
    }
    Index targets = 0;
    for (Index i = 0; i < shape.size; ++i) {
      const Coordinate& own = coordinates[i];
      valid = valid && is_within(own.end_term, 0, std::ssize(terms) + 1) &&
              is_within(own.first_term, 0, own.end_term + 1) && is_within(own.gain, -1, shape.size) &&
              (i >= shape.labels || own.target == targets);
      targets += i >= shape.labels ? 0 : own.is_angle ? 2 : 1;
    }
    return valid && targets == output_rows;
  }

  [[nodiscard]] bool has_valid_sensors() const {
    bool valid = true;
    for (const Sensor& own : sensors) {
      valid = valid && is_within(own.row, 0, input_rows - (own.is_pair ? 1 : 0)) &&
              is_within(own.flag, -1, input_rows) && is_within(own.end_term, 0, std::ssize(terms) + 1) &&
              is_within(own.noise_term, 0, own.end_term + 1) &&
              is_within(own.first_term, 0, own.noise_term + 1) && is_within(own.dimensions, 0, 4) &&
              is_within(own.heading, -1, shape.size);
      for (const Index axis : own.axes) {
        valid = valid && is_within(axis, 0, shape.size);
      }
    }
    for (const Control& own : controls) {
      valid = valid && is_within(own.row, 0, input_rows) && is_within(own.sensor, -1, shape.sensors);
    }
    return valid;
  }
};

}  // namespace predstate::detail::kalman
