#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/train/label_errors.hpp"
#include "predstate/filters/state_space/train/sensitivities.hpp"
#include "predstate/train/regression.hpp"

namespace predstate::detail {

/// Sums in single precision have at most this many terms, and are then added up in double precision.
inline constexpr Index float_sum = 256;

/// The upper triangle of the sum of each column times its transpose. The rows are whole vectors.
template <class = void>
Matrix upper_gram(const MatrixOf<float>& columns) {
  constexpr Index band = tile_height * packet_size<float>;
  const Index size = columns.rows();
  Matrix sums = Matrix::Zero(size, size);
  MatrixOf<float> part = MatrixOf<float>::Zero(size, size);
  for (Index first = 0; first < columns.cols(); first += float_sum) {
    const Index count = std::min(float_sum, columns.cols() - first);
    for (Index row = 0; row < size; row += band) {
      const float* corner = &columns(row, first);
      compute<float>({corner, size, corner, size, 1, nullptr, 0, &part(row, row), size,
                      std::min(band, size - row), count, size - row});
    }
    sums += part.cast<double>();
  }
  return sums;
}

/// A filter's roll-out on all runs, and its weighted errors at the training labels.
struct RolledOut {
  std::vector<Matrix> states;
  std::vector<std::vector<float>> errors;
  double sum_of_squares = 0;
};

/// The errors of a filter's roll-out as a least-squares problem.
template <class = void>
class RollOutErrors {
 public:
  /// With a `span`, an integrated label's error is counted from its error at a labelled step about that far
  /// back. Short spans make a problem that is far easier, and has nearly the same solution.
  RollOutErrors(const Runs& runs, const StateSpaceFilter& filter, Index span, Executor executor)
      : runs_(runs),
        executor_(std::move(executor)),
        labels_(filter.label_count()),
        integrates_(filter.integrated_count() > 0),
        span_(span),
        jacobians_(runs.size()) {
    for (const RunGroup& group : runs) {
      std::vector<Term>& terms = terms_.emplace_back();
      std::vector<std::pair<Index, Index>> anchors(labels_);
      for_each_step(group.packing, [&](Index /*lane*/, Index t, Index column) {
        for (Index label = 0; label < labels_; ++label) {
          auto& [anchor, anchor_step] = anchors[label];
          anchor = t == 0 ? -1 : anchor;
          if (!std::isnan(group.labels(label, column))) {
            const bool is_relative = span > 0 && filter.integrates(label);
            const bool is_anchor = is_relative && (anchor < 0 || t - anchor_step >= span);
            terms.push_back({column, is_relative && anchor < 0 ? column : anchor,
                             static_cast<std::int16_t>(label), age_class(t), is_anchor});
            anchors[label] = is_anchor ? std::pair(column, t) : anchors[label];
          }
        }
      });
      count_ += std::ssize(terms);
    }
    weights_ = Matrix::Ones(labels_, age_classes);
  }

  [[nodiscard]] Index count() const { return count_; }

  [[nodiscard]] RolledOut evaluate(const StateSpaceFilter& filter) const {
    RolledOut result{states_of(filter, runs_, executor_)};
    weigh_errors(result);
    return result;
  }

  /// Weighs each label by the inverse of its mean squared error, so that each counts by its relative gain.
  /// The first steps of a run count for less if their errors are far larger, as where the start is unknown.
  void choose_weights(RolledOut& rolled) {
    constexpr double far_larger = 4;
    constexpr double late_share = 0.8;
    Matrix sums = Matrix::Zero(labels_, age_classes);
    Matrix counts = sums;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      for (const Term& term : terms_[i]) {
        const double error = error_of(term, runs_[i], rolled.states[i]);
        sums(term.label, term.age) += error * error;
        counts(term.label, term.age) += 1;
      }
    }
    for (Index label = 0; label < labels_; ++label) {
      Index age = age_classes;
      double sum = 0;
      double count = 0;
      while (count < late_share * counts.row(label).sum()) {
        sum += sums(label, --age);
        count += counts(label, age);
      }
      double variance = std::max(sum / std::max(count, 1.0), least_mean_square);
      for (Index own = age_classes - 1; own >= 0; --own) {
        const double early = own < age ? sums(label, own) / std::max(counts(label, own), 1.0) : 0;
        variance = std::max(variance, early / far_larger);
        weights_(label, own) = 1 / std::sqrt(variance);
      }
    }
    weigh_errors(rolled);
  }

  /// Computes the errors' derivatives, and returns J^T J. Only the upper triangle is filled.
  [[nodiscard]] Matrix linearise(const StateSpaceFilter& filter, const RolledOut& rolled) {
    return executor_.sum(std::ssize(runs_), [&](Index i) {
      differentiate(filter, i, rolled.states[i]);
      return upper_gram(jacobians_[i]);
    });
  }

