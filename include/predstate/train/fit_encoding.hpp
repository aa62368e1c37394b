#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/run/encoding.hpp"
#include "predstate/train/fit_autoregression.hpp"
#include "predstate/train/segments.hpp"

namespace predstate::detail {

inline bool lists(const std::vector<Index>& rows, Index row) {
  return std::find(rows.begin(), rows.end(), row) != rows.end();
}

/// A channel for each row, two for an angle and none for a category, all still in the user's units.
inline std::vector<Channel> raw_channels(Index rows, const std::vector<Index>& angles,
                                         const std::vector<Index>& skipped, Index clock) {
  std::vector<Channel> channels;
  for (Index row = 0; row < rows; ++row) {
    if (lists(angles, row)) {
      channels.push_back({row, Channel::Reading::cosine});
      channels.push_back({row, Channel::Reading::sine});
    } else if (!lists(skipped, row)) {
      channels.push_back({row, row == clock ? Channel::Reading::interval : Channel::Reading::plain});
    }
  }
  return channels;
}

inline Matrix read_channels(const std::vector<Channel>& channels, const Matrix& raw) {
  Matrix values(std::ssize(channels), raw.cols());
  std::vector<Channel::Memory> memory(channels.size());
  for (Index t = 0; t < raw.cols(); ++t) {
    for (Index c = 0; c < values.rows(); ++c) {
      values(c, t) = channels[c].read(raw(channels[c].row, t), memory[c]);
    }
  }
  return values;
}

/// Finds each channel's mean and scale: roughly from a sample, then exactly from all steps, leaving out
/// those that the sample shows to be wild.
class ChannelSurvey {
 public:
  ChannelSurvey(std::vector<Channel> channels, const std::vector<Steps>& sample, Matrix Steps::*part)
      : channels_(std::move(channels)), part_(part) {
    std::vector<std::vector<double>> values(channels_.size());
    for (const Steps& steps : sample) {
      const Matrix read = read_channels(channels_, steps.*part);
      for (Index i = 0; i < read.size(); ++i) {
        if (!std::isnan(read(i))) {
          values[i % read.rows()].push_back(read(i));
        }
      }
    }
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      centre_roughly(channels_[c], values[c]);
    }
  }

  /// For each channel, the sums of its values to the powers 0, 1, 2 and 4.
  [[nodiscard]] Matrix sums(const Steps& steps) const {
    const Matrix values = read_channels(channels_, steps.*part_);
    Matrix totals = Matrix::Zero(4, values.rows());
    for (Index t = 0; t < values.cols(); ++t) {
      for (Index c = 0; c < values.rows(); ++c) {
        if (const double value = values(c, t); !std::isnan(value)) {
          totals(0, c) += 1;
          totals(1, c) += value;
          totals(2, c) += value * value;
          totals(3, c) += value * value * value * value;
        }
      }
    }
    return totals;
  }

  [[nodiscard]] std::vector<Channel> finish(Input totals, Index steps) const {
    std::vector<Channel> channels = channels_;
    for (Index c = 0; c < std::ssize(channels); ++c) {
      Channel& channel = channels[c];
      const double count = std::max(totals(0, c), 1.0);
      const double mean = totals(1, c) / count;
      const double deviation = std::sqrt(std::max(totals(2, c) / count - mean * mean, 0.0));
      // The size of the rare events, if those are what makes the channel vary.
      const double peak = std::sqrt(totals(3, c) / totals(2, c));
      const bool is_clock = channel.reading == Channel::Reading::interval;
      channel.mean += mean / channel.gain;
      if (!(deviation / channel.gain > (is_clock ? 1e-4 : 1e-14) * std::abs(channel.mean))) {
        channel.gain = 0;
        continue;
      }
      channel.gain /= deviation;
      channel.largest_jump = 100 * std::max(1.0, peak / deviation);
      channel.flagged = !is_clock && totals(0, c) < 0.99 * static_cast<double>(steps);
    }
    return channels;
  }

 private:
  static void centre_roughly(Channel& channel, std::vector<double>& values) {
    if (values.empty()) {
      return;
    }
    const auto ranked = [&](std::size_t rank) {
      std::nth_element(values.begin(), values.begin() + static_cast<Index>(rank), values.end());
      return values[rank];
    };
    const std::size_t tail = std::min(values.size() / 200 + 1, (values.size() - 1) / 2);
    const double span = ranked(values.size() - 1 - tail) - ranked(tail);
    channel.mean = ranked(values.size() / 2);
    if (span > 0) {
      channel.gain = 1 / span;
      channel.largest_jump = 1e4;
    }
  }

  std::vector<Channel> channels_;
  Matrix Steps::*part_;
};

