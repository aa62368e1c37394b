#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "predstate/core/estimates.hpp"
#include "predstate/core/limits.hpp"
#include "predstate/run/autoregression.hpp"
#include "predstate/run/channels.hpp"
#include "predstate/run/guard.hpp"

namespace predstate::detail {

/// What the encoding of a sequence carries from one step to the next.
struct EncoderMemory {
  std::vector<GuardMemory> guards;
  Vector history;
  double last_time = missing;

  void reset() {
    std::fill(guards.begin(), guards.end(), GuardMemory{});
    std::fill_n(history.data(), history.size(), 0);
    last_time = missing;
  }
};

struct InputEncoder;

template <class = void>
void encode_steps(const InputEncoder& encoder, Input observations, Pass pass, EncoderMemory* stream,
                  Output inputs, Output gaps, Scratch& scratch);

/// Turns raw observations into the inputs of filters. Their rows are: standardised channels with gaps
/// filled in, a flag for each channel that is often missing, category indicators, the label at the start
/// (in the first column only) and, if the caller leaves room for them, the channels' innovations.
/// Where the rows before the start label are too many, a projection stands in for them.
struct InputEncoder {
  Index observation_rows = 0;
  /// One for each observation row.
  std::vector<Guard> guards;
  std::vector<Channel> channels;
  std::vector<Categories> categories;
  Index start_rows = 0;
  Autoregression forward;
  Autoregression backward;
  std::optional<Affine> projection{};

  [[nodiscard]] EncoderMemory new_memory() const {
    EncoderMemory memory{std::vector<GuardMemory>(guards.size()), Vector(forward.memory_size())};
    memory.reset();
    return memory;
  }

  /// The leading rows of the inputs, which are continuous.
  [[nodiscard]] Index channel_count() const {
    return projection ? projection->output_size() : std::ssize(channels);
  }
  [[nodiscard]] Index innovation_rows() const { return projection ? 0 : std::ssize(channels); }
  [[nodiscard]] Index indicator_rows() const {
    Index rows = 0;
    for (const Categories& input : categories) {
      rows += input.count;
    }
    return rows;
  }
  /// Channels, flags and indicators, before any projection.
  [[nodiscard]] Index described_rows() const {
    return std::ssize(channels) + indicator_rows() +
           std::count_if(channels.begin(), channels.end(), [](const Channel& c) { return c.flagged; });
  }
  /// Rows without the innovations.
  [[nodiscard]] Index size() const { return (projection ? channel_count() : described_rows()) + start_rows; }

  /// Encodes a whole sequence. `gaps` gets each step's share of missing channels. For smoothing, later
  /// readings may confirm a doubtful one, and gaps that no flag marks are filled from both sides.
  template <class = void>
  void encode(Input observations, Pass pass, Output inputs, Output gaps, Scratch& scratch) const {
    encode_steps(*this, observations, pass, nullptr, inputs, gaps, scratch);
  }

  /// Causally encodes the next steps of a stream.
  template <class = void>
  void encode_next(Input observations, EncoderMemory& memory, Output inputs, Output gaps,
                   Scratch& scratch) const {
    encode_steps(*this, observations, Pass::causal, &memory, inputs, gaps, scratch);
  }

  /// Whether any part of these steps is encoded by itself as it is among them.
  [[nodiscard]] bool is_memoryless_on(Input observations) const {
    for (const Channel& channel : channels) {
      for (Index t = 0; channel.gain != 0 && t < observations.cols(); ++t) {
        if (channel.reading == Channel::interval || std::isnan(observations(channel.row, t))) {
          return false;
        }
      }
    }
    return are_beyond_doubt(guards, observations);
  }

  /// Writes the encoded label into the first column of a sequence's inputs.
  void set_start(Input label, Output inputs, const Scratch& scratch = {}) const {
    copy_columns(label, inputs.block(size() - start_rows, 0, start_rows, 1), scratch);
  }

  static void fields(auto& self, auto& archive) {
    archive(self.observation_rows, self.guards, self.channels, self.categories, self.start_rows, self.forward,
            self.backward, self.projection);
  }
  void validate() const {
    const auto is_row = [&](Index row) { return row >= 0 && row < observation_rows; };
    bool valid = observation_rows > 0 && observation_rows <= max_channels && start_rows >= 0 &&
                 start_rows <= max_rows && std::ssize(guards) == observation_rows &&
                 forward.size() == std::ssize(channels) && backward.size() == std::ssize(channels);
    for (const Guard& guard : guards) {
      valid = valid && (guard.witness < 0 || is_row(guard.witness));
    }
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
};

}  // namespace predstate::detail

#ifndef PREDSTATE_COMPILED
#include "predstate/run/encode_steps.hpp"
#endif
