#pragma once

// Where one column's name ends and the next begins.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace predstate::cli {

using Names = std::vector<std::string>;

/// Cuts each list at its commas, except inside the longest runs of text that `is_name` accepts.
Names split_lists(const Names& lists, const std::function<bool(const std::string&)>& is_name);

/// The ways to read a spaced header whose names hold spaces, the likeliest first.
std::vector<std::vector<std::string_view>> group_spaced_words(std::string_view line);

}  // namespace predstate::cli
