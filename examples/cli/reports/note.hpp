#pragma once

#include <string>

#include "cli/logs/layout.hpp"

namespace predstate::cli {

/// The part of a layout that a model's schema has no place for, as JSON.
std::string write_note(const LogLayout& layout);
/// Returns false, and leaves the layout as it is, if the note is another program's.
bool read_note(const std::string& note, LogLayout& layout);

}  // namespace predstate::cli
