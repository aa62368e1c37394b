#pragma once

#include <cstddef>

namespace predstate {

/// The most that a data set may hold.
inline constexpr std::ptrdiff_t max_channels = 10'000;
inline constexpr std::ptrdiff_t max_labels = 1'000;
inline constexpr std::ptrdiff_t max_tags = 1'000;
/// In one categorical row, and in all of them together.
inline constexpr std::ptrdiff_t max_categories = 1'000;
inline constexpr std::ptrdiff_t max_total_categories = 20'000;
/// Steps ahead.
inline constexpr std::ptrdiff_t max_forecast = 100;

}  // namespace predstate
