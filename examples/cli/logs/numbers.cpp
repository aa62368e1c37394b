#include "cli/logs/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

bool could_mark_thousands(std::string_view number) {
  number = trim(number.substr(number.find_first_of("0123456789,")));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

NumberReader::NumberReader(std::vector<std::string> sentinels) : sentinels_(std::move(sentinels)) {
  for (const std::string& sentinel : sentinels_) {
    if (const auto value = parse_number(sentinel)) {
      sentinel_values_.push_back(*value);
    }
  }
}

bool NumberReader::read(const Table& table, std::size_t column, double& value) {
  const std::string_view text = table.row()[column];
  if (text.empty()) {
    value = NAN;
    return true;
  }
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '9' && sentinels_.empty()) {
    value = text[0] - '0';  // Flags and pixels, at a fraction of the cost.
    return true;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && std::isfinite(value) &&
      (point_line_ != 0 || text.find('.') == std::string_view::npos) &&
      (sentinels_.empty() || !is_sentinel(value))) {
    return true;
  }
  const auto unusual = read_unusual(table, column);
  value = unusual.value_or(NAN);
  return unusual.has_value();
}

std::optional<double> NumberReader::read_unusual(const Table& table, std::size_t column) {
  const std::string_view text = table.row()[column];
  const auto value = parse_number(text);
  if (!value) {
    return is_missing_number(text) || is_sentinel(text) ? std::optional<double>(NAN) : std::nullopt;
  }
  if (std::isnan(*value) || is_sentinel(*value)) {
    return NAN;
  }
  if (std::isinf(*value)) {
    table.refuse("column ", cite(table.header().names()[column]), " holds ", cite(text),
                 ", which is infinite; if it means no reading, declare it with --missing=", trim(text));
  }
  if (text.find(',') != std::string_view::npos) {
    if (comma_line_ == 0) {
      comma_line_ = table.line();
      first_with_comma_ = text;
    }
    comma_is_decimal_ = comma_is_decimal_ || table.separator() == ';' || !could_mark_thousands(text);
  } else if (point_line_ == 0 && text.find('.') != std::string_view::npos) {
    point_line_ = table.line();
  }
  if (point_line_ != 0 && comma_line_ != 0) {
    table.refuse(cite(first_with_comma_), " on line ", comma_line_, " has a comma, but line ", point_line_,
                 " has a decimal point; use one decimal mark and no thousands separator");
  }
  return value;
}

bool NumberReader::is_sentinel(double value) const {
  return std::ranges::find(sentinel_values_, value) != sentinel_values_.end();
}

bool NumberReader::is_sentinel(std::string_view text) const {
  return std::ranges::find(sentinels_, text) != sentinels_.end() ||
         (!sentinel_values_.empty() && is_sentinel(parse_number(text).value_or(NAN)));
}

void NumberReader::finish(const Table& table) const {
  if (comma_line_ != 0 && !comma_is_decimal_) {
    fail(place(table.source().name, comma_line_), "the comma in ", cite(first_with_comma_),
         " could mark decimals or thousands; use decimal points and no thousands separator");
  }
}

}  // namespace predstate::cli
