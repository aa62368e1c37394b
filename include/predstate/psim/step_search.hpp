#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "predstate/train/aggregate.hpp"

namespace predstate::detail {

/// Fits each round's step, and remembers the one whose roll-out was best.
///
/// A window has more rows than the system has states, so in some directions a state holds only estimation
/// noise. Least squares gives those a feedback of order one: harmless over one step, ruinous in a roll-out.
/// Damping adds made-up examples whose states are shifted by prediction errors. In the first round they keep
/// their true targets, which weakens such feedback; later they ask for the best step's outputs, which makes
/// a trust region around it. The roll-out's loss sets their weight, as in Levenberg-Marquardt.
template <Learner L>
class StepSearch {
 public:
  struct Candidate {
    Fitted<L> step;
    double loss;
  };
  /// The loss of a step's whole roll-out.
  using Judge = std::function<double(const Fitted<L>&)>;

  /// Only learners with statistics are damped, since only they can solve again without a pass over the data.
  explicit StepSearch(bool damps) : damps_(damps) {}

  Candidate next(const Aggregate<L>& examples, const Judge& judge) {
    Candidate found = search(examples, judge);
    if (!best_ || found.loss < best_->loss) {
      best_ = found;
    }
    return found;
  }

  [[nodiscard]] const Fitted<L>& best() const { return best_->step; }

 private:
  static Candidate judged(Fitted<L> step, const Judge& judge) {
    const double loss = judge(step);
    return {std::move(step), loss};
  }

  Candidate search(const Aggregate<L>& examples, const Judge& judge) {
    if constexpr (StatisticsLearner<L>) {
      if (damps_) {
        return best_ ? near_best(examples, judge) : first(examples, judge);
      }
    }
    return judged(examples.fit(), judge);
  }

  static Candidate first(const Aggregate<L>& examples, const Judge& judge) {
    Candidate found = judged(examples.fit(), judge);
    const Matrix prior = examples.prior(shifted(examples.sample(), found.step));
    for (const double weight : {1e-3, 1e-2, 1e-1}) {
      Candidate damped = judged(examples.fit(weight * prior), judge);
      if (damped.loss >= found.loss) {
        break;
      }
      found = std::move(damped);
    }
    return found;
  }

  Candidate near_best(const Aggregate<L>& examples, const Judge& judge) {
    constexpr double heaviest = 50;
    Examples anchors = shifted(examples.sample(), best());
    anchors.targets = applied(best(), anchors.inputs);
    const Matrix prior = examples.prior(anchors);
    Candidate found = judged(examples.fit(weight_ * prior), judge);
    for (int retry = 0; retry < 2 && found.loss >= best_->loss && weight_ < heaviest; ++retry) {
      weight_ *= 10;
      Candidate closer = judged(examples.fit(weight_ * prior), judge);
      if (closer.loss < found.loss) {
        found = std::move(closer);
      }
    }
    weight_ /= found.loss < best_->loss ? 10 : 1;
    return found;
  }

  /// Pairs of one example, with another's error added to its state and taken from it.
  static Examples shifted(const Examples& sample, const Fitted<L>& step) {
    const Index rows = sample.targets.rows();
    const Index pairs = std::max<Index>(128, 2 * rows);
    Examples made{Matrix(sample.inputs.rows(), 2 * pairs), Matrix(rows, 2 * pairs), Vector::Ones(2 * pairs)};
    for (Index i = 0; i < 2 * pairs; ++i) {
      const Index source = i % pairs * sample.size() / pairs;
      made.inputs.col(i) = sample.inputs.col(source);
      made.targets.col(i) = sample.targets.col(source);
    }
    const Matrix errors = made.targets.leftCols(pairs) - applied(step, made.inputs.leftCols(pairs));
    made.inputs.topLeftCorner(rows, pairs) += errors.rowwise().reverse();
    made.inputs.topRightCorner(rows, pairs) -= errors.rowwise().reverse();
    return made;
  }

  bool damps_;
  double weight_ = 0.1;
  std::optional<Candidate> best_;
};

}  // namespace predstate::detail
