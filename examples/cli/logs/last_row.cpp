#include "cli/logs/last_row.hpp"

#include <algorithm>

#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

/// A table with fewer rows shows no habit, and was typed rather than logged.
constexpr std::size_t fewest_rows_for_a_habit = 4;
constexpr std::size_t most_remembered_words = 1000;
constexpr std::size_t longest_remembered_word = 1000;

std::size_t count_decimals(std::string_view number) {
  const std::size_t mark = number.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : number.size() - mark - 1;
}

std::size_t count_significant_digits(std::string_view number) {
  const std::size_t first = number.find_first_of("123456789");
  return first == std::string_view::npos ? 1 : std::ranges::count_if(number.substr(first), is_digit);
}

}  // namespace

void RowEndings::Range::include(std::size_t count) {
  least = std::min(least, count);
  most = std::max(most, count);
}

void RowEndings::learn(Fields row) {
  LastFields& above = last_fields_[row.size()];
  const std::string_view field = row.back();
  if (starts_like_a_number(field)) {
    above.decimals.include(count_decimals(field));
    above.digits.include(count_significant_digits(field));
  } else if (above.words.size() < most_remembered_words) {
    above.words.emplace(field.substr(0, longest_remembered_word));
  }
}

LastRow RowEndings::judge(Fields row, bool ends_whole) const {
  const auto alike = last_fields_.find(row.size());
  if (alike == last_fields_.end()) {
    return last_fields_.empty() || row.size() > last_fields_.begin()->first ? LastRow::whole : LastRow::cut;
  }
  const LastFields& above = alike->second;
  const std::string_view field = row.back();
  if (ends_whole || rows_ < fewest_rows_for_a_habit || above.words.contains(field)) {
    return LastRow::whole;
  }
  if (!starts_like_a_number(field)) {
    const auto longer = above.words.upper_bound(field);
    const bool starts_a_word = longer != above.words.end() && longer->starts_with(field);
    const bool starts_a_number = is_number(std::string(field) + '0');
    return starts_a_word || starts_a_number || field.starts_with('"') ? LastRow::cut : LastRow::whole;
  }
  const std::size_t decimals = count_decimals(field);
  const bool stops_midway =
      !is_digit(field.back()) && !is_number(field) && is_number(std::string(field) + '0');
  if (stops_midway || (above.digits.most > 0 && decimals < above.decimals.least)) {
    return LastRow::cut;
  }
  constexpr std::size_t digits_of_a_double = std::numeric_limits<double>::digits10;
  const bool is_full = (decimals > 0 && decimals >= above.decimals.most) ||
                       count_significant_digits(field) >= std::min(above.digits.most, digits_of_a_double);
  return is_full ? LastRow::whole : LastRow::doubtful;
}

}  // namespace predstate::cli
