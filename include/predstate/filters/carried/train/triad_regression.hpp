#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "predstate/detail/product.hpp"
#include "predstate/filters/carried/instruments.hpp"
#include "predstate/run/rotations.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// Solves a symmetric system whose diagonal is raised by `ridge`.
template <PREDSTATE_DEFERRED>
Matrix solve_damped(Matrix system, double ridge, const Matrix& right) {
  for (Index i = 0; i < system.rows(); ++i) {
    system(i, i) += ridge;
  }
  return Eigen::LLT<Matrix>(system).solve(right);
}

/// `left` times the transpose of `right`.
template <PREDSTATE_DEFERRED>
Matrix products_of_rows(const Matrix& left, const Matrix& right) {
  Matrix products(left.rows(), right.rows());
  multiply(left, right.transpose(), products);
  return products;
}

template <PREDSTATE_DEFERRED>
Matrix transposed(const Matrix& matrix) {
  return matrix.transpose();
}

/// Explains vectors in the body by a few of many input channels, each along three axes. With several targets
/// it explains the mixture of them that gains most from those channels.
template <PREDSTATE_DEFERRED>
class TriadRegression {
 public:
  struct Fit {
    std::vector<Index> channels{};
    /// The squared error as a share of that without any channel.
    double unexplained = 1;
    /// For each row of the examples: the weights that sum to the error.
    std::vector<double> weights{};
  };

  /// An example is three columns. Its rows are three for each of `channels` and for a constant, and then the
  /// targets.
  TriadRegression(Matrix examples, Index channels)
      : examples_(std::move(examples)), channels_(channels), targets_(examples_.rows() - 3 * channels - 3) {
    Fit plain{.weights = std::vector<double>(examples_.rows())};
    plain.weights.back() = 1;
    // Before anything is known, only targets that are wild by themselves count less.
    constexpr double nearly_all = 0.95;
    reweigh(plain, nearly_all);
  }

  [[nodiscard]] Index size() const { return examples_.cols() / 3; }

  /// Cauchy weights, which fall beyond three times this quantile of a fit's errors.
  void reweigh(const Fit& fit, double share = 0.5) {
    std::vector<double> squares(size());
    for (Index i = 0; i < examples_.cols(); ++i) {
      squares[i / 3] +=
          std::pow(kernels::inner_product(fit.weights.data(), &examples_(0, i), examples_.rows()), 2);
    }
    const double scale = 9 * quantile(squares, share) + 1e-20;
    Matrix weighted = examples_;
    for (Index i = 0; i < weighted.size(); ++i) {
      weighted(i) *= scale / (scale + squares[i / (3 * weighted.rows())]);
    }
    moments_ = products_of_rows(weighted, examples_);
    Matrix unused;
    const Spectrum plain = spectrum(errors_with({}, unused));
    whitening_ = transposed(plain.vectors);
    for (Index i = 0; i < whitening_.size(); ++i) {
      // A mixture that a constant explains by itself is of no interest.
      whitening_(i) /= std::sqrt(std::max(plain.values(i % targets_), 0.0) + 1e-6 * plain.values(0) + 1e-20);
    }
  }

  [[nodiscard]] Fit fit(std::vector<Index> channels) const {
    Matrix solution;
    const Matrix errors = errors_with(channels, solution);
    Matrix unused;
    Matrix gained = errors_with({}, unused);
    gained -= errors;
    const Spectrum gains = spectrum(products_of_rows(products_of_rows(whitening_, gained), whitening_));
    std::vector<double> mixture(targets_);
    for (Index i = 0; i < targets_; ++i) {
      mixture[i] = kernels::inner_product(&whitening_(0, i), &gains.vectors(0, 0), targets_);
    }
    kernels::to_unit_norm(mixture.data(), targets_);
    mixture[0] = targets_ == 1 ? 1 : mixture[0];
    const std::vector<Index> rows = rows_of(channels);
    Fit found{std::move(channels), std::max(1 - gains.values(0), 1e-12),
              std::vector<double>(examples_.rows())};
    for (Index target = 0; target < targets_; ++target) {
      found.weights[first_target() + target] = -mixture[target];
      for (Index i = 0; i < std::ssize(rows); ++i) {
        found.weights[rows[i]] += solution(i, target) * mixture[target];
      }
    }
    return found;
  }

  /// `input_rows` are those of the channels. Fewer than three channels leave gains of 0.
  [[nodiscard]] Triad triad_of(const Fit& fit, const std::vector<Index>& input_rows) const {
    Triad triad;
    for (Index i = 0; i < 3; ++i) {
      const bool is_used = i < std::ssize(fit.channels);
      const Index channel = fit.channels[is_used ? i : 0];
      triad.rows[i] = input_rows[channel];
      triad.offset[i] = fit.weights[3 * channels_ + i];
      std::copy_n(&fit.weights[3 * channel], is_used ? 3 : 0, triad.gain + 3 * i);
    }
    return triad;
  }

 private:
  [[nodiscard]] Index first_target() const { return 3 * channels_ + 3; }

  [[nodiscard]] std::vector<Index> rows_of(std::vector<Index> channels) const {
    channels.push_back(channels_);
    std::vector<Index> rows;
    for (const Index channel : channels) {
      rows.insert(rows.end(), {3 * channel, 3 * channel + 1, 3 * channel + 2});
    }
    return rows;
  }

  /// The moments of the targets' errors.
  Matrix errors_with(const std::vector<Index>& channels, Matrix& solution) const {
    const std::vector<Index> rows = rows_of(channels);
    const Index count = std::ssize(rows);
    Matrix system(count, count);
    Matrix cross(count, targets_);
    double trace = 0;
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < count + targets_; ++j) {
        (j < count ? system(i, j) : cross(i, j - count)) =
            moments_(rows[i], j < count ? rows[j] : first_target() + j - count);
      }
      trace += system(i, i);
    }
    solution = solve_damped(std::move(system), 1e-8 * trace + 1e-20, cross);
    Matrix errors(targets_, targets_);
    for (Index i = 0; i < targets_; ++i) {
      for (Index j = 0; j < targets_; ++j) {
        errors(i, j) = moments_(first_target() + i, first_target() + j) -
                       kernels::inner_product(&cross(0, i), &solution(0, j), count);
      }
    }
    return errors;
  }

  Matrix examples_;
  Index channels_;
  Index targets_;
  Matrix moments_;
  /// Its rows are mixtures of the targets whose errors without any channel are white.
  Matrix whitening_;
};

}  // namespace predstate::detail
