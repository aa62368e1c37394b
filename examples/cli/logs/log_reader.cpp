#include "cli/logs/log_reader.hpp"

#include <algorithm>
#include <cmath>

#include "cli/logs/dates.hpp"
#include "cli/logs/spellings.hpp"
#include "cli/logs/text.hpp"

namespace predstate::cli {
namespace {

constexpr const char* advice_for_inputs =
    ", or leave the column out with --ignore, or name it with --categorical";

std::optional<std::size_t> find_sequence_column(const Table& table, const LogLayout& layout) {
  const Header& header = table.header();
  if (layout.sequence.empty() || header.has(layout.sequence)) {
    return header.find(layout.sequence);
  }
  const auto is_spare = [&](const std::string& name) { return lower_case(name) == layout.spare_sequence; };
  if (header.has(layout.spare_sequence) && std::ranges::none_of(layout.inputs, is_spare) &&
      std::ranges::none_of(layout.labels, is_spare)) {
    return header.find(layout.spare_sequence);
  }
  if (layout.sequence != default_sequence) {
    table.source().notify(concatenate(place(table.source().name, header.line()), "no column ",
                                      cite(layout.sequence),
                                      ", so the log is one sequence; --sequence names another column"));
  }
  return std::nullopt;
}

}  // namespace

LogReader::LogReader(Table table, const LogLayout& layout, bool with_labels, std::span<InputTally> tallies)
    : table_(std::move(table)),
      numbers_(layout.missing),
      clock_(layout.clock.empty() ? 0 : table_.header().all_named(layout.clock).front(),
             layout.clock_by_calendar),
      tallies_(tallies),
      sequence_column_(find_sequence_column(table_, layout)) {
  find_inputs(layout);
  for (const std::string& name : with_labels ? layout.labels : Names{}) {
    labels_.push_back(table_.header().at(name));
  }
  std::unordered_set<std::size_t> used(labels_.begin(), labels_.end());
  for (std::size_t row = 0; row < inputs_.size(); ++row) {
    // Only one of `v` and `V` is there.
    require(inputs_[row].second == Reading::absent || used.insert(inputs_[row].first).second,
            place(table_.source().name, table_.header().line()), "one column matches both ",
            cite(layout.inputs[row]), " and a name that differs in letter case");
  }
  // Counters are known only after training has read the logs, so they cannot change what a row is.
  Names clocks = clock_names(layout);
  std::erase_if(clocks,
                [&](const std::string& name) { return std::ranges::contains(layout.counters, name); });
  has_keys_ = sequence_column_ || !clocks.empty() || table_.header().names()[0].empty();
}

void LogReader::find_inputs(const LogLayout& layout) {
  const Header& header = table_.header();
  std::map<std::string, std::size_t> namesakes;
  for (const std::string& name : layout.inputs) {
    if (name == layout.clock) {
      inputs_.emplace_back(header.all_named(name).front(), Reading::clock);
    } else if (tallies_.empty() || !layout.guessed.contains(name)) {
      inputs_.emplace_back(header.at(name),
                           layout.categories.contains(name) ? Reading::category : Reading::number);
    } else {
      tallies_[inputs_.size()].merge({.lack = header.describe_lack(name)});
      const std::vector<std::size_t> columns = header.find_all(name);
      const std::size_t earlier = namesakes[name]++;
      inputs_.push_back(earlier < columns.size() ? std::pair(columns[earlier], Reading::guess)
                                                 : std::pair(header.names().size(), Reading::absent));
    }
  }
}

Names LogReader::clock_names(const LogLayout& layout) const {
  const Header& header = table_.header();
  const Names& names = header.names();
  std::unordered_set<std::size_t> clocks;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (!names[column].empty() && counts_rows(table_, column)) {
      clocks.insert(column);
    }
  }
  for (const std::string& counter : layout.counters) {
    std::ranges::copy(header.find_all(counter), std::inserter(clocks, clocks.end()));
  }
  for (const auto& [column, reading] : inputs_) {
    if (reading == Reading::clock) {
      clocks.insert(column);
    } else if (reading == Reading::category) {
      clocks.erase(column);
    }
  }
  for (const std::string& label : layout.labels) {
    clocks.erase(header.find(label).value_or(names.size()));
  }
  Spellings distinct;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (clocks.contains(column) && column != sequence_column_) {
      distinct.add(names[column]);
    }
  }
  return distinct.texts();
}

