#pragma once

#include <algorithm>
#include <cmath>

#include <vector>

#include "predstate/learners/soap.hpp"

namespace predstate {

/// The learning rate warms up for 20 updates, stays level, and then falls linearly to zero.
struct Schedule {
  Index updates = 450;
  double rate = 0.01;
  double weight_decay = 0.3;
  /// The share of the updates over which the rate falls.
  double cooling = 0.7;
  SoapOptions soap{};
};

namespace detail {

/// Takes a network's layers through a schedule. Gradients are clipped to twice their usual size.
class Descent {
 public:
  /// `averages` has the shapes of the parameters, and is kept at their mean over the last tenth of the
  /// updates.
  Descent(Parameters& parameters, std::vector<Layer*> averages, const Schedule& schedule)
      : parameters_(parameters), averages_(std::move(averages)), schedule_(schedule) {
    for (Index i = 0; i < parameters.count(); ++i) {
      layers_.emplace_back(parameters.layer(i), schedule.soap);
    }
  }

  [[nodiscard]] Index updates() const { return updates_; }
  [[nodiscard]] bool finished() const { return updates_ >= schedule_.updates; }
  [[nodiscard]] double progress() const {
    return static_cast<double>(updates_) / static_cast<double>(schedule_.updates);
  }
  /// True at each tenth of the schedule.
  [[nodiscard]] bool wants_check() const { return updates_ * 10 / schedule_.updates > std::ssize(losses_); }
  [[nodiscard]] const std::vector<double>& losses() const { return losses_; }

  /// The gradient is the leading rows of `sums`.
  void update(const Matrix& sums, const Executor& executor) {
    const double rate = schedule_.rate * std::min({static_cast<double>(updates_ + 1) / 20, 1.0,
                                                   (1 - progress()) / schedule_.cooling});
    ++updates_;
    const double norm = sums.topRows(parameters_.size()).norm();
    if (!(norm > 0) || !std::isfinite(norm)) {
      return;
    }
    const double clipped = usual_norm_ > 0 ? std::min(norm, 2 * usual_norm_) : norm;
    usual_norm_ = usual_norm_ > 0 ? 0.9 * usual_norm_ + 0.1 * clipped : norm;
    const auto share = static_cast<float>(1 / std::max(1.0, 0.1 * static_cast<double>(updates_)));
    executor.for_each(parameters_.count(), [&](Index i) {
      Layer& layer = parameters_.layer(i);
      layers_[i].update(layer, (parameters_.part(sums, i) * (clipped / norm)).cast<float>(),
                        static_cast<float>(rate), static_cast<float>(schedule_.weight_decay));
      parameters_.refresh(i);
      averages_[i]->parameters() += share * (layer.parameters() - averages_[i]->parameters());
    });
  }

  /// Takes the averaged network's validation loss, and returns whether to keep that network. Later ones
  /// have seen more, so they win near ties.
  bool check(double loss) {
    losses_.push_back(loss);
    return !(loss > 1.02 * *std::min_element(losses_.begin(), losses_.end()));
  }

 private:
  Parameters& parameters_;
  std::vector<Layer*> averages_;
  Schedule schedule_;
  std::vector<Soap> layers_;

  Index updates_ = 0;

  double usual_norm_ = 0;
  std::vector<double> losses_;
};

}  // namespace detail

}  // namespace predstate
