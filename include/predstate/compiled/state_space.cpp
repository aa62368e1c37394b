#include "predstate/automatic/rungs/state_space.hpp"
#include "predstate/filters/state_space/train/training.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(train_state_space);
PREDSTATE_COMPILE(driven_smoother);
PREDSTATE_COMPILE(two_way_smoother);
PREDSTATE_COMPILE(train_state_space_rung);

}  // namespace predstate::detail
