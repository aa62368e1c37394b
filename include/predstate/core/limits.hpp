#pragma once

#include <cstddef>

namespace predstate {

/// The most that a data set may hold.
inline constexpr std::ptrdiff_t max_channels = 10'000;
inline constexpr std::ptrdiff_t max_labels = 1'000;
inline constexpr std::ptrdiff_t max_tags = 1'000;
inline constexpr std::ptrdiff_t max_categories = 1'000;

}  // namespace predstate
