#pragma once

#include <string>

#include "cli/logs/vocabulary.hpp"
#include "predstate/automatic/model.hpp"

namespace predstate::cli {

/// The columns in use, a line of at most `most` names for each role. `tags` is empty for values.
std::string describe_columns(const LogLayout& layout, const Names& tags, std::size_t most);
/// The columns of the logs that hold text or nothing.
std::string describe_unused_columns(const Vocabulary& vocabulary, std::size_t most);
/// The angles, the data and its junk, the rungs and their validation errors.
std::string describe_training(const AnyModel& model, std::size_t most);

}  // namespace predstate::cli
