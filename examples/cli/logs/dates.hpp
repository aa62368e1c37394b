#pragma once

#include <optional>
#include <string_view>

namespace predstate::cli {

/// Seconds since 1970 of a date alone: 2024-03-01, 2024/03/01 or 20240301.
std::optional<double> parse_date(std::string_view text);
/// Seconds since midnight of a time with colons, and with or without a zone.
std::optional<double> parse_time_of_day(std::string_view text);
/// Either of these, or both, as in ISO 8601 with or without punctuation.
std::optional<double> parse_time(std::string_view text);
/// A date or time of day in any of the usual orders. Such text is recognised, but not all of it is read.
bool is_date_like(std::string_view text);

}  // namespace predstate::cli
