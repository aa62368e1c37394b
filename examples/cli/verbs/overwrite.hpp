#pragma once

// With the output's name forgotten, `-o *.csv` makes the first log the output. These guard against that.

#include "cli/logs/layout.hpp"

namespace predstate::cli {

/// For a model's output: only a model may be replaced.
void refuse_to_replace_other_than_model(const std::string& path);
/// For any other output.
void refuse_to_replace_model(const std::string& path);
/// For estimates and reports: neither a model may be replaced, nor a log with the layout's inputs.
void refuse_to_replace_model_or_log(const std::string& path, const LogLayout& layout);

}  // namespace predstate::cli
