#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "predstate/run/channels.hpp"
#include "predstate/run/label_coder.hpp"
#include "predstate/train/find_angles.hpp"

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

inline std::optional<LabelGroup> recognise_value(const LabelSurvey& survey, Index row) {
  return LabelGroup{{row}, ValueCodec(survey.means[row], survey.deviations[row])};
}

/// The table of the kinds of label. Each row of the labels goes to the first kind that recognises it.
inline LabelCoder recognise_labels(const LabelSurvey& survey, std::vector<LabelRecogniser> kinds) {
  kinds.insert(kinds.end(), {recognise_tag, recognise_angle, recognise_value});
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
