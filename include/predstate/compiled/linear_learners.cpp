#include "predstate/learners/conformance.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/softmax.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(kernel_ridge_solver);
PREDSTATE_COMPILE(fit_kernel_ridge);
PREDSTATE_COMPILE(fit_linear_svm);
PREDSTATE_COMPILE(fit_softmax);

}  // namespace predstate::detail

namespace predstate::detail::conformance {

PREDSTATE_COMPILE(mixed_problem);
PREDSTATE_COMPILE(part_of);
PREDSTATE_COMPILE(expect_learned);
PREDSTATE_COMPILE(check_learning);
PREDSTATE_COMPILE(check_transforms);

}  // namespace predstate::detail::conformance
