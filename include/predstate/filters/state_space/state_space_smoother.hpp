#pragma once

#include "predstate/filters/state_space/state_space_filter.hpp"
#include "predstate/psim/predictive_states.hpp"

namespace predstate::detail {

/// A system that its inputs drive needs no backward filter. One that they measure does.
using DrivenSmoother = PlainSmoother<StateSpaceFilter, NoFilter, Affine>;
using TwoWaySmoother = PlainSmoother<StateSpaceFilter, StateSpaceFilter, Affine>;

}  // namespace predstate::detail