  /// J^T times the errors, with the latest derivatives.
  [[nodiscard]] Vector gradient(const RolledOut& rolled, Index count) const {
    return executor_.sum(std::ssize(runs_), [&](Index i) {
      const MatrixOf<float>& jacobian = jacobians_[i];
      MatrixOf<float> part(jacobian.rows(), 1);
      Matrix sum = Matrix::Zero(count, 1);
      for (Index first = 0; first < jacobian.cols(); first += float_sum) {
        compute<float>({&jacobian(0, first), jacobian.rows(), &rolled.errors[i][first], 1, 0, nullptr, 0,
                        part.data(), 0, part.rows(), std::min(float_sum, jacobian.cols() - first), 1});
        std::transform(sum.data(), sum.data() + count, part.data(), sum.data(), std::plus());
      }
      return sum;
    });
  }

  /// How many neighbouring errors tell as much as one independent one, by their correlation.
  [[nodiscard]] double correlation_length(const RolledOut& rolled) const {
    double changes = 0;
    for (const std::vector<float>& errors : rolled.errors) {
      for (std::size_t i = labels_; i < errors.size(); ++i) {
        changes += (errors[i] - errors[i - labels_]) * (errors[i] - errors[i - labels_]);
      }
    }
    // Errors that are smoother than this are those of the model, which has then more to learn. An
    // integrator's errors are smooth by nature.
    const double longest = integrates_ ? 1000 : 100;
    const auto shortest = static_cast<double>(integrates_ ? std::max<Index>(span_, 1) : 1);
    return std::clamp(4 * rolled.sum_of_squares / std::max(changes, 1e-300) - 1, shortest,
                      std::max(shortest, longest));
  }

 private:
  struct Term {
    Index column;
    /// The column whose error is subtracted, or -1.
    Index anchor;
    std::int16_t label;
    std::int16_t age;
    bool is_anchor;
  };

  /// Steps since the start of a run are pooled as 0 to 3, 4 to 7, 8 to 15 and so on.
  static constexpr Index age_classes = 10;
  static std::int16_t age_class(Index t) {
    return static_cast<std::int16_t>(std::min<Index>(
        static_cast<Index>(std::bit_width(static_cast<std::size_t>(t / 4))), age_classes - 1));
  }

  [[nodiscard]] double error_of(const Term& term, const RunGroup& group, const Matrix& states) const {
    const Index row = states.rows() - labels_ + term.label;
    const auto at = [&](Index column) { return states(row, column) - group.labels(term.label, column); };
    return at(term.column) - (term.anchor < 0 ? 0 : at(term.anchor));
  }

  void weigh_errors(RolledOut& rolled) const {
    rolled.errors.resize(runs_.size());
    rolled.sum_of_squares = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      rolled.errors[i].resize(terms_[i].size());
      float* next = rolled.errors[i].data();
      double sum = 0;
      for (const Term& term : terms_[i]) {
        const double error = weights_(term.label, term.age) * error_of(term, runs_[i], rolled.states[i]);
        *next++ = static_cast<float>(error);
        sum += error * error;
      }
      rolled.sum_of_squares += sum;
    }
  }

  void differentiate(const StateSpaceFilter& filter, Index group, const Matrix& states) {
    Sensitivities<> sensitivities(filter, runs_[group], states);
    const Index rows = Sensitivities<>::padded_count(filter);
    const std::vector<Term>& terms = terms_[group];
    MatrixOf<float>& jacobian = jacobians_[group];
    jacobian.resize(rows, std::ssize(terms));
    MatrixOf<float> anchors(rows, labels_);
    Index next = 0;
    for_each_step(runs_[group].packing, [&](Index /*lane*/, Index t, Index column) {
      if (t == 0) {
        sensitivities.start(column);
      } else {
        sensitivities.step(column);
      }
      for (; next < std::ssize(terms) && terms[next].column == column; ++next) {
        const Term& term = terms[next];
        const float* own = sensitivities.of(filter.hidden + term.label);
        const auto weight = static_cast<float>(weights_(term.label, term.age));
        if (term.anchor < 0) {
          kernels::scale_into(own, rows, weight, &jacobian(0, next));
        }
        const float* base = term.anchor == column ? own : &anchors(0, term.label);
        for (Index i = 0; term.anchor >= 0 && i < rows; i += packet_size<float>) {
          store(&jacobian(i, next), (kernels::load(own + i) - kernels::load(base + i)) * weight);
        }
        if (term.is_anchor) {
          std::copy_n(own, rows, &anchors(0, term.label));
        }
      }
    });
  }

  const Runs& runs_;
  Executor executor_;
  Index labels_;
  bool integrates_;
  Index span_;
  Index count_ = 0;
  std::vector<std::vector<Term>> terms_;
  /// For each label and class of age.
  Matrix weights_;
  /// For each group, one column an error.
  std::vector<MatrixOf<float>> jacobians_;
};

}  // namespace predstate::detail
