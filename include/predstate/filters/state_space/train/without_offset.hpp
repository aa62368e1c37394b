#pragma once

#include <cmath>

#include "predstate/filters/state_space/train/marquardt.hpp"

namespace predstate::detail {

/// A plain integrator's offset is known only to within the readings' noise, and its error grows with time.
/// So unless the logs show one, readings of 0 are taken to mean no change.
template <PREDSTATE_DEFERRED>
Trainee without_offset(const Trainee& fitted, const InputEncoder& encoder, Runs runs, Index span) {
  constexpr Index rounds = 10;
  // In chi squared.
  constexpr double significant = 4;
  Trainee plain = fitted;
  Affine& drives = plain.filter.drives;
  if (plain.filter.fed > 0 || !plain.filter.units.empty() ||
      plain.filter.integrated_count() < drives.output_size() || encoder.projection) {
    return fitted;
  }
  Vector zeros = Vector::Zero(encoder.size());
  for (Index c = 0; c < encoder.channel_count(); ++c) {
    const Channel& channel = encoder.channels[c];
    zeros(c) = channel.reading == Channel::interval ? 0 : -channel.mean * channel.gain;
  }
  for (RunGroup& group : runs) {
    group.inputs.colwise() -= zeros;
  }
  const Index width = drives.input_size() + 1;
  for (Index label = 0; label < drives.output_size(); ++label) {
    drives.bias()(label) = plain.scales(label * width + width - 1) = 0;
  }
  Marquardt<>(plain, runs, span, Executor()).run(rounds);
  for (Index label = 0; label < drives.output_size(); ++label) {
    for (Index reading = 0; reading < drives.input_size(); ++reading) {
      drives.bias()(label) -= drives.weights()(label, reading) * zeros(reading);
    }
  }
  const double independent = static_cast<double>(count_steps(runs)) / fitted.correlation;
  return independent * std::log(typical(plain.fitted) / typical(fitted.fitted)) < significant ? plain
                                                                                              : fitted;
}

}  // namespace predstate::detail
