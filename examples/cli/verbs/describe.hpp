#pragma once

#include <string>

#include "cli/logs/layout.hpp"
#include "predstate/automatic/model.hpp"

namespace predstate::cli {

/// The columns in use, a line of at most `most` names for each role. `tags` is empty for values.
std::string describe_columns(const LogLayout& layout, const Names& tags, std::size_t most);
/// The data, the rungs and their validation errors.
std::string describe_training(const AnyModel& model);

}  // namespace predstate::cli
