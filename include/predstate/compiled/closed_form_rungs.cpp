#include "predstate/automatic/rungs/closed_form.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(train_linear);
PREDSTATE_COMPILE(train_bilinear);
PREDSTATE_COMPILE(train_kernel);

}  // namespace predstate::detail
