#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/run/encoding.hpp"
#include "predstate/train/find_angles.hpp"
#include "predstate/train/find_units.hpp"
#include "predstate/train/fit_guards.hpp"
#include "predstate/train/segments.hpp"

namespace predstate::detail {

/// What a sample shows of each column: whether it is an angle, and what is normal for it. The columns are the
/// observation rows, with the clock as its intervals, and then the label rows.
struct ColumnSurvey {
  std::vector<Circle> circles{};
  std::vector<Guard> input_guards{};
  std::vector<Guard> label_guards{};
  /// Observation rows whose junk tells something of the labels.
  std::vector<Index> telling{};
  /// The sample, with NaN for junk.
  Stretches observations{};
  Stretches labels{};
  /// The label rows of directions and quaternions.
  UnitRows units{};
};

template <class = void>
std::vector<AngleClaim> angle_claims(const SequenceSource& source, const std::vector<Index>& unread,
                                     const UnitRows& units) {
  const Schema& schema = source.schema();
  const Index inputs = source.observation_rows();
  std::vector<AngleClaim> claims(inputs + source.label_rows(), AngleClaim::none);
  const auto claim = [&](const std::vector<Index>& rows, Index first, AngleClaim what) {
    for (const Index row : rows) {
      claims[first + row] = what;
    }
  };
  claim(unread, 0, AngleClaim::no_angle);
  claim(schema.input_angles, 0, AngleClaim::angle);
  claim(schema.input_degrees, 0, AngleClaim::degrees);
  claim(schema.angles, inputs, AngleClaim::angle);
  claim(schema.degrees, inputs, AngleClaim::degrees);
  for (const std::vector<Index>& rows : units) {
    claim(rows, inputs, AngleClaim::no_angle);
  }
  if (schema.clock >= 0) {
    claims[schema.clock] = AngleClaim::no_angle;
  }
  return claims;
}

/// `unread` are the observation rows that hold no measurement. With `known`, its angles are taken.
template <class = void>
ColumnSurvey survey_columns(const SequenceSource& source, const std::vector<Segment>& segments,
                            const std::vector<Index>& unread, const Encoding* known, const Executor& executor,
                            const Random& random) {
  // Large enough to show rare events, and small enough to keep in memory a few times over.
  constexpr Index most_steps = Index{1} << 17;
  constexpr Index most_values = Index{1} << 21;
  const Index inputs = source.observation_rows();
  const Index labels = source.label_rows();
  const Index clock = known ? known->schema.clock : source.schema().clock;
  Stretches sample;
  for (Steps& steps : read_everywhere(
           source, sample_segments(segments, std::min(most_steps, most_values / (inputs + labels)), random),
           executor)) {
    to_intervals(steps.observations, clock);
    sample.push_back(stacked(steps.observations, steps.labels));
    steps = {};
  }

  ColumnSurvey survey;
  survey.units = known ? known->labels.units() : find_units(sample, source.schema(), inputs, labels);
  for (Matrix& stretch : sample) {
    steady_signs(survey.units, stretch.bottomRows(labels));
  }
  std::vector<double> periods;
  if (known == nullptr) {
    survey.circles = AngleFinder<>(sample, angle_claims(source, unread, survey.units)).find();
  }
  for (Index row = 0; row < inputs + labels; ++row) {
    const bool is_measured = row < inputs ? !lists(unread, row) : source.kind() == LabelKind::values;
    periods.push_back(!is_measured       ? missing
                      : known == nullptr ? survey.circles[row].period
                      : row < inputs     ? known->inputs.guards[row].period
                                         : known->labels.period(row - inputs));
  }

  const GuardFitter<> fitted(sample, periods, inputs, executor);
  survey.input_guards.assign(fitted.guards().begin(), fitted.guards().begin() + inputs);
  survey.label_guards.assign(fitted.guards().begin() + inputs, fitted.guards().end());
  // Another stretch may begin with the other sign.
  for (const std::vector<Index>& rows : survey.units) {
    for (Index i = 0; std::ssize(rows) == quaternion_rows && i < quaternion_rows; ++i) {
      Guard& guard = survey.label_guards[rows[i]];
      guard.cover(-guard.low);
      guard.cover(-guard.high);
    }
  }
  for (Index row = 0; row < inputs; ++row) {
    if (fitted.has_telling_junk(row)) {
      survey.telling.push_back(row);
    }
  }
  for (const Matrix& stretch : fitted.screened()) {
    survey.observations.emplace_back(stretch.topRows(inputs));
    survey.labels.emplace_back(stretch.bottomRows(labels));
  }
  return survey;
}

}  // namespace predstate::detail
