#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/filters/kalman/train/tracks.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail::kalman {

/// In standardised units. No model is believed to be more precise.
inline constexpr double least_variance = 1e-12;

/// Nearly half the readings of a sensor that comes and goes may be wrong. Other errors have few outliers, and
/// their median is 0 if a robot mostly stands still.
enum class Outliers { few, many };

/// The size of errors among which there may be outliers.
class ErrorScale {
 public:
  explicit ErrorScale(Numbers errors, Outliers outliers) {
    std::ranges::transform(errors, errors.begin(), [](double error) { return std::abs(error); });
    if (!errors.empty()) {
      // Four fifths of a normal distribution lie within 1.28 deviations. The median may cut that estimate
      // down to twice its own.
      const double deviation = quantile(errors, 0.8) / 1.28;
      knee_ +=
          4 * (outliers == Outliers::few ? deviation : std::min(deviation, quantile(errors, 0.5) / 0.34));
    }
    for (const double error : errors) {
      variance_ += std::pow(clipped(error), 2) / static_cast<double>(errors.size());
    }
  }

  [[nodiscard]] double clipped(double error) const { return std::clamp(error, -knee_, knee_); }
  [[nodiscard]] double variance() const { return variance_; }
  /// Cauchy's loss, and the weight with which least squares follows it.
  [[nodiscard]] double loss(double error) const { return -std::log(weight(error)); }
  [[nodiscard]] double weight(double error) const { return 1 / (1 + error * error / (knee_ * knee_)); }

 private:
  /// Four deviations.
  double knee_ = 1e-9;
  double variance_ = 0;
};

/// Whether a column matches the errors all over the examples. This is a score test on blocks of neighbours,
/// so it holds for errors that come in runs.
inline bool matches_throughout(const double* column, const Numbers& errors) {
  // Three deviations, since many columns are tried.
  constexpr double significant = 9;
  const Index count = std::ssize(errors);
  const Index blocks = std::min<Index>(count, 96);
  double sum = 0;
  double squares = 0;
  for (Index block = 0; block < blocks; ++block) {
    const Index first = block * count / blocks;
    const double score =
        kernels::dot_product(column + first, &errors[first], (block + 1) * count / blocks - first);
    sum += score;
    squares += score * score;
  }
  return sum * sum > std::min(significant, static_cast<double>(blocks) / 4) * squares;
}

/// What a column must show to be chosen.
struct Hurdle {
  /// Its gain is divided by this before it is compared with others'.
  double handicap;
  /// If it explains this share of the errors, it need not match them throughout.
  double convincing;
};

struct Selection {
  Indices columns{};
  Numbers weights{};
};

/// Orthogonal least squares (Chen, Billings and Luo, 1989). Takes the first `needed` columns, and then those
/// that explain most for their handicap, up to `most`. The targets become the errors.
template <class = void>
Selection select_forward(const Matrix& columns, const std::vector<Hurdle>& hurdles, Index needed, Index most,
                         Numbers& targets) {
  const Index rows = columns.rows();
  const Index count = columns.cols();
  const auto dot = [&](const double* a, const double* b) { return kernels::dot_product(a, b, rows); };
  // For each column: its squared length, what of that the chosen ones leave, and its product with the errors.
  Numbers whole(count);
  Numbers pulls(count);
  for (Index c = 0; c < count; ++c) {
    whole[c] = dot(column_of(columns, c).data(), column_of(columns, c).data());
    pulls[c] = dot(column_of(columns, c).data(), targets.data());
  }
  Numbers left = whole;
  Matrix orthonormal(rows, most);
  Matrix parts(most, count);
  Selection chosen;
  double variance = 0;
  for (Index tried = 0, k = 0; tried < count && k < most; ++tried) {
    const auto gain = [&](Index c) { return left[c] > 1e-9 * whole[c] ? pulls[c] * pulls[c] / left[c] : -1; };
    Index best = tried < needed ? tried : 0;
    for (Index c = 0; tried >= needed && c < count; ++c) {
      best = gain(c) / hurdles[c].handicap > gain(best) / hurdles[best].handicap ? c : best;
    }
    // Chance alone explains one example's variance.
    if (gain(best) < 0 || (tried >= needed && (gain(best) < 4 * variance || variance < least_variance))) {
      break;
    }
    double* own = &orthonormal(0, k);
    std::copy_n(&columns(0, best), rows, own);
    for (Index j = 0; j < k; ++j) {
      kernels::add_multiple(-parts(j, best), &orthonormal(0, j), rows, own);
    }
    const bool convinces =
        gain(best) > std::max(hurdles[best].convincing * static_cast<double>(rows), 9.0) * variance;
    left[best] = 0;
    if (tried >= needed && !convinces && !matches_throughout(own, targets)) {
      continue;
    }
    kernels::scale_into(own, rows, 1 / std::sqrt(dot(own, own)), own);
    const double weight = dot(own, targets.data());
    kernels::add_multiple(-weight, own, rows, targets.data());
    variance = dot(targets.data(), targets.data()) / static_cast<double>(rows);
    for (Index c = 0; c < count; ++c) {
      parts(k, c) = left[c] > 0 || c == best ? dot(own, &columns(0, c)) : 0;
      left[c] -= parts(k, c) * parts(k, c);
      pulls[c] -= parts(k, c) * weight;
    }
    chosen.columns.push_back(best);
    chosen.weights.push_back(weight);
    ++k;
  }
  for (Index k = std::ssize(chosen.columns) - 1; k >= 0; --k) {
    chosen.weights[k] /= parts(k, chosen.columns[k]);
    kernels::add_multiple(-chosen.weights[k], &parts(0, chosen.columns[k]), k, chosen.weights.data());
  }
  return chosen;
}

}  // namespace predstate::detail::kalman
