#pragma once

// All that a program needs to load a model that `fit` made and to run it. No solver is included.

#include "predstate/automatic/ladder.hpp"
#include "predstate/run/sequence_model.hpp"

namespace predstate {

/// What `fit` returns.
template <LabelPolicy Policy>
using Model = SequenceModel<Policy, Ladder>;

/// The same with either kind of label.
using AnyModel = BasicModel<Ladder>;

}  // namespace predstate
