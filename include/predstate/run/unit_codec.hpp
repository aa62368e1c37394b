#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "predstate/core/estimates.hpp"
#include "predstate/core/label_codec.hpp"
#include "predstate/run/rotations.hpp"

namespace predstate::detail {

inline constexpr Index direction_rows = 3;
inline constexpr Index quaternion_rows = 4;

namespace kernels {

// The direction or the rotation that is nearest to the outputs. A quaternion lies on the side of `centre`.
PREDSTATE_FUNCTION(void, decode_unit, (inner_product, to_unit_norm, nearest_rotation),
                   (const real* outputs, const real* mean, real deviation, const real* centre, integer rows,
                    wide* labels))
({
  real entries[9] = {0};
  real unit[4] = {0};
  wide square = 0;
  for (integer i = 0; i < (rows == 3 ? 3 : 9); ++i) {
    (rows == 3 ? unit : entries)[i] = mean[i] + deviation * outputs[i];
  }
  if (rows == 3) {
    to_unit_norm(unit, 3);
  } else {
    nearest_rotation(entries, unit);
  }
  for (integer i = 0; i < rows; ++i) {
    square += (wide)unit[i] * unit[i];
  }
  const wide gain = (rows == 4 && inner_product(unit, centre, 4) < 0 ? -1 : 1) / sqrt(square);
  for (integer i = 0; i < rows; ++i) {
    labels[i] = gain * unit[i];
  }
});

// Gives the quaternion in four `rows` of the values the sign that is nearer to those rows of `last`.
PREDSTATE_KERNEL(follow_sign, (const integer* rows, bool is_remembered, wide* last, wide* values, wide* sign))
({
  wide agreement = 0;
  for (integer i = 0; i < 4; ++i) {
    agreement += last[rows[i]] * values[rows[i]];
  }
  *sign = agreement < 0 ? -1 : 1;
  for (integer i = 0; i < 4; ++i) {
    values[rows[i]] *= *sign;
    last[rows[i]] = is_remembered ? values[rows[i]] : last[rows[i]];
  }
});

PREDSTATE_KERNEL(mirror_intervals, (const integer* rows, const wide* sign, wide* low, wide* high))
({
  for (integer i = 0; *sign < 0 && i < 4; ++i) {
    const wide old_low = low[rows[i]];
    low[rows[i]] = -high[rows[i]];
    high[rows[i]] = -old_low;
  }
});

}  // namespace kernels

/// A direction in three rows, or a rotation as a quaternion in four. The targets are the direction itself or
/// the rotation's matrix, which is the same for either sign. They share one scale.
class UnitCodec final : public LabelCodec {
 public:
  static constexpr std::string_view saved_name = "unit";

  UnitCodec() = default;
  /// `mean` and `deviation` are those of the 3 or 9 entries. A label whose norm is further from 1 than
  /// `tolerance` counts as missing.
  UnitCodec(std::vector<double> mean, double deviation, double tolerance)
      : mean_(std::move(mean)), deviation_(deviation), tolerance_(tolerance), centre_(quaternion_rows) {
    validate();
    if (is_rotation()) {
      std::vector<double> matrix = mean_;
      kernels::nearest_rotation(matrix.data(), centre_.data());
    }
  }

  [[nodiscard]] bool is_rotation() const { return target_rows() == matrix_entries; }
  [[nodiscard]] const std::vector<double>& mean() const { return mean_; }
  [[nodiscard]] double deviation() const { return deviation_; }

  [[nodiscard]] Index label_rows() const override { return is_rotation() ? quaternion_rows : direction_rows; }
  [[nodiscard]] Index target_rows() const override { return std::ssize(mean_); }
  /// A quaternion moves by half the angle.
  [[nodiscard]] double scale() const override { return is_rotation() ? deviation_ / 2 : deviation_; }

  void encode(Input labels, Output targets) const override {
    const double gain = deviation_ > 0 ? 1 / deviation_ : 0;
    for (Index t = 0; t < labels.cols(); ++t) {
      std::array<double, quaternion_rows> unit{};
      std::copy_n(column_of(labels, t).data(), label_rows(), unit.data());
      const double norm = std::sqrt(kernels::inner_product(unit.data(), unit.data(), quaternion_rows));
      const bool is_known = std::isnormal(norm) && std::abs(norm - 1) <= tolerance_;
      kernels::to_unit_norm(unit.data(), quaternion_rows);
      if (is_rotation()) {
        kernels::rotation_matrix(unit.data(), &targets(0, t));
      } else {
        std::copy_n(unit.data(), direction_rows, &targets(0, t));
      }
      for (Index row = 0; row < target_rows(); ++row) {
        targets(row, t) = is_known ? (targets(row, t) - mean_[row]) * gain : missing;
      }
    }
  }

  void decode(Input outputs, double /*power*/, Output labels, Scratch& scratch) const override {
    for (Index t = 0; t < outputs.cols(); ++t) {
      call(kernels::decode_unit, scratch, column_of(outputs, t), mean_, deviation_, centre_, label_rows(),
           column_of(labels, t));
    }
  }

  static void fields(auto& self, auto& archive) {
    archive(self.mean_, self.deviation_, self.tolerance_, self.centre_);
  }
  void validate() const {
    require((is_rotation() || target_rows() == direction_rows) && std::ssize(centre_) == quaternion_rows,
            "a direction or a rotation has the wrong size");
  }

 private:
  static constexpr Index matrix_entries = 9;

  std::vector<double> mean_;
  double deviation_ = 1;
  double tolerance_ = 0;
  std::vector<double> centre_;
};

/// The label rows of each of several directions or quaternions.
using UnitRows = std::vector<std::vector<Index>>;

/// Scales the truth in these rows of one step to norm 1, gives a quaternion the sign of its estimate, and
/// returns the angle between them in degrees. NaN, in the truth too, if it is incomplete or has no length.
inline double align_truth(const std::vector<Index>& rows, const double* estimate, double* truth) {
  double square = 0;
  double agreement = 0;
  for (const Index row : rows) {
    square += truth[row] * truth[row];
    agreement += truth[row] * estimate[row];
  }
  const bool is_rotation = std::ssize(rows) == quaternion_rows;
  const double gain = (is_rotation && agreement < 0 ? -1 : 1) / std::sqrt(square);
  double chord = 0;
  for (const Index row : rows) {
    truth[row] *= gain;
    chord += (truth[row] - estimate[row]) * (truth[row] - estimate[row]);
  }
  return (is_rotation ? 720 : 360) / std::numbers::pi * std::asin(std::min(std::sqrt(chord) / 2, 1.0));
}

/// Keeps estimated quaternions from changing their sign between steps. `last` has a row for each label, is 0
/// at the start of a sequence, and remembers the last step. Forecasts follow their step.
inline void keep_signs(const UnitRows& quaternions, Vector& last, Estimates& estimates, Scratch& scratch) {
  for (const std::vector<Index>& rows : quaternions) {
    Temporary sign(scratch, 1, 1);
    for (Index t = 0; t < estimates.steps(); ++t) {
      for (Index first = 0; first < estimates.values.rows(); first += last.size()) {
        const auto own = [&](Matrix& part) { return column_of(part, t).subspan(first, last.size()); };
        call(kernels::follow_sign, scratch, rows, first == 0, last, own(estimates.values), sign);
        if (estimates.low.size() > 0) {
          call(kernels::mirror_intervals, scratch, rows, sign, own(estimates.low), own(estimates.high));
        }
      }
    }
  }
}

}  // namespace predstate::detail
