#pragma once

#include <cmath>
#include <sstream>

#include "cli/logs/parsed_logs.hpp"
#include "cli/logs/vocabulary.hpp"

using namespace predstate::cli;
using namespace std::string_literals;

/// What the last `parsed` told the user.
inline std::string last_notices;

/// The inputs' names, then each sequence's steps, as training would see them.
inline std::string parsed(const std::string& text, const ColumnChoice& choice = {.labels = {"y"}},
                          LabelHint hint = LabelHint::none, std::size_t memory_bytes = 1 << 16) {
  ByteSource source = bytes_in_memory("log.csv", text);
  last_notices.clear();
  source.notify = [](const std::string& notice) { last_notices += notice + '\n'; };
  Table table(std::move(source), wanted_columns(choice));
  const LogLayout layout = choose_layout(table, choice);
  ParsedLogs logs(layout, hint, memory_bytes);
  logs.add(std::move(table));
  Vocabulary vocabulary = settle(layout, hint, logs.findings());
  leave_out_counters(vocabulary, {}, logs.findings());
  const Spellings tags(vocabulary.tags);

  std::ostringstream out;
  out.precision(12);
  for (const std::string& name : vocabulary.layout.inputs) {
    out << lower_case(name) << ' ';
  }
  std::vector<double> step(logs.step_width());
  for (const auto& sequence : logs.sequences()) {
    out << '|';
    for (std::size_t t = 0; t < sequence.length; ++t) {
      logs.steps().read((sequence.first_step + t) * step.size(), step);
      for (const std::size_t row : vocabulary.parsed_rows) {
        out << ' ' << step[row];
      }
      if (vocabulary.tags.empty() || std::isnan(step.back())) {
        out << " = " << step[layout.inputs.size()] << ';';
        continue;
      }
      const std::string& spelling = logs.findings().labels.texts()[static_cast<std::size_t>(step.back())];
      const double tag = tag_number(tags, vocabulary.layout.binary_tags, spelling).value();
      out << " = <" << (std::isnan(tag) ? "" : vocabulary.tags[static_cast<std::size_t>(tag)]) << ">;";
    }
  }
  return out.str();
}
