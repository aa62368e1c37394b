#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/schema.hpp"

namespace predstate::detail {

/// How one continuous label becomes targets of about unit size: one row, or an angle's cosine and sine.
struct ValueCode {
  bool is_angle = false;
  double mean = 0;
  double sine_mean = 0;
  /// 0 for a constant label.
  double scale = 1;

  static void fields(auto& self, auto& archive) {
    archive(self.is_angle, self.mean, self.sine_mean, self.scale);
  }
};

/// All that differs between values and tags: how labels become targets, how outputs become labels, and
/// what counts as an error. Tags are numbers into `tag_names`.
struct LabelCoder {
  LabelKind kind = LabelKind::values;
  std::vector<ValueCode> values;
  std::vector<std::string> tag_names;
  /// The decision takes the tag with the largest probability times weight.
  std::vector<double> tag_weights;

  [[nodiscard]] bool has_tags() const { return kind == LabelKind::tags; }
  [[nodiscard]] Index classes() const { return std::ssize(tag_names); }
  [[nodiscard]] Index label_rows() const { return has_tags() ? 1 : std::ssize(values); }
  /// Rows of the targets.
  [[nodiscard]] Index size() const {
    return classes() + std::ssize(values) +
           std::count_if(values.begin(), values.end(), [](const ValueCode& code) { return code.is_angle; });
  }

  /// A missing label gives NaN targets.
  [[nodiscard]] Matrix encode(Input labels) const {
    Matrix targets = Matrix::Zero(size(), labels.cols());
    for (Index t = 0; t < labels.cols(); ++t) {
      if (has_tags() && labels(0, t) >= 0 && labels(0, t) < static_cast<double>(classes())) {
        targets(static_cast<Index>(labels(0, t)), t) = 1;
      } else if (has_tags()) {
        targets.col(t).setConstant(missing);
      }
      for (Index label = 0, row = 0; label < std::ssize(values); ++label) {
        const ValueCode& code = values[label];
        const double gain = code.scale > 0 ? 1 / code.scale : 0;
        targets(row++, t) =
            ((code.is_angle ? std::cos(labels(label, t)) : labels(label, t)) - code.mean) * gain;
        if (code.is_angle) {
          targets(row++, t) = (std::sin(labels(label, t)) - code.sine_mean) * gain;
        }
      }
    }
    return targets;
  }

  /// Outputs for tags are scores; raised to `power` they are proportional to probabilities.
  void decode(Input outputs, double power, Output labels) const {
    if (has_tags()) {
      decide(outputs, power, labels);
    }
    for (Index label = 0, row = 0; label < std::ssize(values); row += values[label++].is_angle ? 2 : 1) {
      const ValueCode code = values[label];
      for (Index t = 0; t < outputs.cols(); ++t) {
        const double value = code.mean + code.scale * outputs(row, t);
        labels(label, t) =
            code.is_angle ? std::atan2(code.sine_mean + code.scale * outputs(row + 1, t), value) : value;
      }
    }
  }

  static void to_probabilities(Input scores, double power, Output probabilities) {
    constexpr double floor = 1e-4;
    for (Index t = 0; t < scores.cols(); ++t) {
      double total = 0;
      for (Index tag = 0; tag < scores.rows(); ++tag) {
        const double score = scores(tag, t) > floor ? std::min(scores(tag, t), 1 / floor) : floor;
        total += probabilities(tag, t) = power == 1 ? score : std::pow(score, power);
      }
      probabilities.col(t) /= total;
    }
  }

  /// The estimate less the truth, the short way round for an angle; for tags, 1 if they differ.
  [[nodiscard]] double error(Index label, double estimate, double truth) const {
    if (has_tags()) {
      return estimate == truth ? 0 : 1;
    }
    return values[label].is_angle ? std::remainder(estimate - truth, 2 * std::numbers::pi) : estimate - truth;
  }

  static void fields(auto& self, auto& archive) {
    archive(self.kind, self.values, self.tag_names, self.tag_weights);
  }

  void validate() const {
    require(has_tags() ? values.empty() && classes() > 0 && classes() <= max_tags &&
                             (tag_weights.empty() || std::ssize(tag_weights) == classes())
                       : kind == LabelKind::values && !values.empty() && tag_names.empty(),
            "its labels are described wrongly");
  }

 private:
  void decide(Input scores, double power, Output labels) const {
    for (Index t = 0; t < scores.cols(); ++t) {
      Index best = 0;
      double most = -std::numeric_limits<double>::infinity();
      for (Index tag = 0; tag < classes(); ++tag) {
        const double score = tag_weights.empty()
                                 ? scores(tag, t)
                                 : tag_weights[tag] * std::pow(std::max(scores(tag, t), 0.0), power);
        if (score > most) {
          most = score;
          best = tag;
        }
      }
      labels(0, t) = static_cast<double>(best);
    }
  }
};

}  // namespace predstate::detail
