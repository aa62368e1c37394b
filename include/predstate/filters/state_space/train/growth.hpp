#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/filters/state_space/train/predictive_start.hpp"

// How a filter is made and enlarged: hidden states first, then units.

namespace predstate::detail {

/// A filter of the corpus's sizes without hidden states, whose parameters are 0.
template <class = void>
StateSpaceFilter plain_shape(const Corpus& corpus, const std::vector<bool>& integrated, bool feeds_labels) {
  const InputEncoder& encoder = corpus.encoding().inputs;
  const Index labels = corpus.target_size();
  const Index fed = feeds_labels ? labels : 0;
  const Index linear = fed + encoder.size() - encoder.start_rows;
  StateSpaceFilter shape{Affine(labels, encoder.size()), Affine(0, linear), Affine(labels, linear)};
  shape.fed = fed;
  for (Index c = 0; !encoder.projection && c < std::ssize(encoder.channels); ++c) {
    if (const Channel& channel = encoder.channels[c];
        channel.reading == Channel::interval && channel.gain > 0 && channel.mean > 0) {
      shape.interval = c;
      shape.pace_gain = 1 / (channel.gain * channel.mean);
    }
  }
  for (Index label = 0; label < labels; ++label) {
    constexpr double longest_step = 1e6;
    shape.rules.push_back(integrated[label] ? StateRule{.kept = 1, .least_pace = 0, .most_pace = longest_step}
                                            : StateRule{});
    if (encoder.start_rows > 0) {
      shape.first.weights()(label, encoder.size() - labels + label) = 1;
    }
  }
  return shape;
}

/// Gives a plain shape `order` hidden states: the predictive ones, or without those, moving averages of the
/// readings over 2 to 256 steps.
template <class = void>
StateSpaceFilter with_hidden_states(const StateSpaceFilter& shape, Index order, const StateRule& rule,
                                    const PredictiveStart<>* start, Random random) {
  const Index labels = shape.label_count();
  const Index readings = shape.reading_count();
  StateSpaceFilter filter = shape;
  filter.hidden = order;
  filter.fed += order;
  filter.first = Affine(order + labels, shape.input_size());
  filter.arguments = Affine(0, filter.fed + readings);
  filter.drives = Affine(order + labels, filter.fed + readings);
  filter.rules.insert(filter.rules.begin(), order, rule);
  copy_columns(shape.first.parameters().topRows(labels), filter.first.parameters().middleRows(order, labels));
  Matrix& drives = filter.drives.parameters();
  if (start == nullptr) {
    for (Index i = 0; i < order; ++i) {
      const double rate = std::pow(128, -(static_cast<double>(i) + 0.5) / static_cast<double>(order)) / 2;
      drives(i, i) = -rate;
      for (Index reading = 0; reading < readings; ++reading) {
        drives(i, filter.fed + reading) = rate * random.normal();
      }
    }
    return filter;
  }
  const Affine found = start->drives(order);
  copy_columns(found.parameters().topLeftCorner(order + labels, order),
               drives.topLeftCorner(order + labels, order));
  copy_columns(found.parameters().topRightCorner(order + labels, readings + 1),
               drives.topRightCorner(order + labels, readings + 1));
  constexpr double slowest = 0.9999;
  const double shrink = std::min(slowest / spectral_radius(transition_of(filter)), 1.0);
  for (Index j = 0; j < order; ++j) {
    for (Index i = 0; i < order; ++i) {
      drives(i, j) = shrink * drives(i, j) - (i == j ? 1 - shrink : 0);
    }
  }
  return filter;
}

/// Adds a hidden state that follows a random mix of the regressors, and as yet changes nothing.
template <class = void>
StateSpaceFilter with_further_state(const StateSpaceFilter& filter, double rate, Random random) {
  StateSpaceFilter larger = filter;
  ++larger.hidden;
  ++larger.fed;
  larger.rules.insert(larger.rules.begin(), filter.rules.front());
  const auto shifted = [](const Affine& map, Index rows, Index columns) {
    Affine moved(map.output_size() + rows, map.input_size() + columns);
    copy_columns(map.parameters().topRows(map.output_size()),
                 moved.parameters().block(rows, columns, map.output_size(), map.input_size() + 1));
    return moved;
  };
  larger.first = shifted(filter.first, 1, 0);
  larger.arguments = shifted(filter.arguments, 0, 1);
  larger.drives = shifted(filter.drives, 1, 1);
  for (Index i = 0; i < larger.drives.input_size(); ++i) {
    const bool is_label = i >= larger.hidden && i < larger.fed;
    larger.drives.weights()(0, i) = i == 0 ? -rate : is_label ? 0 : rate * random.normal();
  }
  return larger;
}

/// A filter's states on all runs, and their changes from step to step.
struct StateSample {
  Matrix states;
  Matrix changes;
};

template <class = void>
StateSample sample_states(const StateSpaceFilter& filter, const Runs& runs) {
  StateSample sample{Matrix(filter.state_size(), count_steps(runs)),
                     Matrix(filter.state_size(), count_steps(runs))};
  Index next = 0;
  for (const RunGroup& group : runs) {
    const Matrix states = states_of(filter, group);
    for_each_step(group.packing, [&](Index /*lane*/, Index t, Index column) {
      for (Index row = 0; row < states.rows(); ++row) {
        sample.states(row, next) = states(row, column);
        sample.changes(row, next) = t == 0 ? 0 : states(row, column) - sample.states(row, next - 1);
      }
      ++next;
    });
  }
  return sample;
}

/// The same filter in hidden coordinates that have mean 0 and unit covariance on the runs, and that part
/// slow changes from fast ones.
template <class = void>
StateSpaceFilter whitened(StateSpaceFilter filter, const Runs& runs) {
  const Index order = filter.hidden;
  if (order == 0) {
    return filter;
  }
  const auto product = [](const Matrix& left, const Matrix& right) {
    Matrix result(left.rows(), right.cols());
    multiply(left, right, result);
    return result;
  };
  const StateSample sample = sample_states(filter, runs);
  const Matrix hidden = sample.states.topRows(order);
  const Matrix mean = hidden.rowwise().mean();
  const auto [values, vectors] = spectrum(covariance(hidden));
  if (values(0) <= least_mean_square) {
    return filter;
  }
  Matrix to_white = vectors.transpose();
  Matrix from_white = vectors;
  for (Index i = 0; i < order; ++i) {
    const double size = std::sqrt(std::max(values(i), 1e-12 * values(0) + 1e-24));
    to_white.row(i) /= size;
    from_white.col(i) *= size;
  }
  const Matrix turn = spectrum(covariance(product(to_white, sample.changes.topRows(order)))).vectors;
  to_white = product(turn.transpose(), to_white);
  from_white = product(from_white, turn);
  for (Affine* reader : {&filter.drives, &filter.arguments}) {
    Matrix& parameters = reader->parameters();
    const Matrix weights = parameters.leftCols(order);
    parameters.rightCols(1) += product(weights, mean);
    parameters.leftCols(order) = product(weights, from_white);
  }
  filter.first.parameters().topRightCorner(order, 1) -= mean;
  for (Affine* writer : {&filter.drives, &filter.first}) {
    writer->parameters().topRows(order) = product(to_white, writer->parameters().topRows(order));
  }
  return filter;
}

/// Adds units that look in random directions, and as yet change nothing. Unless they `read_inputs`, they see
/// only the hidden states, and stay so.
template <class = void>
StateSpaceFilter with_units(const StateSpaceFilter& filter, const std::vector<Unit>& added, bool read_inputs,
                            Random random) {
  const Index linear = filter.arguments.input_size();
  const Index earlier = filter.unit_count();
  StateSpaceFilter larger = filter;
  larger.units.insert(larger.units.end(), added.begin(), added.end());
  larger.arguments = Affine(larger.unit_count(), linear);
  larger.drives = Affine(filter.state_size(), linear + larger.unit_count());
  copy_columns(filter.drives.weights(),
               larger.drives.parameters().topLeftCorner(filter.state_size(), linear + earlier));
  larger.drives.bias() = filter.drives.bias();
  copy_columns(filter.arguments.parameters().topRows(earlier),
               larger.arguments.parameters().topRows(earlier));
  const double size = 1 / std::sqrt(static_cast<double>(filter.hidden + filter.reading_count()));
  for (Index j = earlier; j < larger.unit_count(); ++j) {
    // A bend often needs several units, so every second one looks nearly where an earlier one does.
    const Index model = earlier > 0 && (j - earlier) % 2 == 0 ? random.below(earlier) : -1;
    for (Index i = 0; i < linear; ++i) {
      if (i < filter.hidden || (i >= filter.fed && read_inputs)) {
        larger.arguments.weights()(j, i) =
            model >= 0 ? filter.arguments.weights()(model, i) * (1 + 0.1 * random.normal())
                       : size * random.normal();
      }
    }
    larger.arguments.bias()(j) =
        model >= 0 ? filter.arguments.bias()(model) + 1.5 * random.normal() : 0.5 * random.normal();
  }
  return larger;
}

/// Readies a filter for training: whitens it, and gives each parameter its size and its prior.
template <class = void>
Trainee prepared(const StateSpaceFilter& given, const Runs& runs, const std::vector<double>& label_changes,
                 const std::vector<bool>& is_fed) {
  // Precisions, in natural sizes. They are weak, and only settle what the logs leave open.
  constexpr double linear_prior = 0.02;
  constexpr double unit_prior = 0.05;
  constexpr double first_state_prior = 0.1;
  Trainee trainee{whitened(given, runs)};
  const StateSpaceFilter& filter = trainee.filter;
  const StateSample sample = sample_states(filter, runs);
  const Index linear = filter.arguments.input_size();
  const Index readings = filter.reading_count();
  const bool has_start = readings < filter.input_size();
  const bool has_many_starts = count_lanes(runs) >= 3 * (filter.input_size() + 1);
  StateSpaceFilter scales = filter;
  StateSpaceFilter priors = filter;
  const auto set = [&](Affine StateSpaceFilter::* map, Index row, Index column, double scale, double prior) {
    (scales.*map).parameters()(row, column) = scale;
    (priors.*map).parameters()(row, column) = scale > 0 ? prior / (scale * scale) : 0;
  };
  for (Index row = 0; row < filter.state_size(); ++row) {
    const Index label = row - filter.hidden;
    const double change =
        std::sqrt(sample.changes.row(row).squaredNorm() / static_cast<double>(sample.changes.cols()));
    const double size = label < 0                  ? std::max(change, 1e-4)
                        : filter.integrates(label) ? label_changes[label]
                                                   : 1;
    for (Index column = 0; column <= filter.drives.input_size(); ++column) {
      const bool is_unit = column >= linear && column < filter.drives.input_size();
      const bool is_label = column >= filter.hidden && column < filter.fed;
      const bool is_barred = is_label && (label < 0 || column == row || !is_fed[column - filter.hidden]);
      set(&StateSpaceFilter::drives, row, column, is_barred ? 0 : size, is_unit ? unit_prior : linear_prior);
    }
    for (Index column = 0; column <= filter.input_size(); ++column) {
      // The start of a label that drives nothing may lie anywhere, so nothing may depend on it.
      const Index started = column < filter.input_size() ? column - readings : -1;
      const bool is_barred =
          (label >= 0 && has_start) || (started >= 0 && filter.integrates(started) && !is_fed[started]);
      const bool is_free = !is_barred && (column >= readings || has_many_starts);
      if (!is_barred && !is_free && (label < 0 || !filter.integrates(label))) {
        // Too few runs show what the first readings do, so they do what later ones do.
        trainee.filter.first.weights()(row, column) = filter.drives.weights()(row, filter.fed + column);
      }
      set(&StateSpaceFilter::first, row, column, is_free ? 1 : 0,
          label < 0 ? first_state_prior : linear_prior);
    }
  }
  for (Index unit = 0; unit < filter.unit_count(); ++unit) {
    for (Index column = 0; column <= linear; ++column) {
      const bool is_label = column >= filter.hidden && column < filter.fed;
      const bool is_unread =
          column >= filter.fed && column < linear && filter.arguments.weights()(unit, column) == 0;
      set(&StateSpaceFilter::arguments, unit, column, is_label || is_unread ? 0 : 1, unit_prior);
    }
  }
  trainee.scales = parameters_of(scales);
  trainee.priors = parameters_of(priors);
  return trainee;
}

}  // namespace predstate::detail
