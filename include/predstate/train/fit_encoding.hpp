#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/train/counters.hpp"
#include "predstate/train/fit_autoregression.hpp"
#include "predstate/train/fit_scales.hpp"
#include "predstate/train/label_kinds.hpp"

namespace predstate::detail {

/// An encoding, and what only training needs of it.
struct FittedEncoding {
  Encoding encoding;
  std::vector<Guard> label_guards{};
  /// The junk in each observation row and in each label row.
  std::vector<Index> readings_set_aside{};
  std::vector<Index> labels_set_aside{};
};

/// For each categorical row, one more than the largest category number on any rank.
template <class = void>
std::vector<Categories> find_categories(const SequenceSource& source, const std::vector<Segment>& segments,
                                        const Executor& executor) {
  const std::vector<Index>& rows = source.schema().categorical;
  Matrix largest = Matrix::Zero(std::ssize(rows), 1);
  for (const Segment& segment : segments) {
    if (rows.empty() || !source.holds(segment.sequence)) {
      continue;
    }
    const Matrix observations = read_segment(source, segment).observations;
    for (Index t = 0; t < segment.length; ++t) {
      for (Index i = 0; i < largest.rows(); ++i) {
        if (const double category = observations(rows[i], t); !std::isnan(category)) {
          require(category >= 0 && category < max_categories && category == std::floor(category), "sequence ",
                  segment.sequence, ", step ", segment.first + t, ": observation ", rows[i],
                  " is categorical, but ", category, " is not a whole number from 0 to ", max_categories - 1);
          largest(i) = std::max(largest(i), category);
        }
      }
    }
  }
  largest = executor.gather(std::move(largest));
  std::vector<Categories> categories;
  categories.reserve(rows.size());
  for (Index i = 0; i < largest.rows(); ++i) {
    categories.push_back({rows[i], static_cast<Index>(largest.row(i).maxCoeff()) + 1});
  }
  return categories;
}

/// Whether a channel is missing on a third of the steps, mostly in long gaps after which it reads something
/// quite new. Filling those from the past would invent readings. One that is mostly there is better off
/// filled in.
template <class = void>
bool comes_and_goes(const Stretches& stretches, Index channel) {
  constexpr Index long_gap = 16;
  // In deviations: half the distance between two independent readings.
  constexpr double quite_new = 0.7;
  Index balance = 0;
  Index absence = 0;
  for (const Matrix& stretch : stretches) {
    const Index steps = stretch.cols();
    absence -= steps;
    for (Index first = 0, end = 0; first < steps; first = end + 1) {
      for (end = first; end < steps && std::isnan(stretch(channel, end));) {
        ++end;
      }
      const bool bridged = first > 0 && end < steps &&
                           std::abs(stretch(channel, end) - stretch(channel, first - 1)) < quite_new;
      balance += end - first >= long_gap && !bridged ? end - first : first - end;
      absence += 3 * (end - first);
    }
  }
  return balance > 0 && absence > 0;
}

/// Whether each label can learn what a row's gaps mean: some lie between its first and last steps in a
/// stretch. A sensor that starts late, but before the truth does, has none there.
inline bool is_missing_beside_every_label(const ColumnSurvey& sample, Index row) {
  for (Index label = 0; label < sample.labels.front().rows(); ++label) {
    bool is_sampled = false;
    bool has_gap = false;
    for (std::size_t i = 0; i < sample.labels.size() && !has_gap; ++i) {
      bool has_begun = false;
      bool was_missing = false;
      for (Index t = 0; t < sample.labels[i].cols() && !has_gap; ++t) {
        const bool is_known = !std::isnan(sample.labels[i](label, t));
        has_begun = has_begun || is_known;
        was_missing = has_begun && (was_missing || std::isnan(sample.observations[i](row, t)));
        has_gap = was_missing && is_known;
      }
      is_sampled = is_sampled || has_begun;
    }
    if (is_sampled && !has_gap) {
      return false;
    }
  }
  return true;
}

/// `sample` holds screened readings.
template <class = void>
void fit_gap_filling(InputEncoder& encoder, const Stretches& sample, const Executor& executor,
                     Random random) {
  // A few hundred steps for each weight of a prediction, in stretches that are long beside its memory.
  const Index wanted = std::clamp<Index>(400'000 / encoder.observation_rows, 2048, 16'384);
  constexpr Index longest_stretch = 512;
  std::vector<Segment> all;
  for (Index i = 0, position = 0; i < std::ssize(sample); position += sample[i++].cols()) {
    all.push_back({i, 0, sample[i].cols(), position});
  }
  Stretches stretches;
  for (const Segment& part : sample_segments(cut_up(all, longest_stretch), wanted, random)) {
    stretches.push_back(
        standardised(encoder.channels, sample[part.sequence].middleCols(part.first, part.length)));
  }
  for (Index c = 0; c < encoder.channel_count(); ++c) {
    Channel& channel = encoder.channels[c];
    channel.comes_and_goes = channel.flagged && comes_and_goes(stretches, c);
    for (Matrix& stretch : stretches) {
      if (channel.comes_and_goes) {
        stretch.row(c) = stretch.row(c).array().isNaN().select(0, stretch.row(c));
      }
    }
  }
  encoder.forward = fit_autoregression(stretches, executor);
  for (Matrix& stretch : stretches) {
    stretch.rowwise().reverseInPlace();
  }
  encoder.backward = fit_autoregression(stretches, executor);
}

/// Learns the units of a source whose schema has been checked.
template <class = void>
class EncodingFitter {
 public:
  EncodingFitter(const SequenceSource& source, const std::vector<Segment>& segments, const Executor& executor,
                 const Random& random)
      : source_(source), segments_(segments), executor_(executor), random_(random) {}

