#include "predstate/filters/carried/train/training.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(train_carried);

}  // namespace predstate::detail
