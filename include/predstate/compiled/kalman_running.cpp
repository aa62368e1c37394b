#include "predstate/filters/kalman/kalman_smoother.hpp"

namespace predstate::detail::kalman {

PREDSTATE_COMPILE(run_filter);
PREDSTATE_COMPILE(run_smoother);

}  // namespace predstate::detail::kalman
