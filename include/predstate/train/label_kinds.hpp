#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "predstate/run/channels.hpp"
#include "predstate/run/label_coder.hpp"
#include "predstate/train/find_angles.hpp"
#include "predstate/train/find_units.hpp"

namespace predstate {

/// What the training logs show of their labels.
struct LabelSurvey {
  const Schema& schema;
  /// Empty for values.
  const std::vector<std::string>& tag_names;
  /// Stretches of a sample of the steps, with NaN for missing labels and for junk.
  std::vector<Matrix> sample{};
  /// For each label row, over all steps. The deviation is 0 for a constant.
  std::vector<double> means{};
  std::vector<double> deviations{};
  std::vector<detail::Circle> circles{};
  /// The rows of each direction and quaternion. In the sample, quaternions keep their sign from step to step.
  detail::UnitRows units{};
};

namespace detail {

inline std::optional<LabelGroup> recognise_tag(const LabelSurvey& survey, Index row) {
  std::vector<std::string> names = survey.tag_names;
  std::sort(names.begin(), names.end());
  return names.empty() ? std::nullopt : std::optional(LabelGroup{{row}, TagCodec(std::move(names))});
}

inline std::optional<LabelGroup> recognise_angle(const LabelSurvey& survey, Index row) {
  const Circle circle = survey.circles[row];
  if (circle.period == 0) {
    return std::nullopt;
  }
  const std::vector<double> angles = Series(survey.sample, row).values;
  const double count = std::max(static_cast<double>(angles.size()), 1.0);
  const double unit = turn_in_radians / circle.period;
  double cosine = 0;
  double sine = 0;
  for (const double angle : angles) {
    cosine += std::cos(unit * angle) / count;
    sine += std::sin(unit * angle) / count;
  }
  double variance = angles.empty() ? 1 : 0;
  for (const double angle : angles) {
    variance +=
        (std::pow(std::cos(unit * angle) - cosine, 2) + std::pow(std::sin(unit * angle) - sine, 2)) / count;
  }
  const double scale = survey.deviations[row] > 0 ? std::sqrt(variance / 2) : 0;
  return LabelGroup{{row}, AngleCodec(circle.period, circle.low, cosine, sine, scale)};
}

template <class = void>
std::optional<LabelGroup> recognise_unit(const LabelSurvey& survey, Index row) {
  // Among labels of norm 1, one whose norm is off by this much is junk.
  constexpr double junk = 0.1;
  const auto rows = std::find_if(survey.units.begin(), survey.units.end(), [&](const auto& unit) {
    return *std::min_element(unit.begin(), unit.end()) == row;
  });
  if (rows == survey.units.end()) {
    return std::nullopt;
  }
  const double tolerance = usual_norm_error(survey.sample, *rows) <= most_norm_error ? junk : HUGE_VAL;
  std::vector<double> means(std::ssize(*rows) == direction_rows ? 3 : 9);
  const UnitCodec plain(means, 1, tolerance);
  Stretches entries;
  for (const Matrix& stretch : survey.sample) {
    Matrix own(plain.label_rows(), stretch.cols());
    for (Index i = 0; i < own.rows(); ++i) {
      copy_columns(stretch.middleRows((*rows)[i], 1), own.middleRows(i, 1));
    }
    plain.encode(own, entries.emplace_back(plain.target_rows(), own.cols()));
  }
  double variance = 0;
  for (Index i = 0; i < plain.target_rows(); ++i) {
    const std::vector<double> values = Series(entries, i).values;
    const double count = std::max(static_cast<double>(values.size()), 1.0);
    means[i] = std::accumulate(values.begin(), values.end(), 0.0) / count;
    variance += values.empty() ? 1 : 0;
    for (const double value : values) {
      variance += (value - means[i]) * (value - means[i]) / count;
    }
  }
  const double deviation = std::sqrt(variance / static_cast<double>(means.size()));
  // Less than this is the rounding of a constant.
  constexpr double rounding = 1e-10;
  return LabelGroup{*rows, UnitCodec(std::move(means), deviation > rounding ? deviation : 0, tolerance)};
}

inline std::optional<LabelGroup> recognise_value(const LabelSurvey& survey, Index row) {
  return LabelGroup{{row}, ValueCodec(survey.means[row], survey.deviations[row])};
}

/// The table of the kinds of label. Each row of the labels goes to the first kind that recognises it.
template <class = void>
LabelCoder recognise_labels(const LabelSurvey& survey, std::vector<LabelRecogniser> kinds) {
  kinds.insert(kinds.end(), {recognise_tag, recognise_unit<>, recognise_angle, recognise_value});
  std::vector<LabelGroup> groups;
  std::vector<Index> taken;
  for (Index row = 0; row < std::ssize(survey.means); ++row) {
    for (auto kind = kinds.begin(); kind != kinds.end() && !lists(taken, row); ++kind) {
      if (std::optional<LabelGroup> group = (*kind)(survey, row)) {
        taken.insert(taken.end(), group->rows.begin(), group->rows.end());
        groups.push_back(std::move(*group));
      }
    }
  }
  return LabelCoder(std::move(groups));
}

}  // namespace detail

}  // namespace predstate
