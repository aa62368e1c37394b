#include "predstate/train/batch.hpp"
#include "predstate/train/open_store.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(open_store);
PREDSTATE_COMPILE(make_batch);
PREDSTATE_COMPILE(regression_statistics);
PREDSTATE_COMPILE(solve_regression);
PREDSTATE_COMPILE(covariance);
PREDSTATE_COMPILE(spectrum);

}  // namespace predstate::detail
