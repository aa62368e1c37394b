#include "predstate/train/counters.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(find_counters);

}  // namespace predstate::detail
