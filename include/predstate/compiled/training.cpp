#include "predstate/psim/dagger.hpp"
#include "predstate/train/finish_model.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(select_examples);
PREDSTATE_COMPILE(label_window);
PREDSTATE_COMPILE(gather_problem);
PREDSTATE_COMPILE(count_known_targets);
PREDSTATE_COMPILE(rows_known_together);
PREDSTATE_COMPILE(outputs_for);
PREDSTATE_COMPILE(held_out_loss);
PREDSTATE_COMPILE(held_out_outputs);
PREDSTATE_COMPILE(score_of);
PREDSTATE_COMPILE(fit_confidence);
PREDSTATE_COMPILE(prepare);
PREDSTATE_COMPILE(finish_frame);
PREDSTATE_COMPILE(fit_ridge);
PREDSTATE_COMPILE(learn_linear);
PREDSTATE_COMPILE(longest_usable);
PREDSTATE_COMPILE(fit_start);
PREDSTATE_COMPILE(two_stage_states);
PREDSTATE_COMPILE(stabilise);
PREDSTATE_COMPILE(state_task);
PREDSTATE_COMPILE(train_filter);

}  // namespace predstate::detail
