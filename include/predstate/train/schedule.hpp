#pragma once

#include "predstate/core/matrix.hpp"

namespace predstate {

/// Of the optimiser, SOAP. A side of a weight matrix that is longer than `longest_side` is not rotated.
struct SoapOptions {
  float momentum = 0.9F;
  float second_momentum = 0.98F;
  float basis_decay = 0.95F;
  Index refresh_interval = 10;
  Index longest_side = 256;
};

/// The learning rate warms up for 20 updates, stays level, and then falls linearly to zero.
struct Schedule {
  Index updates = 450;
  double rate = 0.01;
  double weight_decay = 0.3;
  /// The share of the updates over which the rate falls.
  double cooling = 0.7;
  SoapOptions soap{};
};

}  // namespace predstate
