#include "cli/logs/parsed_logs.hpp"

#include <algorithm>
#include <cmath>

#include "cli/logs/text.hpp"
#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

/// Beside words, more whole numbers than this look like measurements with a fault among them.
constexpr std::ptrdiff_t most_numbers_among_words = 30;

void check_spelling(const Table& table, std::string_view text) {
  constexpr std::size_t longest = 1000;
  if (text.size() > longest) {
    table.refuse(cite(text), " is too long for a tag or category; the limit is ", longest, " bytes");
  }
  if (!is_utf8(text)) {
    table.refuse(cite(text), " is not UTF-8 text; save the file as UTF-8");
  }
}

bool is_number(const std::string& text) { return parse_number(text).has_value(); }

std::string too_many_tags(std::string_view example) {
  return concatenate("the label column has more than ", max_tags, " different tags, such as ", cite(example),
                     "; tags must repeat: is this a column of names or notes?");
}

std::string too_many_categories(const std::string& column) {
  return concatenate("column ", cite(column), " has more than ", max_categories,
                     " categories; leave it out with --ignore");
}

[[noreturn]] void refuse_mixture(const Findings& findings) {
  fail(findings.first_word, " is a word, but the label column also holds measurements (",
       findings.first_measurement, "); fit with --missing if it means no label, or --tags if all are tags");
}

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

Names sorted(Names names) {
  std::ranges::sort(names);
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

}  // namespace

void merge(Findings& findings, const Findings& later) {
  const auto add_all = [](Spellings& spellings, const Spellings& more) {
    for (const std::string& text : more.texts()) {
      spellings.add(text);
    }
  };
  findings.categories.resize(later.categories.size());
  for (std::size_t row = 0; row < later.categories.size(); ++row) {
    add_all(findings.categories[row], later.categories[row]);
  }
  add_all(findings.labels, later.labels);
  for (const auto first : {&Findings::first_word, &Findings::first_measurement}) {
    if ((findings.*first).empty()) {
      findings.*first = later.*first;
    }
  }
  findings.labelled_steps.resize(later.labelled_steps.size());
  for (std::size_t label = 0; label < later.labelled_steps.size(); ++label) {
    findings.labelled_steps[label] += later.labelled_steps[label];
  }
}

ParsedLogs::ParsedLogs(const LogLayout& layout, LabelHint hint, std::size_t memory_bytes)
    : inputs_(layout.inputs),
      hint_(layout.labels.size() > 1 ? LabelHint::values : hint),
      steps_(memory_bytes) {
  require(hint != LabelHint::tags || layout.labels.size() == 1, "tags need exactly one label column");
  findings_.categories.resize(inputs_.size());
  findings_.labelled_steps.resize(layout.labels.size());
  step_.resize(inputs_.size() + layout.labels.size() + (hint_ == LabelHint::values ? 0 : 1));
}

void ParsedLogs::add(LogReader& log) {
  const LogReader::Categorise number_category = [&](std::size_t row, std::string_view text) {
    return categorise(log.table(), row, text);
  };
  const std::span<double> step(step_);
  for (std::size_t length = 0; log.next();) {
    if (log.starts_sequence()) {
      sequences_.push_back({steps_.size() / step.size(), 0});
      length = 0;
    }
    log.read_inputs(step.first(inputs_.size()), number_category);
    read_labels(log, step.subspan(inputs_.size()));
    steps_.append(step);
    ++length;
    if (!log.is_blank()) {  // Blank rows at the end are left out.
      sequences_.back().length = length;
    }
  }
}

double ParsedLogs::categorise(const Table& table, std::size_t row, std::string_view text) {
  Spellings& spellings = findings_.categories[row];
  if (const auto number = spellings.find(text)) {
    return *number;
  }
  check_spelling(table, text);
  if (std::ssize(spellings.texts()) == max_categories) {
    table.refuse(too_many_categories(inputs_[row]));
  }
  return spellings.add(text);
}

void ParsedLogs::read_labels(LogReader& log, std::span<double> labels) {
  if (hint_ == LabelHint::values) {
    for (std::size_t label = 0; label < labels.size(); ++label) {
      labels[label] = log.label_value(label);
      findings_.labelled_steps[label] += std::isnan(labels[label]) ? 0 : 1;
    }
    return;
  }
  const bool is_tags = hint_ == LabelHint::tags;
  const auto value = is_tags ? std::nullopt : log.try_label_value();
  labels[0] = value.value_or(NAN);
  labels[1] = spell_label(log, value);
  findings_.labelled_steps[0] += std::isnan(value ? labels[0] : labels[1]) ? 0 : 1;
}

double ParsedLogs::spell_label(const LogReader& log, std::optional<double> value) {
  const bool too_many = std::ssize(findings_.labels.texts()) > max_tags;
  if (too_many && value) {
    return NAN;
  }
  const std::string_view text = log.tag();
  if (text.empty()) {
    return NAN;
  }
  if (const auto number = findings_.labels.find(text)) {
    return *number;
  }
  check_spelling(log.table(), text);
  const double number = findings_.labels.add(text);
  if (!value && findings_.first_word.empty()) {
    findings_.first_word = log.table().where() + cite(text);
  }
  if (value && std::isfinite(*value) && findings_.first_measurement.empty() &&
      (*value != std::round(*value) ||
       std::ranges::count_if(findings_.labels.texts(), is_number) > most_numbers_among_words)) {
    findings_.first_measurement = log.table().where() + cite(text);
  }
  if (!findings_.first_word.empty() && !findings_.first_measurement.empty()) {
    refuse_mixture(findings_);
  }
  if (!findings_.first_word.empty() && std::ssize(findings_.labels.texts()) > max_tags) {
    log.table().refuse(too_many_tags(text));
  }
  return number;
}

Vocabulary settle(LogLayout layout, LabelHint hint, const Findings& findings) {
  for (std::size_t label = 0; label < layout.labels.size(); ++label) {
    require(findings.labelled_steps[label] > 0, "the label column ", cite(layout.labels[label]),
            " is empty in every row");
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
  return {std::move(layout), std::move(tags)};
}

std::optional<double> tag_number(const Spellings& tags, bool binary, std::string_view text) {
  if (const auto number = tags.find(text)) {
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
