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
  /// What a structured rung has found, in a line, such as its order and time constants.
  std::string structure{};

  static void fields(auto& self, auto& archive) {
    archive(self.name, self.error, self.causal_error, self.weight, self.causal_weight, self.rounds,
            self.structure);
  }
};

/// What became of an earlier model that was trained further.
enum class Continuation : unsigned char {
  /// There was none.
  none,
  /// The new logs showed no way to improve it, so it is unchanged.
  kept,
  /// It learned from the new logs, and answers as before on inputs that are unlike theirs.
  adapted,
  /// The new logs covered all that it had seen, so what they taught holds everywhere.
  retrained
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
  /// Each label's smoothed error. Empty in a model of format version 1, as are the counts below.
  std::vector<double> label_errors{};
  /// For each observation row and each label row, how many values training set aside as junk.
  std::vector<Index> readings_set_aside{};
  std::vector<Index> labels_set_aside{};
  Continuation continuation = Continuation::none;
  /// The errors as angles in degrees, for each of the schema's directions and then each of its quaternions.
  std::vector<double> angle_errors{};
  std::vector<double> causal_angle_errors{};

  static void fields(auto& self, auto& archive) {
    archive(self.sequences, self.steps, self.held_out_steps, self.error, self.causal_error, self.rungs,
            self.stopped_early, self.label_errors, self.readings_set_aside, self.labels_set_aside,
            self.continuation, self.angle_errors, self.causal_angle_errors);
  }
};

}  // namespace predstate
