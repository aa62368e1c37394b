#include "predstate/automatic/fit.hpp"
#include "predstate/automatic/fit_model.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(fit_model);

}  // namespace predstate::detail
