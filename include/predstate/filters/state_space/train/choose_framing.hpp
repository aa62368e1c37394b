#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "predstate/filters/state_space/train/workshop.hpp"

namespace predstate::detail {

/// Chooses the sample and the framing, by how well a small linear filter does with each.
template <class = void>
class FramingChoice {
 public:
  /// About `steps` steps are sampled.
  FramingChoice(const Corpus& corpus, Direction direction, Index steps, Index order)
      : corpus_(corpus),
        labels_(corpus.target_size()),
        order_(order),
        shop_(corpus, std::make_shared<const Runs>(load_runs(corpus.sample(steps), direction)),
              {std::vector<bool>(labels_), std::vector<bool>(labels_)}),
        probe_(shop_.linear(order)) {
    if (direction == Direction::forward && !corpus.encoding().labels.has_tags()) {
      consider_whole_sequences(steps);
    }
    if (shop_.shape().pace_gain != 0) {
      Framing paced = shop_.framing();
      paced.is_paced = true;
      adopt_if(paced, 0);
    }
  }

  [[nodiscard]] const Workshop<>& shop() const { return shop_; }
  /// The linear filter of the given order.
  [[nodiscard]] const Trainee& probe() const { return probe_; }
  /// Whether the runs begin where their sequences do.
  [[nodiscard]] bool is_from_starts() const { return is_from_starts_; }

 private:
  /// An integrator carries over to any start and any length, so it is taken unless its squared error is this
  /// many times as large. A filter that never forgets is an integrator too, whose units could tell by that
  /// state where in the training run they are.
  [[nodiscard]] double tolerance() const {
    const std::vector<Mode> modes = modes_of(probe_.filter, shop_.runs().front());
    const auto longest = static_cast<double>(shop_.runs().front().packing.steps());
    return !modes.empty() && modes.front().time_constant > longest ? 10 : 1.5;
  }

  [[nodiscard]] bool has_start() const { return corpus_.encoding().inputs.start_rows > 0; }

  /// Segments begin in mid-run. Whole sequences are taken where the start is given, or is slow to fade and
  /// the readings do not make up for it.
  void consider_whole_sequences(Index steps) {
    constexpr double slow_time_constant = 200;
    // Shares of a label's variance that are left.
    constexpr double not_made_up = 0.03;
    const std::vector<Mode> modes = modes_of(probe_.filter, shop_.runs().front());
    const std::vector<double> from_mid_run = probe_.fitted;
    const bool is_slow = !modes.empty() && modes.front().time_constant > slow_time_constant;
    if (has_start() || (is_slow && std::ranges::max(from_mid_run) > not_made_up)) {
      // They cannot be sampled as evenly as segments, so they get more room.
      shop_ = Workshop<>(
          corpus_,
          std::make_shared<const Runs>(load_runs(whole_sequences(corpus_, 2 * steps), Direction::forward)),
          shop_.framing());
      probe_ = shop_.linear(order_);
      is_from_starts_ = true;
      choose_integrated(from_mid_run);
    }
  }

  /// Takes another framing if that adds less than `allowed` to the score.
  bool adopt_if(const Framing& framing, double allowed) {
    Workshop<> shop(corpus_, shop_.shared_runs(), framing);
    Trainee probe = shop.linear(order_);
    const bool is_taken = shop.score(probe) < shop_.score(probe_) + allowed;
    if (is_taken) {
      shop_ = std::move(shop);
      probe_ = std::move(probe);
    }
    return is_taken;
  }

  /// Without a given start, an integrator relies on all runs starting alike. That is the last resort, for a
  /// label that it explains and of which a start in mid-run leaves much.
  void choose_integrated(const std::vector<double>& from_mid_run) {
    constexpr double much = 0.25;
    constexpr double explained = 0.2;
    // Another label may drive a label's change, as a speed drives a position, but only a given start shows
    // it.
    const bool may_feed = labels_ > 1 && has_start();
    Framing framing{std::vector<bool>(labels_, true), std::vector<bool>(labels_, may_feed)};
    Trainee all = Workshop<>(corpus_, shop_.shared_runs(), framing).linear(order_);
    framing.span = has_start() ? span_of_drift(shop_.runs(), states_of(all.filter, shop_.runs())) : 0;
    if (framing.span > 0) {
      Framing plain = shop_.framing();
      plain.span = framing.span;
      adopt_if(plain, HUGE_VAL);
      all = Workshop<>(corpus_, shop_.shared_runs(), framing).linear(order_);
    }
    const double allowed = tolerance();
    for (Index label = 0; label < labels_; ++label) {
      framing.integrated[label] =
          all.held[label] < allowed * probe_.held[label] &&
          (has_start() || (from_mid_run[label] > much && all.held[label] < explained * from_mid_run[label]));
    }
    if (!framing.integrates() || !adopt_if(framing, std::log(allowed))) {
      return;
    }
    for (Index label = 0; may_feed && label < labels_; ++label) {
      framing = shop_.framing();
      framing.fed[label] = false;
      adopt_if(framing, std::log(tolerance()) / static_cast<double>(labels_));
    }
  }

  const Corpus& corpus_;
  Index labels_;
  Index order_;
  Workshop<> shop_;
  Trainee probe_;
  bool is_from_starts_ = false;
};

}  // namespace predstate::detail
