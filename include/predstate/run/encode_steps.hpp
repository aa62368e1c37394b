#pragma once

#include <algorithm>
#include <cmath>

#include "predstate/run/input_encoder.hpp"

namespace predstate::detail {

/// The stages of encoding some steps: intervals, screening, standardising, filling gaps, and the other rows.
template <class = void>
class EncodingStages {
 public:
  EncodingStages(const InputEncoder& encoder, Pass pass, EncoderMemory& memory, bool goes_on,
                 Scratch& scratch)
      : encoder_(encoder),
        channels_(std::ssize(encoder.channels)),
        pass_(pass),
        memory_(memory),
        goes_on_(goes_on),
        scratch_(scratch) {
    for (const Channel& channel : encoder.channels) {
      flags_ += channel.flagged ? 1 : 0;
      sensors_ += channel.gain != 0 && channel.reading != Channel::interval ? 1 : 0;
      clock_ = channel.reading == Channel::interval ? &channel : clock_;
    }
  }

  void run(Input observations, Output& inputs, Output& gaps) {
    const Index steps = observations.cols();
    if (!encoder_.projection) {
      read_channels(observations, inputs.topRows(channels_ + flags_),
                    inputs.bottomRows(inputs.rows() - encoder_.size()), gaps);
      indicate(observations, inputs.middleRows(channels_ + flags_, encoder_.indicator_rows()));
    } else {
      // Indicators can be far more numerous than the observations, so only a few steps have them at a time.
      constexpr Index block = 256;
      Temporary channels(scratch_, channels_ + flags_, steps);
      read_channels(observations, channels, channels.topRows(0), gaps);
      for (Index first = 0; first < steps; first += block) {
        const Index count = std::min(block, steps - first);
        Temporary described(scratch_, encoder_.projection->input_size(), count);
        copy_columns(channels.middleCols(first, count), described.topRows(channels.rows()), scratch_);
        indicate(observations.middleCols(first, count), described.bottomRows(encoder_.indicator_rows()));
        encoder_.projection->apply(described, inputs.block(0, first, encoder_.channel_count(), count),
                                   scratch_);
      }
    }
    const Index start_rows = encoder_.start_rows;
    for (Index t = 0; start_rows > 0 && t < steps; ++t) {
      call(kernels::fill, scratch_, 0.0, start_rows,
           column_of(inputs, t).subspan(encoder_.size() - start_rows, start_rows));
    }
  }

 private:
  /// `inputs` are the channels and their flags.
  void read_channels(Input observations, Output inputs, Output innovations, Output& gaps) {
    if (clock_ == nullptr) {
      standardise(observations, inputs, gaps);
    } else {
      Temporary readings(scratch_, observations.rows(), observations.cols());
      read_intervals(observations, clock_->row, clock_->mean, memory_.last_time, readings, scratch_);
      standardise(readings, inputs, gaps);
    }
    Output values = inputs.topRows(channels_);
    const bool needs_filling = !goes_on_ && any_gap(gaps) && has_gap(values, /*flagged_too=*/true);
    if (needs_filling && pass_ == Pass::smoothed && has_gap(values, /*flagged_too=*/false)) {
      fill_from_both_sides(values);
    }
    if (needs_filling || goes_on_ || innovations.rows() > 0) {
      encoder_.forward.run(values, memory_.history.data(), innovations, scratch_);
    }
  }

  void standardise(Input readings, Output& inputs, Output& gaps) {
    Temporary screened(scratch_, readings.rows(), readings.cols());
    screen(encoder_.guards, memory_.guards, readings, screened, scratch_);
    if (pass_ == Pass::smoothed && has_junk(readings, screened)) {
      restore_confirmed(encoder_.guards, readings, screened);
    }
    const double share = 1 / std::max(static_cast<double>(sensors_), 1.0);
    for (Index t = 0; t < readings.cols(); ++t) {
      call(kernels::standardise, scratch_, encoder_.channels, channels_, column_of(screened, t), share,
           column_of(inputs, t), column_of(gaps, t));
    }
  }

  void indicate(Input observations, Output indicators) const {
    Index row = 0;
    for (const Categories& input : encoder_.categories) {
      for (Index t = 0; t < observations.cols(); ++t) {
        call(kernels::indicate, scratch_, column_of(observations, t).subspan(input.row, 1), input.count,
             column_of(indicators, t).subspan(row, input.count));
      }
      row += input.count;
    }
  }

  static bool any_gap(const Output& gaps) {
    for (Index t = 0; t < gaps.cols(); ++t) {
      if (gaps(0, t) > 0) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool has_gap(const Output& values, bool flagged_too) const {
    for (Index c = 0; c < channels_; ++c) {
      for (Index t = 0; (flagged_too || !encoder_.channels[c].flagged) && t < values.cols(); ++t) {
        if (std::isnan(values(c, t))) {
          return true;
        }
      }
    }
    return false;
  }

  /// Blends the predictions from both sides of each gap, trusting the nearer side more.
  void fill_from_both_sides(Output& values) const {
    const Index steps = values.cols();
    const auto filled = [&](const Autoregression& model, bool reversed) {
      Matrix all(channels_, steps);
      for (Index t = 0; t < steps; ++t) {
        std::copy_n(&values(0, reversed ? steps - 1 - t : t), channels_, &all(0, t));
      }
      std::vector<double> memory(model.memory_size());
      model.run(all, memory.data(), all.topRows(0), scratch_);
      return all;
    };
    const Matrix ahead = filled(encoder_.forward, false);
    const Matrix behind = filled(encoder_.backward, true);
    for (Index c = 0; c < channels_; ++c) {
      for (Index first = 0, end = 0; !encoder_.channels[c].flagged && first < steps; first = end + 1) {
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

  const InputEncoder& encoder_;
  Index channels_;
  Index flags_ = 0;
  Index sensors_ = 0;
  const Channel* clock_ = nullptr;
  Pass pass_;
  EncoderMemory& memory_;
  /// Whether later steps will need the memory.
  bool goes_on_;
  Scratch& scratch_;
};

/// Without the memory of a `stream`, the steps are a whole sequence.
template <class>
void encode_steps(const InputEncoder& encoder, Input observations, Pass pass, EncoderMemory* stream,
                  Output inputs, Output gaps, Scratch& scratch) {
  require(observations.rows() == encoder.observation_rows, "the observations are ", observations.rows(),
          " x ", observations.cols(), " but the model takes ", encoder.observation_rows,
          " rows; each step must be a column");
  EncoderMemory own = stream != nullptr ? EncoderMemory() : encoder.new_memory();
  EncodingStages<>(encoder, pass, stream != nullptr ? *stream : own, stream != nullptr, scratch)
      .run(observations, inputs, gaps);
}

}  // namespace predstate::detail
