#pragma once

#include <string>

#include "cli/logs/layout.hpp"

namespace predstate::cli {

/// The part of a layout that a model's schema has no place for, as JSON.
std::string write_note(const Layout& layout);
/// Leaves the layout as it is if the note is another program's.
void read_note(const std::string& note, Layout& layout);

}  // namespace predstate::cli
