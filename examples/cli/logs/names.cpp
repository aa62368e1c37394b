#include "cli/logs/names.hpp"

#include <algorithm>
#include <array>

#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

constexpr std::size_t most_commas_in_a_name = 8;

/// Whether a word continues the name before it, from which one space parts it.
using Continues = bool (*)(std::string_view name, std::string_view word);

bool ends_in_unit(std::string_view name) { return name.ends_with(']') || name.ends_with(')'); }

std::vector<std::string_view> group_words(std::string_view line, Continues continues) {
  std::vector<std::string_view> names;
  std::size_t end = 0;
  for (std::size_t first = 0; (first = line.find_first_not_of(" \t", end)) != std::string_view::npos;) {
    const bool is_near = !names.empty() && line.substr(end, first - end) == " ";
    end = std::min(line.find_first_of(" \t", first), line.size());
    const std::string_view word = line.substr(first, end - first);
    if (is_near && continues(names.back(), word)) {
      names.back() = {names.back().begin(), word.end()};
    } else {
      names.push_back(word);
    }
  }
  return names;
}

}  // namespace

Names split_lists(const Names& lists, const std::function<bool(const std::string&)>& is_name) {
  Names names;
  for (const std::string_view list : lists) {
    for (std::size_t first = 0; first < list.size();) {
      const auto next_comma = [&](std::size_t from) { return std::min(list.find(',', from), list.size()); };
      const auto text_to = [&](std::size_t end) {
        return std::string(trim(list.substr(first, end - first)));
      };
      std::size_t end = next_comma(first);
      for (std::size_t commas = 0, further = end; commas < most_commas_in_a_name && further < list.size();
           ++commas) {
        further = next_comma(further + 1);
        end = is_name(text_to(further)) ? further : end;
      }
      names.push_back(text_to(end));
      first = end + 1;
    }
  }
  std::erase(names, "");
  return names;
}

std::vector<std::vector<std::string_view>> group_spaced_words(std::string_view line) {
  static constexpr std::array<Continues, 3> rules{
      // Wider gaps part the names.
      [](std::string_view, std::string_view) { return true; },
      // A unit belongs to the word before it.
      [](std::string_view, std::string_view word) {
        return word[0] == '[' || word[0] == '(' ||
               (ends_in_unit(word) && word.find_first_of("[(") == std::string_view::npos);
      },
      // Each name ends in its unit.
      [](std::string_view name, std::string_view) { return !ends_in_unit(name); }};
  std::vector<std::vector<std::string_view>> groupings(rules.size());
  std::ranges::transform(rules, groupings.begin(), [&](Continues rule) { return group_words(line, rule); });
  return groupings;
}

}  // namespace predstate::cli
