#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/reports/scores.hpp"

namespace predstate::cli {

using TextRows = std::vector<std::vector<std::string>>;

/// Columns lined up for a terminal: the first to the left, the others to the right.
std::string align(const TextRows& rows);
/// Four significant digits.
std::string short_number(double value);
std::string percent(double share);
/// Names three labels as a direction, and four as a quaternion.
std::string unit_name(const std::vector<std::string>& labels);

std::string text_report(std::span<const ValueScore> scores, std::span<const AngleScore> angles);
std::string text_report(const TagScore& score);
std::string json_report(std::span<const ValueScore> scores, std::span<const AngleScore> angles);
std::string json_report(const TagScore& score);

}  // namespace predstate::cli