  [[nodiscard]] FittedEncoding fit(bool known_start, const std::vector<LabelRecogniser>& own_labels) const {
    const Schema& schema = source_.schema();
    FittedEncoding fitted{{schema, {.observation_rows = source_.observation_rows()}}};
    InputEncoder& inputs = fitted.encoding.inputs;
    inputs.categories = find_categories(source_, segments_, executor_);
    require(inputs.indicator_rows() <= max_total_categories, "the categorical rows have ",
            inputs.indicator_rows(), " categories in all; the limit is ", max_total_categories);
    const std::vector<Index> unread = unread_rows();
    ColumnSurvey columns = survey_columns(source_, segments_, unread, nullptr, executor_, random_);
    inputs.guards = columns.input_guards;
    const auto [readings, labels] =
        measure(raw_channels(inputs.guards, unread, schema.clock), columns, fitted);
    take_channels(inputs, readings, columns);
    fit_gap_filling(inputs, columns.observations, executor_, random_);

    LabelSurvey survey{schema, source_.tag_names(), std::move(columns.labels)};
    survey.circles.assign(columns.circles.begin() + inputs.observation_rows, columns.circles.end());
    survey.units = columns.units;
    for (const Channel& label : labels.channels) {
      survey.means.push_back(label.mean);
      survey.deviations.push_back(label.gain > 0 ? 1 / label.gain : 0);
    }
    fitted.encoding.labels = recognise_labels(survey, own_labels);
    inputs.start_rows = known_start ? fitted.encoding.labels.size() : 0;
    list_angles(fitted.encoding);
    return fitted;
  }

  /// A trained model's encoding, whose guards also admit what is normal in these logs.
  [[nodiscard]] FittedEncoding extend(const Encoding& known) const {
    FittedEncoding fitted{known};
    InputEncoder& inputs = fitted.encoding.inputs;
    std::vector<Index> unread(inputs.observation_rows);
    std::iota(unread.begin(), unread.end(), 0);
    for (const Channel& channel : inputs.channels) {
      std::erase(unread, channel.row);
    }
    ColumnSurvey columns = survey_columns(source_, segments_, unread, &known, executor_, random_);
    for (Index row = 0; row < inputs.observation_rows; ++row) {
      inputs.guards[row].widen_to(columns.input_guards[row]);
    }
    columns.input_guards = inputs.guards;
    static_cast<void>(measure(inputs.channels, columns, fitted));
    return fitted;
  }

