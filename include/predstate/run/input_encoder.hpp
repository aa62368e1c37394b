#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "predstate/run/autoregression.hpp"
#include "predstate/run/channels.hpp"

namespace predstate {

/// Whether an estimate may use later observations.
enum class Pass { smoothed, causal };

namespace detail {

/// Turns raw observations into the inputs of filters. Their rows are: standardised channels with gaps
/// filled in, a flag for each channel that is often missing, category indicators, the label at the start
/// (in the first column only) and, if the caller leaves room for them, the channels' innovations.
/// Where the rows before the start label are too many, a projection stands in for them.
struct InputEncoder {
  Index observation_rows = 0;
  std::vector<Channel> channels;
  std::vector<Categories> categories;
  Index start_rows = 0;
  Autoregression forward;
  Autoregression backward;
  std::optional<Affine> projection{};

  /// What a stream carries from one step to the next.
  struct Memory {
    std::vector<Channel::Memory> channels;
    Vector history;

    void reset() {
      std::fill(channels.begin(), channels.end(), Channel::Memory{});
      history.setZero();
    }
  };

  [[nodiscard]] Memory new_memory() const {
    return {std::vector<Channel::Memory>(channels.size()), Vector::Zero(forward.memory_size())};
  }

  /// The leading rows of the inputs, which are continuous.
  [[nodiscard]] Index channel_count() const { return projection ? projection->output_size() : readings(); }
  [[nodiscard]] Index innovation_rows() const { return projection ? 0 : readings(); }

  [[nodiscard]] Index indicator_rows() const {
    Index rows = 0;
    for (const Categories& input : categories) {
      rows += input.count;
    }
    return rows;
  }

  /// Channels, flags and indicators, before any projection.
  [[nodiscard]] Index described_rows() const {
    return readings() + indicator_rows() +
           std::count_if(channels.begin(), channels.end(), [](const Channel& c) { return c.flagged; });
  }

  /// Rows without the innovations.
  [[nodiscard]] Index size() const { return (projection ? channel_count() : described_rows()) + start_rows; }

  /// Causally encodes the next steps of a stream. `gaps` gets each step's share of missing channels.
  void encode_next(Input observations, Memory& memory, Output inputs, Output gaps, Scratch& scratch) const {
    encode_steps(observations, {Pass::causal, memory, true}, inputs, gaps, scratch);
  }

  /// Encodes a whole sequence. For smoothing, gaps that no flag marks are filled from both sides.
  void encode(Input observations, Pass pass, Output inputs, Output gaps, Scratch& scratch) const {
    Memory memory = new_memory();
    encode_steps(observations, {pass, memory, false}, inputs, gaps, scratch);
  }

  /// Whether encoding these steps could give something else if earlier steps had been read first.
  [[nodiscard]] bool depends_on_past(Input observations) const {
    for (const Channel& channel : channels) {
      for (Index t = 0; channel.gain != 0 && t < observations.cols(); ++t) {
        Channel::Memory strict{.steps_since = 0};
        if (channel.reading == Channel::Reading::interval ||
            std::isnan(channel.read(observations(channel.row, t), strict))) {
          return true;
        }
      }
    }
    return false;
  }

  /// Writes the encoded label into the first column of a sequence's inputs.
  void set_start(Input label, Output inputs) const {
    inputs.block(size() - start_rows, 0, start_rows, 1) = label;
  }

  static void fields(auto& self, auto& archive) {
    archive(self.observation_rows, self.channels, self.categories, self.start_rows, self.forward,
            self.backward, self.projection);
  }

  void validate() const {
    const auto is_row = [&](Index row) { return row >= 0 && row < observation_rows; };
    bool valid = observation_rows > 0 && observation_rows <= max_channels && start_rows >= 0 &&
                 start_rows <= max_rows && forward.size() == readings() && backward.size() == readings();
    for (const Channel& channel : channels) {
      valid = valid && is_row(channel.row);
    }
    for (const Categories& input : categories) {
      valid = valid && is_row(input.row) && input.count >= 0 && input.count <= max_categories;
    }
    require(valid && indicator_rows() <= max_total_categories && size() <= max_rows &&
                (!projection || projection->input_size() == described_rows()),
            "its inputs are described wrongly");
  }

 private:
  struct Reading {
    Pass pass;
    Memory& memory;
    /// Whether later steps will need the memory.
    bool goes_on;
  };

  [[nodiscard]] Index readings() const { return std::ssize(channels); }

