#include "cli/logs/tallies.hpp"

#include <algorithm>

#include "cli/logs/dates.hpp"
#include "cli/logs/text.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

constexpr std::size_t most_examples = 5;
/// A remark may now and then be a bare number. More numbers are a sensor's, however often it reports a fault.
constexpr std::size_t most_numbers_among_remarks = 5;

}  // namespace

void UnseenCategories::add(std::string_view category, std::size_t count) {
  steps += count;
  if (examples.size() < most_examples && std::ranges::find(examples, category) == examples.end()) {
    examples.emplace_back(category);
  }
}

std::string UnseenCategories::describe(const std::string& column) const {
  return steps == 0
             ? ""
             : concatenate("Column ", cite(column), ": ", steps, steps == 1 ? " row holds" : " rows hold",
                           " a category that training never saw, read as missing: ", cite_all(examples),
                           examples.size() == most_examples ? "...\n" : "\n");
}

void InputTally::add_word(std::string_view word) {
  if (words++ == 0) {
    first_word = word;
  }
  const std::string_view bare = word.substr(std::min(word.find_first_not_of("([<>~$'\""), word.size()));
  quantities += word != first_word && starts_like_a_number(bare) && !is_date_like(word) ? 1 : 0;
}

void InputTally::merge(const InputTally& later) {
  numbers += later.numbers;
  words += later.words;
  quantities += later.quantities;
  for (const auto first : {&InputTally::first_word, &InputTally::word_refusal, &InputTally::lack}) {
    if ((this->*first).empty()) {
      this->*first = later.*first;
    }
  }
  unseen.steps += later.unseen.steps;
  for (const std::string& example : later.unseen.examples) {
    unseen.add(example, 0);
  }
}

bool InputTally::is_measured() const { return numbers > most_numbers_among_remarks; }

bool InputTally::is_text() const { return !is_measured() && words > numbers && 2 * quantities < words; }

}  // namespace predstate::cli
