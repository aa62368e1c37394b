#include "predstate/filters/gated/train/training.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(fit_network);
PREDSTATE_COMPILE(train_gated);
PREDSTATE_COMPILE(lean_on_causal_head);

}  // namespace predstate::detail
