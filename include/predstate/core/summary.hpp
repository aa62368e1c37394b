#pragma once

#include <string>
#include <vector>

#include "predstate/core/matrix.hpp"

namespace predstate {

/// Errors are on held-out steps: the root mean square in the labels' units, or the share of wrong tags.
struct RungSummary {
  std::string name{};
  double error = missing;
  double causal_error = missing;
  /// Its share of the model's smoothed and causal estimates; 0 if it was dropped.
  double weight = 1;
  double causal_weight = 1;
  /// The trainer's own validation loss after each round or checkpoint, for each direction that it
  /// trains separately.
  std::vector<std::vector<double>> rounds{};

  static void fields(auto& self, auto& archive) {
    archive(self.name, self.error, self.causal_error, self.weight, self.causal_weight, self.rounds);
  }
};

/// What a fit saw and chose.
struct Summary {
  Index sequences = 0;
  Index steps = 0;
  /// 0 if there were too few labels to hold any out; the errors are then those of the training steps.
  Index held_out_steps = 0;
  double error = missing;
  double causal_error = missing;
  std::vector<RungSummary> rungs{};
  /// Whether the progress callback ended the fit.
  bool stopped_early = false;

  static void fields(auto& self, auto& archive) {
    archive(self.sequences, self.steps, self.held_out_steps, self.error, self.causal_error, self.rungs,
            self.stopped_early);
  }
};

}  // namespace predstate
