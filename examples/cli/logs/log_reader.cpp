#include "cli/logs/log_reader.hpp"

#include <algorithm>
#include <cmath>

#include "cli/logs/text.hpp"

namespace predstate::cli {

LogReader::LogReader(Table table, const LogLayout& layout, bool with_labels)
    : table_(std::move(table)),
      numbers_(layout.missing),
      sequence_column_(table_.header().find(layout.sequence)) {
  for (const std::string& name : layout.inputs) {
    const Reading other = layout.categories.contains(name) ? Reading::category : Reading::number;
    inputs_.emplace_back(table_.header().at(name), name == layout.clock ? Reading::clock : other);
  }
  for (const std::string& name : with_labels ? layout.labels : Names{}) {
    labels_.push_back(table_.header().at(name));
  }
  std::unordered_set<std::size_t> used(labels_.begin(), labels_.end());
  for (std::size_t row = 0; row < inputs_.size(); ++row) {
    // Only one of `v` and `V` is there.
    require(used.insert(inputs_[row].first).second, place(table_.source().name, table_.header().line()),
            "one column matches both ", cite(layout.inputs[row]), " and a name that differs in letter case");
  }
  has_keys_ = !key_columns(layout).empty() || table_.header().names()[0].empty();
}

Names LogReader::key_columns(const LogLayout& layout) const {
  const Names& names = table_.header().names();
  std::unordered_set<std::size_t> not_keys;
  for (const std::string& label : layout.labels) {
    not_keys.insert(table_.header().find(label).value_or(names.size()));
  }
  for (const auto& [column, reading] : inputs_) {
    not_keys.insert(reading == Reading::category ? column : names.size());
  }
  Names keys = sequence_column_ ? Names{layout.sequence} : Names{};
  const auto clock = table_.header().find(layout.clock);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (column != sequence_column_ && !names[column].empty() && !not_keys.contains(column) &&
        (column == clock || counts_rows(table_, column))) {
      keys.push_back(names[column]);
    }
  }
  return keys;
}

bool LogReader::is_blank() const { return std::ranges::all_of(table_.row(), &std::string_view::empty); }

bool LogReader::next() {
  while (table_.next()) {
    // Where there is no key to leave out, a row of bare separators is a step at which nothing was measured.
    if (!has_keys_ || !is_blank()) {
      starts_sequence_ = !std::exchange(started_, true);
      follow_sequence();
      return true;
    }
  }
  require(started_, place(table_.source().name, table_.header().line()),
          "the header has no rows of data below it");
  numbers_.finish(table_);
  return false;
}

void LogReader::follow_sequence() {
  if (!sequence_column_) {
    return;
  }
  const std::string_view name = table_.row()[*sequence_column_];
  if (name.empty()) {
    table_.refuse("the sequence column ", cite(table_.header().names()[*sequence_column_]), " is empty");
  }
  if (name != sequence_ && trim(name) != sequence_) {
    sequence_ = trim(name);
    starts_sequence_ = true;
    if (!table_.source().endless && !earlier_sequences_.insert(sequence_).second) {
      table_.refuse("sequence ", cite(name), " comes back after another one; put its rows together, or give ",
                    "each run its own name");
    }
  }
}

void LogReader::read_inputs(std::span<double> inputs, const Categorise& categorise) {
  for (std::size_t row = 0; row < inputs_.size(); ++row) {
    const auto [column, reading] = inputs_[row];
    if (reading == Reading::number) {
      inputs[row] = number(column, ", or leave the column out with --ignore, or name it with --categorical");
    } else if (reading == Reading::clock) {
      inputs[row] = time(column);
    } else {
      const std::string_view text = word(column);
      inputs[row] = text.empty() ? NAN : categorise(row, text);
    }
  }
}

double LogReader::number(std::size_t column, const char* advice) {
  double value = 0;
  return numbers_.read(table_, column, value) ? value : truth_value(column, advice);
}

/// Refuses any word but true and false.
double LogReader::truth_value(std::size_t column, const char* advice) const {
  const std::string& name = table_.header().names()[column];
  const std::string_view text = table_.row()[column];
  const std::string lower = lower_case(trim(text));
  if (lower == "true" || lower == "false") {
    return lower == "true" ? 1 : 0;
  }
  if (text == name) {
    table_.refuse("the header is repeated; give each run its own file, or a name in a sequence column");
  }
  if (const auto seconds = parse_time(text); seconds && counts_rows(table_, column)) {
    table_.refuse("column ", cite(name), " holds the time ", cite(text), "; name a clock with --time");
  }
  table_.refuse("column ", cite(name), " holds ", cite(text),
                is_utf8(text) ? ", which is not a number" : ", which is neither a number nor UTF-8 text",
                "; if it means no reading, declare it with --missing", advice);
}

double LogReader::time(std::size_t column) {
  const std::string_view text = table_.row()[column];
  double value = 0;
  const auto seconds = numbers_.read(table_, column, value) ? value : parse_time(text);
  if (!seconds || std::isnan(*seconds)) {
    table_.refuse("the time ", cite(text),
                  " is neither a number nor an ISO date such as 2024-03-01 10:00:00");
  }
  if (!starts_sequence_ && *seconds < last_time_) {
    table_.refuse("the time ", cite(text), " is earlier than that of the row before; sort the rows by time");
  }
  return last_time_ = *seconds;
}

std::string_view LogReader::word(std::size_t column) const {
  const std::string_view text = unguard(trim(table_.row()[column]));
  return is_missing_tag(text) || numbers_.is_sentinel(text) ? std::string_view{} : text;
}

}  // namespace predstate::cli
