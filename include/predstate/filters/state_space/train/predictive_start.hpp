#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "predstate/filters/state_space/train/marquardt.hpp"
#include "predstate/train/lesson.hpp"
#include "predstate/train/statistics.hpp"

namespace predstate::detail {

/// Linear dynamics to start from, found as PSIM finds its states: they are the leading directions of the
/// coming labels, as past readings and labels predict them. An integrated label stands in by its changes.
template <class = void>
class PredictiveStart {
 public:
  /// `shape` is a filter without hidden states.
  PredictiveStart(const Runs& runs, const StateSpaceFilter& shape)
      : readings_(shape.reading_count()), labels_(shape.label_count()), width_(readings_ + labels_) {
    // Windows are as long as is affordable, and as the gaps in the labels allow.
    constexpr Index longest = 30;
    constexpr Index most_rows = 160;
    constexpr Index examples_per_row = 3;
    const Matrix steps = joined_steps(runs, shape);
    horizon_ = std::clamp<Index>(most_rows / (width_ + readings_), 2, longest);
    for (; horizon_ > 0; horizon_ /= 2) {
      const std::vector<Index> places = complete_windows(steps);
      if (std::ssize(places) >= examples_per_row * horizon_ * (width_ + readings_)) {
        find_states(steps, places);
        return;
      }
    }
  }

  /// The share of the predicted labels' variance that each direction holds, largest first. It is empty if
  /// labels are too sparse.
  [[nodiscard]] const Vector& shares() const { return shares_; }

  /// The drives of `order` hidden states and of the labels, from those states and the readings.
  [[nodiscard]] Affine drives(Index order) const {
    const Index count = present_.cols();
    Matrix changes = later_.topRows(order);
    changes -= states_.topRows(order);
    return regress(stacked(states_.topRows(order), present_.topRows(readings_)),
                   stacked(changes, present_.bottomRows(labels_)), Vector::Ones(count), penalty);
  }

 private:
  static constexpr double penalty = 1e-9;

  /// Readings above labels, run after run, with a column of NaN between runs.
  [[nodiscard]] Matrix joined_steps(const Runs& runs, const StateSpaceFilter& shape) {
    Matrix steps = Matrix::Constant(width_, count_steps(runs) + count_lanes(runs), missing);
    Index place = -1;
    for (const RunGroup& group : runs) {
      for_each_step(group.packing, [&](Index lane, Index t, Index column) {
        place += t == 0 ? 2 : 1;
        copy_values(&group.inputs(0, column), readings_, &steps(0, place));
        for (Index label = 0; label < labels_; ++label) {
          const double before = !shape.integrates(label) ? 0
                                : t == 0 ? missing
                                         : group.labels(label, group.packing.column(lane, t - 1));
          steps(readings_ + label, place) = group.labels(label, column) - before;
        }
      });
    }
    // Changes are far smaller than labels.
    for (Index row = readings_; row < width_; ++row) {
      double sum = 0;
      double count = 0;
      for (Index t = 0; t < steps.cols(); ++t) {
        sum += std::isnan(steps(row, t)) ? 0 : steps(row, t) * steps(row, t);
        count += std::isnan(steps(row, t)) ? 0 : 1;
      }
      sizes_.push_back(sum > 0 ? std::sqrt(sum / count) : 1);
      steps.row(row) /= sizes_.back();
    }
    return steps;
  }

  /// Steps with `horizon_` complete steps before them and as many from them on, thinned evenly.
  [[nodiscard]] std::vector<Index> complete_windows(const Matrix& steps) const {
    constexpr Index most = 4000;
    std::vector<Index> places;
    for (Index t = 0, complete = 0; t < steps.cols(); ++t) {
      complete = has_targets(steps, t, Known::all) ? complete + 1 : 0;
      if (complete >= 2 * horizon_) {
        places.push_back(t + 1 - horizon_);
      }
    }
    const Index count = std::min(std::ssize(places), most);
    for (Index i = 0; i < count; ++i) {
      places[i] = places[i * std::ssize(places) / count];
    }
    places.resize(count);
    return places;
  }

  void find_states(const Matrix& steps, const std::vector<Index>& places) {
    const Index count = std::ssize(places);
    const Index past = horizon_ * width_;
    Matrix known(past + horizon_ * readings_, count);
    Matrix next_past(past, count);
    Matrix coming(horizon_ * labels_, count);
    present_.resize(width_, count);
    for (Index i = 0; i < count; ++i) {
      const Index t = places[i];
      std::copy_n(&steps(0, t - horizon_), past, &known(0, i));
      std::copy_n(&steps(0, t - horizon_ + 1), past, &next_past(0, i));
      for (Index lead = 0; lead < horizon_; ++lead) {
        std::copy_n(&steps(0, t + lead), readings_, &known(past + lead * readings_, i));
        std::copy_n(&steps(readings_, t + lead), labels_, &coming(lead * labels_, i));
      }
      for (Index row = 0; row < width_; ++row) {
        present_(row, i) = steps(row, t) * (row < readings_ ? 1 : sizes_[row - readings_]);
      }
    }
    const Matrix from_past =
        regress(known, coming, Vector::Ones(count), penalty).parameters().topLeftCorner(coming.rows(), past);
    const auto product = [](const Matrix& left, const auto& right) {
      Matrix result(left.rows(), right.cols());
      multiply(left, right, result);
      return result;
    };
    const Matrix predicted = product(from_past, known.topRows(past));
    const auto [values, vectors] = spectrum(covariance(predicted));
    Matrix directions = vectors.transpose();
    for (Index i = 0; i < values.size(); ++i) {
      directions.row(i) /= std::sqrt(std::max(values(i), 1e-12 * values(0) + 1e-300));
    }
    shares_ = values / (values.sum() + 1e-300);
    states_ = product(directions, predicted);
    later_ = product(directions, product(from_past, next_past));
  }

  Index readings_;
  Index labels_;
  Index width_;
  Index horizon_ = 0;
  /// The root mean square of each label, or of its changes.
  std::vector<double> sizes_;
  Vector shares_;
  /// For each window: the state before its middle step, the state after it, and that step.
  Matrix states_;
  Matrix later_;
  Matrix present_;
};

}  // namespace predstate::detail
