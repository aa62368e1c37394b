#include "cli/reports/scores.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "predstate/core/error.hpp"
#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

constexpr std::size_t angle_bins = 1 << 14;

double ratio(auto part, std::size_t whole) {
  return whole == 0 ? NAN : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double angle_between(double angle, double origin, double period) {
  return std::remainder(angle - origin, period);
}

ValueScore::ValueScore(std::string name, double period)
    : name_(std::move(name)), period_(period), angle_counts_(period > 0 ? angle_bins : 0) {}

void ValueScore::add(const ValueStep& step) {
  if (std::isnan(step.truth)) {
    return;
  }
  const double error =
      is_angle() ? angle_between(step.truth, step.estimate, period_) : step.truth - step.estimate;
  ++steps_;
  squared_errors_ += error * error;
  absolute_errors_ += std::abs(error);
  if (is_angle()) {
    const double turned = step.estimate + error;
    covered_ += step.low <= turned && turned <= step.high ? 1 : 0;
    ++angle_counts_[(std::lround(angle_between(step.truth, 0, period_) / period_ * angle_bins) + angle_bins) %
                    angle_bins];
    return;
  }
  covered_ += step.low <= step.truth && step.truth <= step.high ? 1 : 0;
  const double surprise = step.truth - mean_;
  mean_ += ratio(surprise, steps_);
  squared_spread_ += surprise * (step.truth - mean_);
}

double ValueScore::rms_error() const { return std::sqrt(ratio(squared_errors_, steps_)); }
double ValueScore::mean_absolute_error() const { return ratio(absolute_errors_, steps_); }
double ValueScore::coverage() const { return ratio(covered_, steps_); }

double ValueScore::baseline() const {
  return is_angle() ? angle_baseline() : std::sqrt(ratio(squared_spread_, steps_));
}

double ValueScore::angle_baseline() const {
  constexpr double full_turn = 2 * std::numbers::pi;
  const auto angle = [](std::size_t bin) { return full_turn * ratio(bin, angle_bins); };
  std::complex<double> resultant;
  for (std::size_t bin = 0; bin < angle_bins; ++bin) {
    resultant += std::polar(angle_counts_[bin], angle(bin));
  }
  double squares = 0;
  for (std::size_t bin = 0; bin < angle_bins; ++bin) {
    squares += angle_counts_[bin] * std::pow(angle_between(angle(bin), std::arg(resultant), full_turn), 2);
  }
  return std::sqrt(ratio(squares, steps_)) * period_ / full_turn;
}

void AngleScore::add(double degrees) {
  if (!std::isnan(degrees)) {
    ++steps_;
    squared_errors_ += degrees * degrees;
    absolute_errors_ += degrees;
  }
}

double AngleScore::rms_error() const { return std::sqrt(ratio(squared_errors_, steps_)); }
double AngleScore::mean_absolute_error() const { return ratio(absolute_errors_, steps_); }

TagScore::TagScore(std::string name, const std::vector<std::string>& tags)
    : name_(std::move(name)), tags_(tags), confusion_(tags.size(), std::vector<std::size_t>(tags.size())) {}

std::size_t TagScore::add_unknown(std::string_view tag) {
  const auto number = static_cast<std::size_t>(tags_.add(without_zero_fraction(tag)));
  if (number == confusion_.size()) {
    require(number - confusion_[0].size() < max_tags, "the label column holds more than ", max_tags,
            " tags that the model does not know");
    confusion_.emplace_back(confusion_[0].size());
  }
  return number;
}

void TagScore::add(std::size_t truth, std::size_t estimate) {
  ++confusion_.at(truth).at(estimate);
  ++steps_;
}

std::size_t TagScore::steps(std::size_t tag) const {
  return std::reduce(confusion_[tag].begin(), confusion_[tag].end());
}

std::size_t TagScore::hits(std::size_t tag) const {
  return tag < confusion_[tag].size() ? confusion_[tag][tag] : 0;
}

double TagScore::error() const {
  std::size_t wrong = steps_;
  for (std::size_t tag = 0; tag < confusion_.size(); ++tag) {
    wrong -= hits(tag);
  }
  return ratio(wrong, steps_);
}

double TagScore::baseline() const {
  std::size_t commonest = 0;
  for (std::size_t tag = 0; tag < confusion_.size(); ++tag) {
    commonest = std::max(commonest, steps(tag));
  }
  return ratio(steps_ - commonest, steps_);
}

double TagScore::precision(std::size_t tag) const {
  std::size_t answered = 0;
  for (const auto& row : confusion_) {
    answered += tag < row.size() ? row[tag] : 0;
  }
  return ratio(hits(tag), answered);
}

double TagScore::recall(std::size_t tag) const { return ratio(hits(tag), steps(tag)); }

}  // namespace predstate::cli
