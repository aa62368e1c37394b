#include "cli/logs/parsed_logs.hpp"

#include <algorithm>
#include <cmath>

#include "cli/logs/text.hpp"
#include "predstate/core/limits.hpp"

namespace predstate::cli {
namespace {

void check_spelling(const Table& table, std::string_view text) {
  constexpr std::size_t longest = 1000;
  if (text.size() > longest) {
    table.refuse(cite(text), " is too long for a tag or category; the limit is ", longest, " bytes");
  }
  if (!is_utf8(text)) {
    table.refuse(cite(text), " is not UTF-8 text; save the file as UTF-8");
  }
}

}  // namespace

ParsedLogs::ParsedLogs(const LogLayout& layout, LabelHint hint, std::size_t memory_bytes)
    : layout_(layout), hint_(layout.labels.size() > 1 ? LabelHint::values : hint), steps_(memory_bytes) {
  require(hint != LabelHint::tags || layout.labels.size() == 1, "tags need exactly one label column");
  for (const std::string& name : layout.inputs) {
    const auto known = layout.categories.find(name);
    const bool is_known = known != layout.categories.end() && !known->second.empty();
    known_categories_.push_back(is_known ? std::optional(Spellings(known->second)) : std::nullopt);
  }
  findings_.categories.resize(layout_.inputs.size());
  findings_.inputs.resize(layout_.inputs.size());
  findings_.labelled_steps.resize(layout.labels.size());
  step_.resize(layout_.inputs.size() + layout.labels.size() + (hint_ == LabelHint::values ? 0 : 1));
}

void ParsedLogs::add(Table table) {
  LogReader log(std::move(table), layout_, true, findings_.inputs);
  const std::vector<std::size_t> labelled_before = findings_.labelled_steps;
  const LogReader::Categorise number_category = [&](std::size_t row, std::string_view text) {
    return categorise(log.table(), row, text);
  };
  const std::span<double> step(step_);
  for (std::size_t length = 0; log.next();) {
    if (log.starts_sequence()) {
      sequences_.push_back({steps_.size() / step.size(), 0});
      length = 0;
    }
    log.read_inputs(step.first(layout_.inputs.size()), number_category);
    read_labels(log, step.subspan(layout_.inputs.size()));
    steps_.append(step);
    ++length;
    if (!log.is_blank()) {  // Blank rows at the end are left out.
      sequences_.back().length = length;
    }
  }
  const ByteSource& source = log.table().source();
  findings_.files.push_back(source.name);
  if (findings_.labelled_steps == labelled_before) {
    source.notify(describe_unlabelled(source.name, layout_));
  }
}

double ParsedLogs::categorise(const Table& table, std::size_t row, std::string_view text) {
  Spellings& spellings = findings_.categories[row];
  if (const auto number = spellings.find(text)) {
    return *number;
  }
  if (const auto& known = known_categories_[row]; known && !known->find_alike(text)) {
    findings_.inputs[row].unseen.add(text);
    return NAN;
  }
  check_spelling(table, text);
  if (std::ssize(spellings.texts()) == max_categories) {
    table.refuse(too_many_categories(layout_.inputs[row]));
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

}  // namespace predstate::cli
