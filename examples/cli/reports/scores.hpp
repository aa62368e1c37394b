#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "cli/logs/spellings.hpp"

namespace predstate::cli {

/// A value's truth beside its estimate and 90% interval. The truth may be NaN.
struct ValueStep {
  double truth;
  double estimate;
  double low;
  double high;
};

/// The errors of one continuous label, over the steps that have a truth, in constant memory.
class ValueScore {
 public:
  /// `period` is a full turn for an angle, and otherwise 0.
  ValueScore(std::string name, double period);

  void add(const ValueStep& step);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_angle() const { return period_ > 0; }
  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] double rms_error() const;
  [[nodiscard]] double mean_absolute_error() const;
  /// The RMS error of always answering the mean of these truths.
  [[nodiscard]] double baseline() const;
  /// The share of truths inside the interval.
  [[nodiscard]] double coverage() const;

 private:
  [[nodiscard]] double angle_baseline() const;

  std::string name_;
  double period_;
  std::size_t steps_ = 0;
  std::size_t covered_ = 0;
  double squared_errors_ = 0;
  double absolute_errors_ = 0;
  double mean_ = 0;
  double squared_spread_ = 0;
  /// A histogram, because the spread of angles about their mean has no running sum.
  std::vector<double> angle_counts_;
};

/// The errors of a direction or a quaternion, as angles in degrees.
class AngleScore {
 public:
  explicit AngleScore(std::vector<std::string> labels) : labels_(std::move(labels)) {}

  /// NaN is a step without a truth.
  void add(double degrees);

  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] double rms_error() const;
  [[nodiscard]] double mean_absolute_error() const;

 private:
  std::vector<std::string> labels_;
  std::size_t steps_ = 0;
  double squared_errors_ = 0;
  double absolute_errors_ = 0;
};

/// The confusion matrix of a tagger. Tags that the model does not know follow those that it does.
class TagScore {
 public:
  TagScore(std::string name, const std::vector<std::string>& tags);

  /// The number of a true tag that the model does not know.
  std::size_t add_unknown(std::string_view tag);
  void add(std::size_t truth, std::size_t estimate);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& tags() const { return tags_.texts(); }
  /// A row for each true tag, a column for each tag of the model.
  [[nodiscard]] const std::vector<std::vector<std::size_t>>& confusion() const { return confusion_; }
  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] std::size_t steps(std::size_t tag) const;
  [[nodiscard]] double error() const;
  /// The error of always answering the commonest of these truths.
  [[nodiscard]] double baseline() const;
  /// NaN for a tag that was never answered, or never true.
  [[nodiscard]] double precision(std::size_t tag) const;
  [[nodiscard]] double recall(std::size_t tag) const;

 private:
  [[nodiscard]] std::size_t hits(std::size_t tag) const;

  std::string name_;
  Spellings tags_;
  std::vector<std::vector<std::size_t>> confusion_;
  std::size_t steps_ = 0;
};

/// The difference of two angles, at most half a period either way.
double angle_between(double angle, double origin, double period);

}  // namespace predstate::cli
