#include "predstate/filters/bands/train/training.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(guess_band_plan);
PREDSTATE_COMPILE(choose_bands);
PREDSTATE_COMPILE(train_band_smoother);
PREDSTATE_COMPILE(train_band_filter);

}  // namespace predstate::detail
