#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/forest.hpp"

namespace predstate::detail::trees {

PREDSTATE_COMPILE(fit_boosted_trees);
PREDSTATE_COMPILE(fit_forest);

}  // namespace predstate::detail::trees
