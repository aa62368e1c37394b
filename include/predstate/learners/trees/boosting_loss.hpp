#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/learners/trees/binned_inputs.hpp"

namespace predstate::detail::trees {

/// The scores of the training and then the validation examples, under cross-entropy for tag groups plus half
/// the squared error for values.
template <PREDSTATE_DEFERRED>
class BoostingLoss {
 public:
  explicit BoostingLoss(const Problem& problem)
      : layout_(problem.layout),
        executor_(problem.executor.local()),
        training_size_(problem.training.size()),
        base_(problem.training.targets * problem.training.weights / problem.training.weights.sum()),
        targets_(problem.target_size(), training_size_ + problem.validation.size()),
        scores_(MatrixXf::Zero(targets_.rows(), targets_.cols())),
        weights_(targets_.cols()),
        descents_(targets_.rows(), training_size_),
        curvatures_(targets_.rows(), training_size_) {
    // Values are kept as differences from their mean, which single precision holds well.
    const Index tags = layout_.tag_rows();
    const Vector prior = base_.head(tags).array().max(1e-6).log();
    base_.head(tags).setZero();
    const auto store = [&](const Examples& examples, Index first, double unit) {
      targets_.middleCols(first, examples.size()) =
          (examples.targets.colwise() - base_).template cast<float>();
      weights_.segment(first, examples.size()) = (examples.weights / unit).template cast<float>();
    };
    store(problem.training, 0, unit_weight(problem.training));
    validated_ = problem.validation.weights.sum() > 0;
    if (validated_) {
      store(problem.validation, training_size_, problem.validation.weights.sum());
    }
    base_.head(tags) = prior;
    scores_.topRows(tags).colwise() = prior.template cast<float>();
  }

  [[nodiscard]] const Vector& base() const { return base_; }
  [[nodiscard]] bool validated() const { return validated_; }
  /// Weighted negative gradients and second derivatives, as of the last `differentiate`.
  [[nodiscard]] const MatrixXf& descents() const { return descents_; }
  [[nodiscard]] const MatrixXf& curvatures() const { return curvatures_; }

  void differentiate() {
    const Index tags = layout_.tag_rows();
    // Every class of a group steps at once, which would overshoot by this factor.
    const auto classes = static_cast<float>(layout_.classes);
    const float overlap = classes / std::max(1.0F, classes - 1);
    executor_.for_each(divide_up(training_size_, shard), [&](Index i) {
      const Index first = i * shard;
      const Index count = std::min(shard, training_size_ - first);
      const MatrixXf predicted = predictions(first, count);
      const Index size = predicted.rows();
      for (Index j = 0; j < count; ++j) {
        const float weight = weights_(first + j);
        const float* prediction = &predicted(0, j);
        const float* target = &targets_(0, first + j);
        float* descent = &descents_(0, first + j);
        float* curvature = &curvatures_(0, first + j);
        for (Index k = 0; k < size; ++k) {
          descent[k] = weight * (target[k] - prediction[k]);
          curvature[k] = k < tags ? weight * (overlap * prediction[k] * (1 - prediction[k]) + 1e-6F) : weight;
        }
      }
    });
  }

  /// The weighted mean over the validation examples.
  [[nodiscard]] double validation_loss() const {
    const Index tags = layout_.tag_rows();
    return executor_.sum(divide_up(targets_.cols() - training_size_, shard), [&](Index i) -> Matrix {
      const Index first = training_size_ + i * shard;
      const Index count = std::min(shard, targets_.cols() - first);
      const MatrixXf predicted = predictions(first, count);
      double total = 0;
      for (Index j = 0; j < count; ++j) {
        double loss = 0;
        for (Index k = 0; k < predicted.rows(); ++k) {
          const double target = targets_(k, first + j);
          if (k >= tags) {
            loss += (target - predicted(k, j)) * (target - predicted(k, j)) / 2;
          } else if (target != 0) {
            loss -= target * std::log(predicted(k, j));
          }
        }
        total += weights_(first + j) * loss;
      }
      return Matrix::Constant(1, 1, total);
    })(0);
  }

  /// Writes a damped Newton step on `rows` to `leaf`, whose first value is for `first_output`.
  void newton_step(std::span<const Row> rows, Index first_output, double rate, double penalty,
                   std::span<float> leaf) const {
    const Index width = std::ssize(leaf);
    MatrixXf sums = MatrixXf::Zero(width, 2);
    if (width == 1) {
      double descent = 0;
      double curvature = 0;
      for (const Row row : rows) {
        descent += descents_(first_output, row);
        curvature += curvatures_(first_output, row);
      }
      sums << static_cast<float>(descent), static_cast<float>(curvature);
    } else {
      for (const Row row : rows) {
        add_to(&sums(0, 0), &descents_(first_output, row), width);
        add_to(&sums(0, 1), &curvatures_(first_output, row), width);
      }
    }
    for (Index k = 0; k < width; ++k) {
      // Where a class is thought impossible its curvature vanishes, and a full step would be wild.
      constexpr double longest = 2;
      const double step = rate * sums(k, 0) / (sums(k, 1) + penalty + 1e-30);
      leaf[k] = static_cast<float>(first_output + k < layout_.tag_rows() ? std::clamp(step, -longest, longest)
                                                                         : step);
    }
  }

  void advance(std::span<const Row> rows, Index first_output, std::span<const float> leaf) {
    for (const Row row : rows) {
      add_to(&scores_(first_output, row), leaf.data(), std::ssize(leaf));
    }
  }

 private:
  static constexpr Index shard = 2048;

  [[nodiscard]] MatrixXf predictions(Index first, Index count) const {
    MatrixXf predicted = scores_.middleCols(first, count);
    Scratch scratch;
    softmax_groups(predicted, layout_.classes, layout_.tag_groups, scratch);
    return predicted;
  }

  Layout layout_;
  Executor executor_;
  Index training_size_;
  bool validated_ = false;
  Vector base_;
  MatrixXf targets_;
  MatrixXf scores_;
  VectorXf weights_;
  MatrixXf descents_;
  MatrixXf curvatures_;
};

}  // namespace predstate::detail::trees
