#pragma once

#include "cli/logs/findings.hpp"
#include "cli/logs/log_reader.hpp"
#include "cli/logs/step_store.hpp"

namespace predstate::cli {

/// Training logs as numbers. Words are numbered in the order in which these logs had them.
class ParsedLogs {
 public:
  struct Sequence {
    std::size_t first_step;
    std::size_t length;
  };

  ParsedLogs(const LogLayout& layout, LabelHint hint, std::size_t memory_bytes = 64 << 20);

  void add(Table table);

  /// A step is its inputs and its labels; a label that may be a tag is followed by its spelling's number.
  [[nodiscard]] std::size_t step_width() const { return step_.size(); }
  [[nodiscard]] const StepStore& steps() const { return steps_; }
  [[nodiscard]] const std::vector<Sequence>& sequences() const { return sequences_; }
  [[nodiscard]] const Findings& findings() const { return findings_; }

 private:
  double categorise(const Table& table, std::size_t row, std::string_view text);
  void read_labels(LogReader& log, std::span<double> labels);
  double spell_label(const LogReader& log, std::optional<double> value);

  LogLayout layout_;
  /// For each observation row, the categories of the model that is trained further, if any.
  std::vector<std::optional<Spellings>> known_categories_;
  LabelHint hint_;
  StepStore steps_;
  std::vector<Sequence> sequences_;
  Findings findings_;
  std::vector<double> step_;
};

}  // namespace predstate::cli
