#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "predstate/filters/kalman/kalman_filter.hpp"

namespace predstate::detail::kalman {

/// Gauss-Jordan elimination with pivots. Each of `count` equations lies `stride` after the last, with its
/// coefficients and then right-hand sides, `width` in all. The solutions replace those.
template <class = void>
void eliminate(double* equations, Index stride, Index count, Index width) {
  for (Index i = 0; i < count; ++i) {
    double* const column = equations + i;
    Index pivot = i;
    for (Index j = i + 1; j < count; ++j) {
      pivot = std::abs(column[j * stride]) > std::abs(column[pivot * stride]) ? j : pivot;
    }
    double* row = column + i * stride;
    if (pivot != i) {
      std::swap_ranges(row, row + width - i, column + pivot * stride);
    }
    kernels::scale_into(row, width - i, 1 / row[0], row);
    for (Index j = 0; j < count; ++j) {
      if (j != i && column[j * stride] != 0) {
        kernels::add_multiple(-column[j * stride], row, width - i, column + j * stride);
      }
    }
  }
}

/// The misfit, the reference point, g and Y.
inline Index backward_carry_size(const Shape& shape) { return 1 + shape.size + shape.moments_size(); }

/// The second half of a two-filter smoother (Fraser and Potter, 1969), for one sequence. It carries what
/// later readings say of the state, as the cost d' Y d / 2 - g' d of a shift d from a reference point. No
/// covariance is inverted, so parts of the motion may be free of noise.
///
/// It linearises along the smoothed path, not the filtered one. So it also finds the steps before the forward
/// filter knew where it was.
template <class = void>
class BackwardPass {
 public:
  /// A carry of zeros knows nothing.
  BackwardPass(const KalmanFilter& filter, double* carry, Scratch& scratch)
      : filter_(filter),
        shape_(filter.shape),
        size_(shape_.size),
        misfit_(carry),
        reference_(carry + 1),
        pull_(reference_ + size_),
        information_(pull_ + size_),
        probe_(scratch, shape_.probe_size(), 1),
        readings_(scratch, shape_.sensors, 1),
        system_(scratch, 2 * size_ + 1, size_),
        squares_(scratch, size_ * size_, 4),
        vectors_(scratch, size_, 3) {}

  /// Takes the step before those that it has seen, given the forward filter's trace and the inputs there.
  /// Writes the smoothed mean; `moments` has room for a covariance too.
  void step(const double* trace, const double* inputs, double* moments) {
    std::copy_n(trace + shape_.moments_size() + size_, shape_.sight, probe_.data());
    combine(trace, moments);
    has_covariance_ = false;
    move_reference(moments);
    take_readings(inputs, moments + size_);
    step_back(trace + shape_.moments_size());
    if (*misfit_ > shape_.lost_share ||
        !std::isfinite(kernels::dot_product(pull_, pull_, shape_.moments_size()))) {
      std::fill_n(misfit_, backward_carry_size(shape_), 0);
    }
  }

 private:
  /// Solves (I + Y C) [g2 Y2] = [g Y] for what is known once a shift of covariance C is
  /// added. Each column of `system_` then holds a row of the answer.
  void blur(const double* covariance, bool with_information) {
    const Index width = size_ + 1 + (with_information ? size_ : 0);
    for (Index i = 0; i < size_; ++i) {
      double* row = &system_(0, i);
      kernels::mix_rows(information_ + i * size_, covariance, size_, row);
      row[i] += 1;
      row[size_] = pull_[i];
      std::copy_n(information_ + i * size_, width - size_ - 1, row + size_ + 1);
    }
    eliminate(system_.data(), system_.rows(), size_, width);
  }

  void copy_blurred(double* pull, double* information) {
    for (Index i = 0; i < size_; ++i) {
      pull[i] = system_(size_, i);
      if (information != nullptr) {
        std::copy_n(&system_(size_ + 1, i), size_, information + i * size_);
      }
    }
  }

  void move_reference(const double* point) {
    for (Index i = 0; i < size_; ++i) {
      const double gap = kernels::coordinate_gap(&filter_.coordinates[i], point[i], reference_[i]);
      kernels::add_multiple(-gap, information_ + i * size_, size_, pull_);
      reference_[i] = point[i];
    }
  }

  /// Where the two directions contradict each other, the forward one gives way: the later readings have had
  /// the benefit of its own later, better estimates.
  void combine(const double* forward, double* moments) {
    constexpr int most_rounds = 4;
    // The squared shift, in the forward deviations, is at most the state's size on average.
    const double plausible = 9 + 2 * static_cast<double>(size_);
    double* force = &vectors_(0, 0);
    double* shift = &vectors_(0, 1);
    double* covariance = moments + size_;
    std::copy_n(forward, shape_.moments_size(), moments);
    move_reference(forward);
    for (int round = 1;; ++round) {
      blur(covariance, false);
      copy_blurred(force, nullptr);
      kernels::mix_rows(force, covariance, size_, shift);
      const double excess = kernels::dot_product(force, shift, size_) / plausible;
      if (shape_.seeds == 0 || !(excess > 1) || round == most_rounds) {
        break;
      }
      kernels::scale_into(covariance, size_ * size_, excess * excess, covariance);
    }
    if (kernels::are_moderate(shift, size_)) {
      kernels::add_multiple(1.0, shift, size_, moments);
    }
  }

