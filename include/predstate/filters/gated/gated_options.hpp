#pragma once

#include <vector>

#include "predstate/train/schedule.hpp"

namespace predstate {

/// Numbers of units are rounded up to multiples of 16.
struct GatedOptions {
  /// In each direction's state, and state ⊗ observation products in each cell.
  Index units = 32;
  Index products = 32;
  /// Inputs are pulled in from this many deviations on, towards three times as many.
  double input_knee = 4;
  /// A layer that both filters and the heads read. 0 for none.
  Index encoder_units = 0;
  /// Whether they also read the inputs beside it.
  bool keep_inputs = true;
  /// Whether the backward filter reads the forward one's states, as the second pass of a Kalman smoother
  /// does.
  bool backward_reads_forward = true;
  /// The hidden layers of the combiner and of the causal head.
  std::vector<Index> combiner_units{64};
  std::vector<Index> causal_units{32};

  /// Each update sees this many random crops of at most this many steps, or half as many of twice the
  /// length, and so on. Short crops teach fast; long ones keep the states from drifting.
  Index crops = 32;
  Index crop_length = 64;
  Index doublings = 4;
  /// In this share of the crops the backward filter starts anew every few steps, as it does under a fixed
  /// lag.
  double restarted_share = 0.2;
  /// An update's crops are shared among this many tasks, whatever the number of threads.
  Index shards = 2;
  Schedule schedule{};

  /// The predictive-state loss: a linear read-out of each state must predict the labels this many steps on.
  std::vector<Index> predicted_leads{0, 2, 8};
  /// If positive, it must also predict the next two observations, which are scaled by this.
  double observation_weight = 0;
  /// Relative to the combiner's loss.
  double predictive_weight = 0.3;
  double causal_weight = 0.5;
  /// The shares of hidden units and of inputs that are zeroed at each training step.
  double dropout = 0;
  double input_dropout = 0;
  /// The target probability of each wrong tag, which keeps a network from growing ever surer. It is lower
  /// for a rare tag, and where there are many.
  double tag_floor = 0.01;
  /// For tags: each crop's inputs get random offsets, this many times as large as the gaps between the mean
  /// levels of the training sequences. It suits long recordings.
  double random_offsets = 0;
};

}  // namespace predstate
