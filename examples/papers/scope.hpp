#pragma once

#include "papers/results.hpp"

namespace predstate::papers {

/// How much of one of the SMACH paper's experiments is to run.
struct Scope {
  /// More folds or more data than the default.
  bool full = false;
  bool skips_fit = false;
  bool skips_smach = false;

  Switches switches() { return {{"--full", &full}, {"--no-fit", &skips_fit}, {"--no-smach", &skips_smach}}; }
};

}  // namespace predstate::papers
