#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "predstate/core/executor.hpp"
#include "predstate/core/progress.hpp"
#include "predstate/detail/deferred.hpp"
#include "predstate/train/backpropagation.hpp"
#include "predstate/train/soap.hpp"

namespace predstate::detail {

/// What a network is to learn.
template <class Network>
struct Objective {
  /// Runs the network on one shard of an update's batch, and sets the slopes of its outputs. It may return a
  /// column of figures, such as losses. Shards run at the same time.
  std::function<Matrix(const Network&, Index update, Index shard, Backpropagation&)> forward;
  /// Of the network after that many updates.
  std::function<double(const Network&, Index updates)> validation_loss;
  /// Is given an update's figures, summed over all shards and ranks.
  std::function<void(Index update, Input figures)> observe{};
  /// On this rank, and how much each counts.
  Index shards = 1;
  double shard_weight = 1;
};

template <class Network>
struct Descended {
  /// Both are averages over about the last tenth of the updates before them.
  Network best;
  Network last;
  /// On validation data, at each checkpoint.
  std::vector<double> losses{};
};

/// Takes a network through a schedule. It is checked at each tenth of it.
template <class Network, PREDSTATE_DEFERRED>
class Descent {
 public:
  Descent(Network network, const Objective<Network>& objective, const Schedule& schedule, Executor executor)
      : objective_(objective),
        schedule_(schedule),
        executor_(std::move(executor)),
        network_(std::move(network)),
        result_{network_, network_},
        averages_(dense_layers(result_.last)),
        parameters_(&network_),
        shards_(objective.shards, Backpropagation(parameters_)) {
    for (Index i = 0; i < parameters_.count(); ++i) {
      optimisers_.emplace_back(parameters_.layer(i), schedule.soap);
    }
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() = default;

  Descended<Network> run(const Monitor& monitor) && {
    // A report makes all ranks wait for each other.
    constexpr Index report_interval = 10;
    for (bool goes_on = true; goes_on && updates_ < schedule_.updates;) {
      update(gradient());
      goes_on = updates_ % report_interval != 0 || monitor.report(progress());
      if (!goes_on || updates_ * checkpoints / schedule_.updates > std::ssize(result_.losses)) {
        check();
      }
    }
    return std::move(result_);
  }

 private:
  static constexpr Index checkpoints = 10;

  [[nodiscard]] double progress() const {
    return static_cast<double>(updates_) / static_cast<double>(schedule_.updates);
  }

  /// The gradient, and below it the objective's figures.
  Matrix gradient() {
    const Index size = parameters_.size();
    Matrix sums = executor_.sum(objective_.shards, [&](Index shard) {
      const Matrix figures = objective_.forward(network_, updates_, shard, shards_[shard]);
      const auto& own = shards_[shard].finish();
      Matrix both(size + figures.size(), 1);
      both.topRows(size) = objective_.shard_weight * own.template cast<double>();
      std::copy_n(figures.data(), figures.size(), both.data() + size);
      return both;
    });
    if (objective_.observe) {
      objective_.observe(updates_, sums.bottomRows(sums.rows() - size));
    }
    return sums;
  }

  /// The factor that keeps a gradient within twice the usual norm, so that one odd batch does little harm.
  double clip(double norm) {
    constexpr double most_over_usual = 2;
    constexpr double newest_share = 0.1;
    const double clipped = usual_norm_ > 0 ? std::min(norm, most_over_usual * usual_norm_) : norm;
    usual_norm_ = usual_norm_ > 0 ? (1 - newest_share) * usual_norm_ + newest_share * clipped : norm;
    return clipped / norm;
  }

  void update(const Matrix& sums) {
    // Until then the optimiser's moments rest on few gradients.
    constexpr double warming_updates = 20;
    const double rate = schedule_.rate * std::min({static_cast<double>(updates_ + 1) / warming_updates, 1.0,
                                                   (1 - progress()) / schedule_.cooling});
    ++updates_;
    const double norm = sums.topRows(parameters_.size()).norm();
    if (!(norm > 0) || !std::isfinite(norm)) {
      return;
    }
    const double factor = clip(norm);
    const auto share = static_cast<float>(1 / std::max(1.0, static_cast<double>(updates_) / checkpoints));
    executor_.for_each(parameters_.count(), [&](Index i) {
      Deferred<Dense, Network>& layer = parameters_.layer(i);
      optimisers_[i].update(layer, (parameters_.part(sums, i) * factor).template cast<float>(),
                            static_cast<float>(rate), static_cast<float>(schedule_.weight_decay));
      parameters_.refresh(i);
      averages_[i]->parameters() += share * (layer.parameters() - averages_[i]->parameters());
    });
  }

  void check() {
    // Later networks have seen more, so they win near ties.
    constexpr double near_tie = 1.02;
    std::vector<double>& losses = result_.losses;
    losses.push_back(objective_.validation_loss(result_.last, updates_));
    if (!(losses.back() > near_tie * *std::min_element(losses.begin(), losses.end()))) {
      result_.best = result_.last;
    }
  }

  const Objective<Network>& objective_;
  Schedule schedule_;
  Executor executor_;
  Network network_;
  Descended<Network> result_;
  std::vector<Deferred<Dense, Network>*> averages_;
  Parameters parameters_;
  std::vector<Deferred<Backpropagation, Network>> shards_;
  std::vector<Soap<MatrixXf>> optimisers_;
  Index updates_ = 0;
  double usual_norm_ = 0;
};

/// The one trainer of networks. A network is any copyable type whose `fields` lead to its `Dense` layers.
template <class Network>
Descended<Network> descend(Network network, const Objective<Network>& objective, const Schedule& schedule,
                           const Executor& executor, const Monitor& monitor = {}) {
  return Descent<Network>(std::move(network), objective, schedule, executor).run(monitor);
}

}  // namespace predstate::detail
