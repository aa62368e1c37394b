#include "predstate/filters/kalman/train/training.hpp"

namespace predstate::detail::kalman {

PREDSTATE_COMPILE(train_kalman);

}  // namespace predstate::detail::kalman