  void encode_steps(Input observations, const Reading& reading, Output& inputs, Output& gaps,
                    Scratch& scratch) const {
    require(observations.rows() == observation_rows, "the observations are ", observations.rows(), " x ",
            observations.cols(), " but the model takes ", observation_rows,
            " rows; each step must be a column");
    if (!projection) {
      describe(observations, reading, inputs, inputs.bottomRows(inputs.rows() - size()), gaps, scratch);
      return;
    }
    constexpr Index block = 256;
    inputs.bottomRows(start_rows).setZero();
    for (Index first = 0; first < observations.cols(); first += block) {
      const Index count = std::min(block, observations.cols() - first);
      Temporary wide(scratch, projection->input_size(), count);
      describe(observations.middleCols(first, count), {reading.pass, reading.memory, true}, wide,
               wide.topRows(0), gaps.middleCols(first, count), scratch);
      projection->apply(wide, inputs.block(0, first, channel_count(), count));
    }
  }

  void describe(Input observations, const Reading& reading, Output inputs, Output innovations, Output gaps,
                Scratch& scratch) const {
    const bool has_gaps = standardise(observations, reading.memory, inputs, gaps);
    auto values = inputs.topRows(readings());
    if (has_gaps && reading.pass == Pass::smoothed && has_unflagged_gap(values)) {
      fill_from_both_sides(values, scratch);
    }
    if (has_gaps || reading.goes_on || innovations.rows() > 0) {
      forward.run(values, reading.memory.history.data(), innovations, scratch);
    }
  }

  /// Leaves NaN where a missing or wild reading is to be filled in, and returns whether any is.
  bool standardise(Input observations, Memory& memory, Output& inputs, Output& gaps) const {
    bool has_gaps = false;
    bool needs_filling = false;
    if (inputs.rows() > readings()) {
      inputs.bottomRows(inputs.rows() - readings()).setZero();
    }
    for (Index t = 0; t < observations.cols(); ++t) {
      gaps(0, t) = 0;
      Index row = readings();
      for (Index c = 0; c < readings(); ++c) {
        const Channel& channel = channels[c];
        inputs(c, t) = channel.read(observations(channel.row, t), memory.channels[c]);
        if (std::isnan(inputs(c, t))) [[unlikely]] {
          has_gaps = true;
          gaps(0, t) += 1;
          if (channel.flagged) {
            inputs(row, t) = 1;
          }
          if (channel.comes_and_goes) {
            inputs(c, t) = 0;
          } else {
            needs_filling = true;
          }
        }
        row += channel.flagged ? 1 : 0;
      }
      for (const Categories& input : categories) {
        const double category = observations(input.row, t);
        if (category >= 0 && category < static_cast<double>(input.count)) {
          inputs(row + static_cast<Index>(category), t) = 1;
        }
        row += input.count;
      }
    }
    if (has_gaps) {
      const auto is_sensor = [](const Channel& c) {
        return c.gain != 0 && c.reading != Channel::Reading::interval;
      };
      gaps /= std::max<double>(
          1, static_cast<double>(std::count_if(channels.begin(), channels.end(), is_sensor)));
    }
    return needs_filling;
  }

  [[nodiscard]] bool has_unflagged_gap(Input values) const {
    for (Index c = 0; c < readings(); ++c) {
      if (!channels[c].flagged && values.row(c).hasNaN()) {
        return true;
      }
    }
    return false;
  }

  /// Blends the predictions from both sides of each gap, trusting the nearer side more.
  void fill_from_both_sides(Output values, Scratch& scratch) const {
    const Index steps = values.cols();
    Matrix ahead = values;
    Matrix behind = values.rowwise().reverse();
    Vector memory = Vector::Zero(forward.memory_size());
    forward.run(ahead, memory.data(), ahead.topRows(0), scratch);
    memory.setZero(backward.memory_size());
    backward.run(behind, memory.data(), behind.topRows(0), scratch);
    for (Index c = 0; c < readings(); ++c) {
      for (Index first = 0, end = 0; !channels[c].flagged && first < steps; first = end + 1) {
        for (end = first; end < steps && std::isnan(values(c, end));) {
          ++end;
        }
        for (Index t = first; t < end; ++t) {
          const double inside = static_cast<double>(t - first + 1) / static_cast<double>(end - first + 1);
          const double share = end == steps ? 0 : first == 0 ? 1 : inside;
          values(c, t) = (1 - share) * ahead(c, t) + share * behind(c, steps - 1 - t);
        }
      }
    }
  }
};

}  // namespace detail

}  // namespace predstate
