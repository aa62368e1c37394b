#include "predstate/automatic/fit.hpp"
#include "predstate/automatic/fit_model.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(fit_model);
PREDSTATE_COMPILE(errors_of);
PREDSTATE_COMPILE(train_kalman_rung);
PREDSTATE_COMPILE(train_trees);
PREDSTATE_COMPILE(train_networks);
PREDSTATE_COMPILE(train_networks_further);
PREDSTATE_COMPILE(train_spectral);

}  // namespace predstate::detail
