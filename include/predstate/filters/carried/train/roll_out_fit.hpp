#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "predstate/filters/carried/train/tuner.hpp"

// What is learned from running the model over whole recordings.

namespace predstate::detail {

template <class = void>
void with_track(CarriedSmoother model, const Recording& recording,
                const std::function<void(CarriedTrack&)>& use) {
  if (CarriedFilter& filter = model.forward; recording.is_start_known) {
    filter.start_row = -1;
    filter.relies_on_start = true;
    kernels::targets_of_attitude(&filter.label, recording.label(0), filter.usual_start.data());
    for (Reference& reference : filter.references) {
      reference.start_tolerance = HUGE_VAL;
    }
  }
  Scratch scratch;
  std::vector<double> states(model.forward_size() + model.backward_size());
  const CarriedState state = model.forward.state_at(states.data());
  const auto inputs_at = [&](Index t) { return column_of(recording.inputs, t); };
  const CarriedHindsight later = model.hindsight_at(states.data() + model.forward_size());
  begin_with_hindsight(model.forward, inputs_at, recording.steps(), state, later, scratch);
  CarriedTrack track(model.forward, recording.steps(), scratch);
  track.pass_forward(inputs_at, true, state);
  track.pass_backward(true, later);
  use(track);
}

/// Errors of neighbouring steps are alike, so about one step in two strides is scored. The spacing is odd,
/// and so meets every place in a stride.
inline std::vector<Span> scored_spans(const CarriedFilter& filter, const Recording& recording) {
  return spans_of(recording, 2 * filter.stride - 1);
}

/// The smoothed and the causal errors, in turn. The causal ones are larger, and would otherwise decide alone.
template <class = void>
std::vector<Vector3> roll_out_misses(const CarriedSmoother& model, const Recording& recording) {
  constexpr double causal_weight = 0.4;
  std::vector<Vector3> misses;
  with_track(model, recording, [&](const CarriedTrack& track) {
    const auto causal_taps = std::span(model.forward.taps).first(past_rates);
    for (const auto [unused, t] : scored_spans(model.forward, recording)) {
      const Vector3 causal = recording.miss(track.attitude(t, false, causal_taps).data(), t);
      misses.push_back(recording.miss(track.attitude(t, true, model.taps).data(), t));
      misses.push_back({causal_weight * causal[0], causal_weight * causal[1], causal_weight * causal[2]});
    }
  });
  return misses;
}

/// One Gauss-Newton step on some taps, from each recording's examples: the visible part of each tap's rate,
/// and then the miss, in three columns.
template <class = void>
void improve_taps(const std::vector<Matrix>& parts, std::span<double> taps) {
  const Matrix examples = side_by_side(parts);
  const Index count = std::ssize(taps);
  if (examples.cols() == 0) {
    return;
  }
  std::vector<double> squares(examples.cols() / 3);
  for (Index i = 0; i < examples.cols(); ++i) {
    squares[i / 3] += examples(count, i) * examples(count, i);
  }
  const RobustLoss loss(squares);
  Matrix weighted = examples;
  for (Index i = 0; i < weighted.size(); ++i) {
    weighted(i) *= loss.weight(squares[i / (3 * weighted.rows())]);
  }
  Matrix moments = products_of_rows(weighted, examples);
  const Matrix cross = moments.block(0, count, count, 1);
  // A step that only chance supports is damped.
  const double ridge =
      1e-9 * moments(0, 0) + moments(count, count) / static_cast<double>(squares.size()) + 1e-20;
  moments.conservativeResize(count, count);
  const Matrix step = solve_damped(std::move(moments), ridge, cross);
  for (Index i = 0; i < count; ++i) {
    taps[i] += step(i);
  }
}

inline Matrix tap_examples(const CarriedSmoother& model, const Recording& recording,
                           const CarriedTrack& track, bool is_smoothed, Index lead,
                           std::span<const double> taps) {
  std::vector<Span> spans = scored_spans(model.forward, recording);
  std::erase_if(spans, [&](const Span& span) { return span.last < lead; });
  Matrix examples(std::ssize(taps) + 1, 3 * std::ssize(spans));
  for (Index i = 0; i < std::ssize(spans); ++i) {
    const Index label = spans[i].last;
    const Index t = label - lead;
    for (Index row = 0; row < examples.rows(); ++row) {
      const Vector3 turn = row < std::ssize(taps)
                               ? recording.visible(track.rates(t) + 3 * row, label)
                               : recording.miss(track.attitude(t, is_smoothed, taps).data(), label);
      for (Index axis = 0; axis < 3; ++axis) {
        examples(row, 3 * i + axis) = turn[axis];
      }
    }
  }
  return examples;
}

/// Improves the smoothed taps, and those of the leads from `first` up to `end`.
template <class = void>
void fit_taps(CarriedSmoother& model, const Recordings& recordings, Index first, Index end,
              const Executor& executor) {
  const auto taps_of = [&](Index lead) {
    return lead == end ? std::span(model.taps)
                       : std::span(model.forward.taps).subspan(lead * past_rates, past_rates);
  };
  std::vector<std::vector<Matrix>> examples(end - first + 1, std::vector<Matrix>(recordings.size()));
  executor.for_each(std::ssize(recordings), [&](Index i) {
    with_track(model, recordings[i], [&](const CarriedTrack& track) {
      for (Index lead = first; lead <= end; ++lead) {
        examples[lead - first][i] =
            tap_examples(model, recordings[i], track, lead == end, lead == end ? 0 : lead, taps_of(lead));
      }
    });
  });
  for (Index lead = first; lead <= end; ++lead) {
    improve_taps(examples[lead - first], taps_of(lead));
  }
}

/// The taps of each further lead, a few leads at a time to bound the memory.
template <class = void>
void fit_forecasts(CarriedSmoother& model, const Recordings& recordings, Index leads,
                   const Executor& executor) {
  constexpr Index together = 16;
  constexpr int rounds = 3;
  std::vector<double>& taps = model.forward.taps;
  for (Index first = 1; first < leads; first += together) {
    const Index end = std::min(first + together, leads);
    while (model.forward.leads() < end) {
      taps.resize(taps.size() + past_rates);
      std::copy_n(taps.end() - 2 * past_rates, past_rates, taps.end() - past_rates);
    }
    for (int round = 0; round < rounds; ++round) {
      fit_taps(model, recordings, first, end, executor);
    }
  }
}

/// The attitude counts as lost where a reference's average strays much further than it did in training, once
/// the filter had settled.
template <class = void>
void fit_lost_tolerances(CarriedSmoother& model, const Recordings& recordings) {
  constexpr Index settling = 32;
  constexpr double nearly_all = 0.999;
  // Twice as far, and at least a tenth of a radian.
  constexpr double margin = 4;
  constexpr double least = 0.01;
  std::vector<Reference>& references = model.forward.references;
  std::vector<std::vector<double>> misfits(references.size(), {0});
  for (const Recording& recording : recordings) {
    with_track(model, recording, [&](CarriedTrack& track) {
      for (Index stride = std::min(settling, track.strides() / 2); stride < track.strides(); ++stride) {
        for (std::size_t i = 0; i < misfits.size(); ++i) {
          misfits[i].push_back(track.record_of(stride).misfits[i]);
        }
      }
    });
  }
  for (std::size_t i = 0; i < misfits.size(); ++i) {
    references[i].lost_tolerance = std::max(margin * quantile(misfits[i], nearly_all), least);
  }
}

}  // namespace predstate::detail
