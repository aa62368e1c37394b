#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "predstate/run/layers.hpp"
#include "predstate/train/schedule.hpp"

namespace predstate::detail {

/// Keeps a divisor above zero, and well clear of subnormal numbers.
inline constexpr float tiny_float = 1e-30F;

/// `matrix` transposed, with padded rows.
template <class Weights>
Weights padded_transpose(InputOf<typename Weights::Scalar> matrix) {
  Weights result = Weights::Zero(round_up(matrix.cols(), unit_block), matrix.rows());
  result.topRows(matrix.cols()) = matrix.transpose();
  return result;
}

/// The leading eigenvectors of a running average of g g^T, for one side of a weight matrix.
template <class Weights = Floats>
class Eigenbasis {
 public:
  /// A side that is too long is left as it is: rotating it would cost more than it gains.
  Eigenbasis(Index size, Index longest) : size_(size > 1 && size <= longest ? size : 0) {
    const Index padded = round_up(size_, unit_block);
    average_.setZero(padded, size_);
    vectors_.setIdentity(padded, size_);
    transposed_ = vectors_;
  }

  [[nodiscard]] bool rotates() const { return size_ > 0; }
  /// As columns and as rows, both with padded rows.
  [[nodiscard]] const Weights& vectors() const { return vectors_; }
  [[nodiscard]] const Weights& transposed() const { return transposed_; }

  /// `gradients` has padded rows, and one column for each g.
  void observe(InputOf<float> gradients, float decay) {
    average_ *= decay;
    multiply(gradients, gradients.topRows(size_).transpose(), average_, Write::add);
  }

  /// One power step and Gram-Schmidt. Returns, for each new vector, the old one that it continues.
  std::vector<Index> refresh() {
    Weights images(vectors_.rows(), size_);
    multiply(average_, vectors_.topRows(size_), images);
    const Eigen::VectorXf strengths = images.cwiseProduct(vectors_).colwise().sum();
    std::vector<Index> order(size_);
    std::iota(order.begin(), order.end(), 0);
    const float strongest = strengths.maxCoeff();
    if (!(strongest > tiny_float) || !strengths.allFinite()) {
      return order;
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return strengths(a) > strengths(b); });
    // The shift keeps directions that no gradient has taken from being lost to rounding.
    constexpr float shift = 1e-5F;
    images = images / strongest + shift * vectors_;
    Weights overlaps(vectors_.rows(), 1);
    for (Index i = 0; i < size_; ++i) {
      auto vector = vectors_.col(i);
      vector = images.col(order[i]);
      for (int pass = 0; pass < 2 && i > 0; ++pass) {
        multiply(transposed_, vector.head(size_), overlaps.topRows(i));
        overlaps = -overlaps;
        multiply(vectors_.leftCols(i), overlaps.topRows(i), vector, Write::add);
      }
      vector /= vector.norm() + tiny_float;
      transposed_.row(i) = vector.head(size_).transpose();
    }
    return order;
  }

 private:
  Index size_;
  Weights average_;
  Weights vectors_;
  Weights transposed_;
};

/// SOAP (Vyas et al., 2024) for one layer: Adam in the eigenbases of the gradient's row and column
/// covariances. The bias is the weight of one more input.
template <class Weights = Floats>
class Soap {
 public:
  Soap(const Dense& layer, const SoapOptions& options)
      : options_(options),
        rows_(layer.output_size()),
        left_(rows_, options.longest_side),
        right_(layer.input_size() + 1, options.longest_side),
        mean_(Weights::Zero(layer.parameters().rows(), layer.parameters().cols())),
        squares_(mean_),
        rotated_(mean_),
        step_(mean_),
        work_(mean_) {}

  void update(Dense& layer, const Weights& gradient, float rate, float weight_decay) {
    if (left_.rotates()) {
      left_.observe(gradient, options_.basis_decay);
    }
    if (right_.rotates()) {
      right_.observe(padded_transpose<Weights>(gradient.topRows(rows_)), options_.basis_decay);
    }
    // The bases move fastest at first.
    constexpr Index early_updates = 4;
    if (updates_ < early_updates || updates_ % options_.refresh_interval == 0) {
      refresh();
    }
    ++updates_;
    mean_ += (1 - options_.momentum) * (gradient - mean_);
    rotate(gradient, left_.transposed(), right_.vectors(), rotated_);
    squares_ += (1 - options_.second_momentum) * (rotated_.cwiseAbs2() - squares_);
    rotate(mean_, left_.transposed(), right_.vectors(), rotated_);
    const auto warm = [&](float decay) { return 1 - std::pow(decay, static_cast<float>(updates_)); };
    const float correction = std::sqrt(warm(options_.second_momentum)) / warm(options_.momentum);
    // Directions with next to no gradient hold only rounding noise, which must not be scaled up.
    constexpr float noise_share = 1e-10F;
    const float floor = noise_share * squares_.maxCoeff() + tiny_float;
    rotated_ = (correction * rotated_.array() * (squares_.array() + floor).rsqrt()).max(-1.0F).min(1.0F);
    rotate(rotated_, left_.vectors(), right_.transposed(), step_);
    layer.parameters().leftCols(layer.input_size()) *= 1 - rate * weight_decay;
    layer.parameters() -= rate * step_;
  }

 private:
  void rotate(const Weights& from, const Weights& left, const Weights& right, Weights& to) {
    if (left_.rotates()) {
      multiply(left, from.topRows(rows_), right_.rotates() ? work_ : to);
    }
    if (right_.rotates()) {
      multiply(left_.rotates() ? work_ : from, right.topRows(from.cols()), to);
    } else if (!left_.rotates()) {
      to = from;
    }
  }

  void refresh() {
    if (left_.rotates()) {
      const std::vector<Index> order = left_.refresh();
      work_ = squares_;
      for (Index j = 0; j < squares_.cols(); ++j) {
        for (Index i = 0; i < rows_; ++i) {
          squares_(i, j) = work_(order[i], j);
        }
      }
    }
    if (right_.rotates()) {
      const std::vector<Index> order = right_.refresh();
      work_ = squares_;
      for (Index j = 0; j < squares_.cols(); ++j) {
        squares_.col(j) = work_.col(order[j]);
      }
    }
  }

  SoapOptions options_;
  Index rows_;
  Index updates_ = 0;
  Eigenbasis<Weights> left_;
  Eigenbasis<Weights> right_;
  Weights mean_;
  Weights squares_;
  Weights rotated_;
  Weights step_;
  Weights work_;
};

}  // namespace predstate::detail