 private:
  /// Categories, and the rows that count steps or time: on another day those would lie far from all examples.
  [[nodiscard]] std::vector<Index> unread_rows() const {
    const Schema& schema = source_.schema();
    std::vector<Index> rows = find_counters(source_, executor_);
    require(std::ssize(rows) + (schema.clock < 0 ? 0 : 1) < source_.observation_rows() || rows.empty(),
            "every observation row advances like a clock or a counter; list those that are sensors in the "
            "schema");
    rows.insert(rows.end(), schema.categorical.begin(), schema.categorical.end());
    return rows;
  }

  /// The scales of the channels and of the label rows. `fitted` gets the labels' guards and the counts of
  /// junk.
  [[nodiscard]] std::pair<Scales, Scales> measure(std::vector<Channel> channels, const ColumnSurvey& columns,
                                                  FittedEncoding& fitted) const {
    const Index clock = fitted.encoding.schema.clock;
    const ScaleSurvey<> inputs(std::move(channels), columns.input_guards);
    const ScaleSurvey<> labels(raw_channels(std::vector<Guard>(source_.label_rows()), {}, -1),
                               columns.label_guards);
    const Matrix totals = sum_over_segments(source_, segments_, executor_, [&](const Segment& segment) {
      Steps steps = read_segment(source_, segment);
      to_intervals(steps.observations, clock);
      steady_signs(columns.units, steps.labels);
      return stacked(inputs.sums(steps.observations), labels.sums(steps.labels));
    });
    std::pair scales(inputs.finish(totals.topRows(inputs.width())),
                     labels.finish(totals.bottomRows(labels.width())));
    fitted.label_guards = columns.label_guards;
    fitted.readings_set_aside = scales.first.set_aside;
    fitted.labels_set_aside = scales.second.set_aside;
    if (clock >= 0) {
      fitted.readings_set_aside[clock] = 0;
    }
    return scales;
  }

  void take_channels(InputEncoder& inputs, const Scales& scales, const ColumnSurvey& columns) const {
    // Rarer gaps give too few examples to learn what they mean.
    constexpr double least_missing = 0.01;
    const auto steps = static_cast<double>(total_steps(segments_));
    inputs.channels = scales.channels;
    for (Index c = 0; c < inputs.channel_count(); ++c) {
      Channel& channel = inputs.channels[c];
      channel.flagged =
          channel.gain != 0 && channel.reading != Channel::interval &&
          (scales.known_steps[c] < (1 - least_missing) * steps || lists(columns.telling, channel.row)) &&
          is_missing_beside_every_label(columns, channel.row);
    }
  }

  /// The model's schema lists the angles, directions and quaternions that were recognised beside those that
  /// were declared.
  static void list_angles(Encoding& encoding) {
    Schema& schema = encoding.schema;
    schema.directions = encoding.labels.units(direction_rows);
    schema.quaternions = encoding.labels.units(quaternion_rows);
    for (Index row = 0; row < encoding.inputs.observation_rows; ++row) {
      if (encoding.inputs.guards[row].period > 0 && !lists(schema.input_angles, row)) {
        schema.input_angles.push_back(row);
      }
    }
    for (Index row = 0; row < encoding.labels.label_rows(); ++row) {
      if (encoding.labels.period(row) > 0 && !lists(schema.angles, row)) {
        schema.angles.push_back(row);
      }
    }
  }

  const SequenceSource& source_;
  const std::vector<Segment>& segments_;
  const Executor& executor_;
  Random random_;
};

}  // namespace predstate::detail