inline std::vector<ValueCode> value_codes(const std::vector<Channel>& channels) {
  const auto scale = [](const Channel& channel) { return channel.gain > 0 ? 1 / channel.gain : 0; };
  std::vector<ValueCode> codes;
  for (const Channel& channel : channels) {
    if (channel.reading == Channel::Reading::sine) {
      codes.back().sine_mean = channel.mean;
      codes.back().scale = std::hypot(codes.back().scale, scale(channel)) / std::numbers::sqrt2;
    } else {
      codes.push_back({channel.reading == Channel::Reading::cosine, channel.mean, 0, scale(channel)});
    }
  }
  return codes;
}

/// For each categorical row, one more than the largest category number on any rank.
inline std::vector<Categories> find_categories(const SequenceSource& source,
                                               const std::vector<Segment>& segments,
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
  for (Index i = 0; i < largest.rows(); ++i) {
    categories.push_back({rows[i], static_cast<Index>(largest.row(i).maxCoeff()) + 1});
  }
  return categories;
}

/// Whether most of a channel's missing steps lie in long gaps, after which it reads something quite new.
inline bool comes_and_goes(const std::vector<Matrix>& sequences, Index channel) {
  constexpr Index long_gap = 16;
  Index balance = 0;
  for (const Matrix& sequence : sequences) {
    const auto values = sequence.row(channel);
    for (Index first = 0, end = 0; first < values.size(); first = end + 1) {
      for (end = first; end < values.size() && std::isnan(values(end));) {
        ++end;
      }
      const bool bridged =
          first > 0 && end < values.size() && std::abs(values(end) - values(first - 1)) < 0.7;
      balance += end - first >= long_gap && !bridged ? end - first : first - end;
    }
  }
  return balance > 0;
}

inline void fit_gap_filling(InputEncoder& encoder, const std::vector<Steps>& sample,
                            const Executor& executor) {
  std::vector<Matrix> sequences;
  sequences.reserve(sample.size());
  for (const Steps& steps : sample) {
    sequences.push_back(read_channels(encoder.channels, steps.observations));
  }
  for (Index c = 0; c < encoder.channel_count(); ++c) {
    Channel& channel = encoder.channels[c];
    channel.comes_and_goes = channel.flagged && comes_and_goes(sequences, c);
    for (Matrix& sequence : sequences) {
      if (channel.comes_and_goes) {
        sequence.row(c) = sequence.row(c).array().isNaN().select(0, sequence.row(c));
      }
    }
  }
  encoder.forward = fit_autoregression(sequences, executor);
  for (Matrix& sequence : sequences) {
    sequence.rowwise().reverseInPlace();
  }
  encoder.backward = fit_autoregression(sequences, executor);
}

/// Learns the units of some segments of a source whose schema has been checked.
inline Encoding fit_encoding(const SequenceSource& source, const std::vector<Segment>& wholes,
                             bool known_start, const Executor& executor, Random random) {
  const Schema& schema = source.schema();
  const bool has_tags = source.kind() == LabelKind::tags;
  require(std::ssize(source.tag_names()) <= max_tags, "there are ", source.tag_names().size(),
          " different tags; the limit is ", max_tags);

  const std::vector<Segment> segments = cut_up(wholes, 512);
  Encoding encoding{schema, {.observation_rows = source.observation_rows()}, {.kind = source.kind()}};
  encoding.inputs.categories = find_categories(source, segments, executor);
  require(encoding.inputs.indicator_rows() <= max_total_categories, "the categorical rows have ",
          encoding.inputs.indicator_rows(), " categories in all; the limit is ", max_total_categories);

  const Index sample_steps = std::clamp<Index>(400'000 / source.observation_rows(), 2048, 16'384);
  const std::vector<Steps> sample =
      read_everywhere(source, sample_segments(segments, sample_steps, random), executor);
  const ChannelSurvey inputs(
      raw_channels(source.observation_rows(), schema.input_angles, schema.categorical, schema.clock), sample,
      &Steps::observations);
  const ChannelSurvey labels(raw_channels(has_tags ? 0 : source.label_rows(), schema.angles, {}, -1), sample,
                             &Steps::labels);

  const Index label_channels = labels.sums(sample.front()).cols();
  const Matrix totals = sum_over_segments(source, segments, executor, [&](const Segment& segment) {
    const Steps steps = read_segment(source, segment);
    return side_by_side({inputs.sums(steps), labels.sums(steps)});
  });
  const Index steps = total_steps(segments);

  encoding.inputs.channels = inputs.finish(totals.leftCols(totals.cols() - label_channels), steps);
  const std::vector<Channel> label_rows = labels.finish(totals.rightCols(label_channels), steps);
  for (Index c = 0; c < label_channels; ++c) {
    require(totals.rightCols(label_channels)(0, c) > 0, "label ", label_rows[c].row,
            " is missing at every step");
  }
  encoding.labels.values = value_codes(label_rows);
  encoding.labels.tag_names = source.tag_names();
  std::sort(encoding.labels.tag_names.begin(), encoding.labels.tag_names.end());
  encoding.inputs.start_rows = known_start ? encoding.labels.size() : 0;
  fit_gap_filling(encoding.inputs, sample, executor);
  return encoding;
}

}  // namespace predstate::detail
