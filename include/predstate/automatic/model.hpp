#pragma once

// All that a program needs to load a model that `fit` made and to run it. No solver is included.

#include "predstate/automatic/ladder.hpp"
#include "predstate/run/sequence_model.hpp"

namespace predstate {

/// What `fit` returns.
template <LabelPolicy Policy>
using Model = SequenceModel<Policy, detail::Ladder>;

/// The same with either kind of label.
using AnyModel = BasicModel<detail::Ladder>;

#ifdef PREDSTATE_COMPILED
extern template void detail::write_parts(const ModelParts<Ladder>&, ArchiveWriter&);
extern template std::shared_ptr<const detail::ModelParts<detail::Ladder>> detail::read_parts(ArchiveReader&);
#endif

}  // namespace predstate
