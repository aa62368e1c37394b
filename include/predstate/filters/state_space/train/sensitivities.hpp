#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/detail/vector_kernels.hpp"
#include "predstate/filters/state_space/state_space_filter.hpp"
#include "predstate/filters/state_space/train/runs.hpp"
#include "predstate/run/roll_out.hpp"

namespace predstate::detail {

/// Calls `visit` with each parameter of a filter: M, P and the first step's map, each row by row with its
/// bias last.
template <class Model, class Visit>
void for_each_parameter(Model& filter, const Visit& visit) {
  for (auto* map : {&filter.drives, &filter.arguments, &filter.first}) {
    for (Index row = 0; row < map->output_size(); ++row) {
      for (Index column = 0; column <= map->input_size(); ++column) {
        visit(map->parameters()(row, column));
      }
    }
  }
}

inline Index parameter_count(const StateSpaceFilter& filter) {
  Index count = 0;
  for_each_parameter(filter, [&](double /*parameter*/) { ++count; });
  return count;
}

inline Vector parameters_of(const StateSpaceFilter& filter) {
  Vector values(parameter_count(filter));
  Index i = 0;
  for_each_parameter(filter, [&](double parameter) { values(i++) = parameter; });
  return values;
}

inline StateSpaceFilter with_parameters(StateSpaceFilter filter, const Vector& values) {
  Index i = 0;
  for_each_parameter(filter, [&](double& parameter) { parameter = values(i++); });
  return filter;
}

/// Each step's state, once it has read that step.
template <class = void>
Matrix states_of(const StateSpaceFilter& filter, const RunGroup& group) {
  return rolled_out(filter, {group.packing, Direction::forward, Timing::after}, group.inputs);
}

template <class = void>
std::vector<Matrix> states_of(const StateSpaceFilter& filter, const Runs& runs,
                              const Executor& executor = {}) {
  std::vector<Matrix> states(runs.size());
  executor.for_each(std::ssize(runs), [&](Index i) { states[i] = states_of(filter, runs[i]); });
  return states;
}

inline double slope_of(const Unit& unit, double z) {
  if (unit.shape <= Unit::step) {
    const double inverse = 1 / std::sqrt(1 + z * z);
    return unit.shape == Unit::ramp ? (1 + z * inverse) / 2 : inverse * inverse * inverse;
  }
  const double near = std::clamp(z, -unit.reach, unit.reach);
  return unit.shape == Unit::square ? 2 * near : 3 * near * near;
}

/// What each step of a roll-out read: (v, w) and P v. A lane's first step has nothing of use.
struct StepTerms {
  Matrix regressors;
  Matrix arguments;
};

template <class = void>
StepTerms step_terms(const StateSpaceFilter& filter, const RunGroup& group, const Matrix& states) {
  const Packing& packing = group.packing;
  Matrix before = states;
  for (Index t = 1; t < packing.steps(); ++t) {
    std::copy_n(&states(0, packing.offset(t - 1)), states.rows() * packing.active(t),
                &before(0, packing.offset(t)));
  }
  StepTerms terms{Matrix(filter.drives.input_size(), states.cols()),
                  Matrix(filter.unit_count(), states.cols())};
  Scratch scratch;
  filter.regress(before, group.inputs, terms.regressors, terms.arguments, scratch);
  return terms;
}

/// The derivatives of the states by the parameters. They run forward beside the state, so they need no tape
/// and have no limit on memory. Single precision is enough, since they only choose the direction of a step.
template <class = void>
class Sensitivities {
 public:
  using Floats = MatrixOf<float>;

  /// `states` are those of the filter on the group.
  Sensitivities(const StateSpaceFilter& filter, const RunGroup& group, const Matrix& states)
      : filter_(filter),
        inputs_(group.inputs),
        terms_(step_terms(filter, group, states)),
        size_(filter.state_size()),
        linear_(filter.arguments.input_size()),
        width_(filter.drives.input_size() + 1),
        rows_(padded_count(filter)),
        now_(rows_, size_),
        next_(rows_, size_),
        direct_(Floats::Constant(rows_, size_, tiny)),
        transition_(round_up(size_, lanes), size_),
        through_units_(transition_.rows(), filter.unit_count()),
        regressors_(Floats::Zero(width_ + 2 * lanes, 2)) {
    const auto narrowed = [](const Affine& map, Index rows) {
      Floats weights = Floats::Zero(rows, map.input_size());
      copy_columns(map.weights(), weights.topRows(map.output_size()), Scratch());
      return weights;
    };
    drives_ = narrowed(filter.drives, transition_.rows());
    arguments_ = narrowed(filter.arguments, filter.unit_count());
    transition_.setZero();
    regressors_(width_ - 1, 0) = regressors_(linear_, 1) = 1;
  }

