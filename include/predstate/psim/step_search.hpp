#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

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
    Learned<L> step;
    double loss;
  };
  /// The loss of a step's whole roll-out.
  using Judge = std::function<double(const Learned<L>&)>;

  /// Only learners with statistics are damped, since only they can solve again without a pass over the data.
  explicit StepSearch(bool damps) : damps_(damps) {}

  Candidate next(const Aggregate<L>& examples, const Judge& judge) {
    Candidate found = search(examples, judge);
    if (!best_ || found.loss < best_->loss) {
      best_ = found;
    }
    return found;
  }

  [[nodiscard]] const Learned<L>& best() const { return best_->step; }

 private:
  static Candidate judged(Learned<L> step, const Judge& judge) {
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
    const std::vector<Matrix> priors = shifted(examples, found.step, /*anchored=*/false);
    for (const double weight : {1e-3, 1e-2, 1e-1}) {
      Candidate damped = judged(examples.fit(priors, weight), judge);
      if (damped.loss >= found.loss) {
        break;
      }
      found = std::move(damped);
    }
    return found;
  }

  Candidate near_best(const Aggregate<L>& examples, const Judge& judge) {
    constexpr double heaviest = 50;
    const std::vector<Matrix> priors = shifted(examples, best(), /*anchored=*/true);
    Candidate found = judged(examples.fit(priors, weight_), judge);
    for (int retry = 0; retry < 2 && found.loss >= best_->loss && weight_ < heaviest; ++retry) {
      weight_ *= 10;
      Candidate closer = judged(examples.fit(priors, weight_), judge);
      if (closer.loss < found.loss) {
        found = std::move(closer);
      }
    }
    weight_ /= found.loss < best_->loss ? 10 : 1;
    return found;
  }

  /// For each pool, the statistics of pairs of one example, with another's error added to its state and taken
  /// from
  /// it. Their targets are the true ones or, if `anchored`, what the step makes of them.
  static std::vector<Matrix> shifted(const Aggregate<L>& examples, const Learned<L>& step, bool anchored) {
    const Index rows = step.output_size();
    const Index pairs = std::max<Index>(128, 2 * rows);
    std::vector<Examples> made;
    Matrix errors(rows, pairs);
    Index first = 0;
    for (const ExamplePool<L>& pool : examples.pools()) {
      const Examples& own = made.emplace_back(twice_over(pool.sample(), pairs));
      const Index count = own.targets.rows();
      errors.middleRows(first, count) =
          own.targets.leftCols(pairs) - applied(step, own.inputs.leftCols(pairs)).middleRows(first, count);
      first += count;
    }
    std::vector<Matrix> priors;
    first = 0;
    for (Examples& own : made) {
      own.inputs.topLeftCorner(rows, pairs) += errors.rowwise().reverse();
      own.inputs.topRightCorner(rows, pairs) -= errors.rowwise().reverse();
      if (anchored) {
        own.targets = applied(step, own.inputs).middleRows(first, own.targets.rows());
      }
      priors.push_back(examples.pools()[priors.size()].prior(own));
      first += own.targets.rows();
    }
    return priors;
  }

  /// Evenly spread examples, and the same ones again.
  static Examples twice_over(const Examples& sample, Index count) {
    Examples made{Matrix(sample.inputs.rows(), 2 * count), Matrix(sample.targets.rows(), 2 * count),
                  Vector::Ones(2 * count)};
    for (Index i = 0; i < 2 * count; ++i) {
      const Index source = i % count * sample.size() / count;
      made.inputs.col(i) = sample.inputs.col(source);
      made.targets.col(i) = sample.targets.col(source);
    }
    return made;
  }

  bool damps_;
  double weight_ = 0.1;
  std::optional<Candidate> best_;
};

}  // namespace predstate::detail