  /// From the forward covariance P to the smoothed one, P - P Y2 P, once a step.
  void narrow(double* covariance) {
    if (std::exchange(has_covariance_, true)) {
      return;
    }
    double* lessening = &squares_(0, 0);
    blur(covariance, true);
    copy_blurred(&vectors_(0, 2), lessening);
    kernels::transform_symmetric(covariance, size_, lessening, &squares_(0, 1));
    if (std::isfinite(kernels::dot_product(lessening, lessening, size_ * size_))) {
      kernels::add_multiple(-1.0, lessening, size_ * size_, covariance);
    }
  }

  /// Outliers are judged against the smoothed state, whose own variance matters only where the error is
  /// large.
  void take_readings(const double* inputs, double* covariance) {
    double* slopes = &vectors_(0, 0);
    double* link = &vectors_(0, 1);
    double* gained_pull = &squares_(0, 2);
    double* gained_information = &squares_(0, 3);
    bool has_reading = false;
    kernels::read_sensors(filter_.sensors.data(), shape_.sensors, inputs, readings_.data());
    for (Index s = 0; s < shape_.sensors; ++s) {
      if (std::isnan(readings_(s))) {
        continue;
      }
      if (!std::exchange(has_reading, true)) {
        kernels::lift_state(&shape_, filter_.coordinates.data(), reference_, probe_.data());
        std::fill_n(gained_pull, 2 * size_ * size_, 0);
      }
      const Sensor* sensor = &filter_.sensors[s];
      const double error = kernels::reading_error(&shape_, filter_.coordinates.data(), filter_.terms.data(),
                                                  sensor, readings_(s), reference_, probe_.data(), slopes);
      const double noise = kernels::reading_variance(&shape_, filter_.terms.data(), sensor, probe_.data());
      double variance = noise;
      if (error * error > shape_.gate * noise) {
        narrow(covariance);
        kernels::mix_rows(slopes, covariance, size_, link);
        variance += std::abs(kernels::dot_product(slopes, link, size_));
      }
      const double weight = 1 / (noise + std::max(error * error / shape_.gate - variance, 0.0));
      *misfit_ = sensor->locates ? kernels::next_misfit(*misfit_, error * error / variance) : *misfit_;
      kernels::add_multiple(weight * error, slopes, size_, gained_pull);
      for (Index i = 0; i < size_; ++i) {
        if (slopes[i] != 0) {
          kernels::add_multiple(weight * slopes[i], slopes, size_, gained_information + i * size_);
        }
      }
    }
    if (has_reading) {
      kernels::add_multiple(1.0, gained_pull, size_, pull_);
      kernels::add_multiple(1.0, gained_information, size_ * size_, information_);
    }
  }

  /// The earlier state is taken to lie `expected_change` back, and the motion is linearised there.
  void step_back(const double* expected_change) {
    double* earlier = &vectors_(0, 0);
    double* change = &vectors_(0, 1);
    double* later = &vectors_(0, 2);
    double* jacobian = &squares_(0, 0);
    double* noise = &squares_(0, 1);
    std::transform(reference_, reference_ + size_, expected_change, earlier, std::minus());
    kernels::linearise_motion(&shape_, filter_.coordinates.data(), filter_.terms.data(), earlier,
                              probe_.data(), change, jacobian);
    std::transform(earlier, earlier + size_, change, later, std::plus());
    move_reference(later);
    std::fill_n(noise, size_ * size_, 0);
    kernels::add_motion_noise(&shape_, filter_.coordinates.data(), filter_.noise.data(), probe_.data(),
                              change, noise);
    blur(noise, true);
    copy_blurred(later, information_);
    kernels::mix_rows(later, jacobian, size_, pull_);
    kernels::transpose_square(size_, jacobian);
    kernels::transform_symmetric(jacobian, size_, information_, noise);
    std::copy_n(earlier, size_, reference_);
  }

  const KalmanFilter& filter_;
  const Shape& shape_;
  Index size_;
  double* misfit_;
  double* reference_;
  double* pull_;
  double* information_;
  Temporary<> probe_;
  Temporary<> readings_;
  Temporary<> system_;
  Temporary<> squares_;
  Temporary<> vectors_;
  bool has_covariance_ = false;
};

}  // namespace predstate::detail::kalman