  /// The rows of a derivative: the parameters, and padding.
  static Index padded_count(const StateSpaceFilter& filter) {
    const Index count = parameter_count(filter);
    const Index before_first = count - filter.state_size() * (filter.input_size() + 1);
    return round_up(std::max(count, before_first + lanes), lanes);
  }

  /// Of one state, after the latest step.
  [[nodiscard]] const float* of(Index state) const { return &now_(0, state); }

  /// Begins a lane, whose first step is this column.
  void start(Index column) {
    const Index count = filter_.input_size() + 1;
    now_.setZero();
    for (Index i = 0, place = parameter_count(filter_) - size_ * count; i < size_; ++i, place += count) {
      kernels::copy(&inputs_(0, column), count - 1, &now_(place, i));
      now_(place + count - 1, i) = 1;
    }
  }

  void step(Index column) {
    const double* regressors = &terms_.regressors(0, column);
    kernels::copy(regressors, width_ - 1, &regressors_(0, 0));
    kernels::copy(regressors, linear_, &regressors_(0, 1));
    linearise(column);
    const double pace = 1 + filter_.pace_gain * inputs_(filter_.interval, column);
    // Labels that are neither fed back nor integrated pass nothing on.
    Index carried = filter_.fed;
    for (Index i = 0; i < size_; ++i) {
      const StateRule& rule = filter_.rules[i];
      const auto own_pace = static_cast<float>(std::clamp(pace, rule.least_pace, rule.most_pace));
      write_direct(i, own_pace);
      for (Index k = 0; own_pace != 1 && k < filter_.fed; ++k) {
        transition_(i, k) *= own_pace;
      }
      transition_(i, i) = (i < filter_.fed ? transition_(i, i) : 0) + static_cast<float>(rule.kept);
      carried = rule.kept != 0 ? std::max(carried, i + 1) : carried;
    }
    compute<float>({now_.data(), rows_, transition_.data(), transition_.rows(), 1, direct_.data(), rows_,
                    next_.data(), rows_, rows_, carried, size_});
    now_.swap(next_);
  }

 private:
  using Block = kernels::Block<float>;
  static constexpr Index lanes = packet_size<float>;
  /// Stands for 0, and keeps derivatives that die away clear of subnormal numbers, which are slow.
  static constexpr float tiny = 1e-20F;

  /// The derivatives of the drives by the units' arguments, and by the fed states.
  void linearise(Index column) {
    const Index units = filter_.unit_count();
    const Index height = transition_.rows();
    for (Index j = 0; j < units; ++j) {
      const auto slope = static_cast<float>(slope_of(filter_.units[j], terms_.arguments(j, column)));
      kernels::scale_into(&drives_(0, linear_ + j), height, slope, &through_units_(0, j));
    }
    compute<float>({through_units_.data(), height, arguments_.data(), 1, units, drives_.data(), height,
                    transition_.data(), height, height, units, filter_.fed});
  }

  /// The derivative of one state's step, with the earlier state held fixed.
  void write_direct(Index state, float pace) {
    // Whole blocks are written. What they spill is zeros, or is written over by the next unit.
    const auto write = [](const float* from, Index count, float factor, float* to) {
      for (Index i = 0; i < count; i += lanes) {
        store(to + i, kernels::load(from + i) * factor + Block(tiny));
      }
    };
    float* direct = &direct_(0, state);
    write(&regressors_(0, 0), width_, pace, direct + state * width_);
    for (Index j = 0; j < filter_.unit_count(); ++j) {
      write(&regressors_(0, 1), linear_ + 1, pace * through_units_(state, j),
            direct + size_ * width_ + j * (linear_ + 1));
    }
  }

  const StateSpaceFilter& filter_;
  const Matrix& inputs_;
  StepTerms terms_;
  Index size_;
  Index linear_;
  Index width_;
  Index rows_;
  Floats now_;
  Floats next_;
  Floats direct_;
  Floats transition_;
  Floats through_units_;
  /// (v, w, 1) and (v, 1), each followed by zeros.
  Floats regressors_;
  Floats drives_;
  Floats arguments_;
};

}  // namespace predstate::detail
