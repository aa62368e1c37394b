#include "predstate/automatic/model.hpp"
#include "predstate/automatic/rung_kinds.hpp"
#include "predstate/run/encode_steps.hpp"

namespace predstate::detail {

PREDSTATE_COMPILE(encode_steps);
PREDSTATE_COMPILE(estimate_sequences);
PREDSTATE_COMPILE(begin_live);
PREDSTATE_COMPILE(push_step);
PREDSTATE_COMPILE(smooth_waiting);
PREDSTATE_COMPILE(read_rung);
template void write_parts(const ModelParts<Ladder>&, ArchiveWriter&);
template std::shared_ptr<const ModelParts<Ladder>> read_parts(ArchiveReader&);

}  // namespace predstate::detail