bool LogReader::is_blank() const { return std::ranges::all_of(table_.row(), &std::string_view::empty); }

bool LogReader::next() {
  while (table_.next()) {
    if (const auto column = table_.doubtful_column(); column && !settle_doubt(*column)) {
      table_.report_cut_row();
      continue;
    }
    // Where there is no key to leave out, a row of bare separators is a step at which nothing was measured.
    if (!has_keys_ || !is_blank()) {
      starts_sequence_ = !std::exchange(started_, true);
      follow_sequence();
      return true;
    }
  }
  require(started_, table_.header().describe_no_rows());
  numbers_.finish(table_);
  return false;
}

/// A field that may be cut short is never read. False if the row cannot do without it.
bool LogReader::settle_doubt(std::size_t column) {
  const std::string_view text = table_.row()[column];
  if (column == sequence_column_) {
    return text == sequence_;
  }
  const auto input = std::ranges::find(inputs_, column, &std::pair<std::size_t, Reading>::first);
  if (input != inputs_.end() && input->second == Reading::clock) {
    return false;
  }
  if (input != inputs_.end() || std::ranges::contains(labels_, column)) {
    table_.source().notify(concatenate(table_.where(), "the last row has no line end, and ", cite(text),
                                       " may be cut short, so it is read as missing"));
    table_.erase_field(column);
  }
  return true;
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
      inputs[row] = number(column, advice_for_inputs);
    } else if (reading == Reading::guess) {
      inputs[row] = guess(row);
    } else if (reading == Reading::clock) {
      inputs[row] = clock_.read(table_, numbers_, starts_sequence_);
    } else {
      const std::string_view text = reading == Reading::absent ? "" : word(column);
      inputs[row] = text.empty() ? NAN : categorise(row, text);
    }
  }
}

double LogReader::number(std::size_t column, const char* advice) {
  double value = 0;
  return numbers_.read(table_, column, value) ? value : number_from_word(column, advice);
}

/// Refuses any word but true and false.
double LogReader::number_from_word(std::size_t column, const char* advice) const {
  if (const auto truth = truth_value(table_.row()[column])) {
    return *truth;
  }
  fail(describe_word(column, advice));
}

/// Reads an input that may yet turn out to be text, until it has shown that it is none.
double LogReader::guess(std::size_t row) {
  auto& [column, reading] = inputs_[row];
  InputTally& tally = tallies_[row];
  double value = 0;
  if (!numbers_.read(table_, column, value)) {
    value = guess_from_word(column, tally);
  }
  tally.numbers += std::isnan(value) ? 0 : 1;
  if (tally.is_measured()) {
    require(tally.words == 0, tally.word_refusal);
    reading = Reading::number;
  }
  return value;
}

double LogReader::guess_from_word(std::size_t column, InputTally& tally) {
  const std::string_view text = table_.row()[column];
  if (const auto truth = truth_value(text)) {
    return *truth;
  }
  const bool is_header = std::ranges::equal(table_.row(), table_.header().names());
  if (tally.words == 0 || is_header) {
    tally.word_refusal = describe_word(column, advice_for_inputs);
  }
  tally.add_word(text);
  require(!is_header, tally.word_refusal);
  return NAN;
}

std::string LogReader::describe_word(std::size_t column, const char* advice) const {
  const std::string& name = table_.header().names()[column];
  const std::string_view text = table_.row()[column];
  if (text == name) {
    return table_.where() +
           "the header is repeated; give each run its own file, or a name in a sequence column";
  }
  const std::string start = concatenate(table_.where(), "column ", cite(name), " holds ");
  if (parse_time(text)) {
    return concatenate(start, "the time ", cite(text), "; name a clock with --time");
  }
  return concatenate(start, cite(text),
                     is_utf8(text) ? ", which is not a number" : ", which is neither a number nor UTF-8 text",
                     "; if it means no reading, declare it with --missing", advice);
}

std::string_view LogReader::word(std::size_t column) const {
  const std::string_view text = unguard(trim(table_.row()[column]));
  return is_missing_tag(text) || numbers_.is_sentinel(text) ? std::string_view{} : text;
}

}  // namespace predstate::cli
