#include "cli/logs/vocabulary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

/// Refuses what no rank of a cluster could see in its own logs alone.
void check_words(Findings findings, LabelHint hint) {
  const Names& texts = findings.labels.texts();
  if (hint != LabelHint::tags && findings.first_measurement.empty() &&
      std::ranges::count_if(texts, is_number) > most_numbers_among_words) {
    findings.first_measurement = concatenate("more than ", most_numbers_among_words, " different numbers");
  }
  if (!findings.first_measurement.empty()) {
    refuse_mixture(findings);
  }
  require(std::ssize(texts) <= max_tags, too_many_tags(texts.back()));
}

/// In the order of their text, with one spelling for each whole number.
Names sorted(const Names& spellings) {
  std::map<std::string_view, std::string_view> shortest;
  for (const std::string& text : spellings) {
    std::string_view& kept = shortest.try_emplace(without_zero_fraction(text), text).first->second;
    kept = std::min<std::string_view>(kept, text);
  }
  Names names;
  for (const auto& [plain, text] : shortest) {
    names.emplace_back(text);
  }
  return names;
}

/// One spelling of 0 and one of 1, if the labels hold no other number.
Names binary_tags(const Names& spellings) {
  std::map<double, std::string> by_value;
  for (const std::string& text : sorted(spellings)) {
    if (const auto value = parse_number(text); value && !std::isnan(*value)) {
      if (*value != 0 && *value != 1) {
        return {};
      }
      by_value.try_emplace(*value, text);
    }
  }
  Names tags;
  for (const auto& [value, text] : by_value) {
    tags.push_back(text);
  }
  return tags;
}

std::string list_files(const Names& files) {
  return files.size() == 1 ? files[0] : concatenate(files[0], " and of the other logs");
}

void choose_inputs(Vocabulary& vocabulary, const Findings& findings) {
  LogLayout& layout = vocabulary.layout;
  const Names parsed = std::exchange(layout.inputs, {});
  for (std::size_t row = 0; row < parsed.size(); ++row) {
    const InputTally& tally = findings.inputs[row];
    if (tally.words > 0) {
      require(tally.is_text(), tally.word_refusal);
      vocabulary.text_columns.push_back(parsed[row]);
    } else if (tally.numbers == 0 && layout.guessed.contains(parsed[row])) {
      vocabulary.empty_columns.push_back(parsed[row]);
    } else {
      layout.inputs.push_back(parsed[row]);
      vocabulary.parsed_rows.push_back(row);
    }
  }
  if (!has_sensor(layout)) {
    for (const InputTally& tally : findings.inputs) {
      require(tally.words == 0, tally.word_refusal);
    }
    fail("the inputs ", cite_all(vocabulary.empty_columns), " are empty in every row of ",
         list_files(findings.files));
  }
}

}  // namespace

Vocabulary settle(LogLayout layout, LabelHint hint, const Findings& findings) {
  for (std::size_t label = 0; label < layout.labels.size(); ++label) {
    require(findings.labelled_steps[label] > 0, "the label column ", cite(layout.labels[label]),
            " is empty in every row of ", list_files(findings.files));
  }
  for (std::size_t row = 0; row < layout.inputs.size(); ++row) {
    if (const auto entry = layout.categories.find(layout.inputs[row]); entry != layout.categories.end()) {
      entry->second = sorted(findings.categories[row].texts());
      require(std::ssize(entry->second) <= max_categories, too_many_categories(entry->first));
    }
  }
  if (!findings.first_word.empty()) {
    check_words(findings, hint);
  }
  const bool has_words = hint == LabelHint::tags || !findings.first_word.empty();
  Names tags = has_words ? sorted(findings.labels.texts()) : binary_tags(findings.labels.texts());
  layout.binary_tags = !has_words && !tags.empty();
  Vocabulary vocabulary{std::move(layout), std::move(tags)};
  choose_inputs(vocabulary, findings);
  return vocabulary;
}

void leave_out_counters(Vocabulary& vocabulary, const std::vector<std::ptrdiff_t>& counters,
                        const Findings& findings) {
  LogLayout& layout = vocabulary.layout;
  const Names inputs = std::exchange(layout.inputs, {});
  const std::vector<std::size_t> parsed_rows = std::exchange(vocabulary.parsed_rows, {});
  for (std::ptrdiff_t row = 0; row < std::ssize(inputs); ++row) {
    if (!std::ranges::contains(counters, row)) {
      const std::string& lack = findings.inputs[parsed_rows[row]].lack;
      require(lack.empty(), lack);
      layout.inputs.push_back(inputs[row]);
      vocabulary.parsed_rows.push_back(parsed_rows[row]);
    } else if (!std::ranges::contains(layout.counters, inputs[row])) {
      layout.counters.push_back(inputs[row]);
    }
  }
  require(has_sensor(layout), "no input is left: ", cite_all(layout.counters),
          " advanced like a clock or a counter; name a sensor that does so with --inputs");
}

std::optional<double> tag_number(const Spellings& tags, bool binary, std::string_view text) {
  if (const auto number = tags.find_alike(text)) {
    return number;
  }
  if (text.empty() || (binary && is_missing_number(text))) {
    return NAN;
  }
  for (std::size_t tag = 0; binary && tag < tags.texts().size(); ++tag) {
    if (parse_number(tags.texts()[tag]) == parse_number(text)) {
      return static_cast<double>(tag);
    }
  }
  return std::nullopt;
}

}  // namespace predstate::cli
