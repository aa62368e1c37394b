#pragma once

#include "cli/logs/log_reader.hpp"
#include "cli/logs/spellings.hpp"
#include "cli/logs/step_store.hpp"

namespace predstate::cli {

/// What is known of the labels before the logs are read.
enum class LabelHint { none, values, tags };

/// The text that was met in some logs: all that is needed to settle the kind of label and the numbering.
struct Findings {
  /// For each observation row; empty unless it is categorical.
  std::vector<Spellings> categories;
  /// Of the label column, until there are too many for tags.
  Spellings labels;
  /// The first label that is not a number and the first that is unlike a tag, as "file, line: text".
  std::string first_word;
  std::string first_measurement;
  /// The number of steps that have each label.
  std::vector<std::size_t> labelled_steps;
};

/// Adds what was met in later logs.
void merge(Findings& findings, const Findings& later);

/// Training logs as numbers. Words are numbered in the order in which these logs had them.
class ParsedLogs {
 public:
  struct Sequence {
    std::size_t first_step;
    std::size_t length;
  };

  ParsedLogs(const LogLayout& layout, LabelHint hint, std::size_t memory_bytes = 64 << 20);

  void add(LogReader& log);

  /// A step is its inputs and its labels; a label that may be a tag is followed by its spelling's number.
  [[nodiscard]] std::size_t step_width() const { return step_.size(); }
  [[nodiscard]] const StepStore& steps() const { return steps_; }
  [[nodiscard]] const std::vector<Sequence>& sequences() const { return sequences_; }
  [[nodiscard]] const Findings& findings() const { return findings_; }

 private:
  double categorise(const Table& table, std::size_t row, std::string_view text);
  void read_labels(LogReader& log, std::span<double> labels);
  double spell_label(const LogReader& log, std::optional<double> value);

  Names inputs_;
  LabelHint hint_;
  StepStore steps_;
  std::vector<Sequence> sequences_;
  Findings findings_;
  std::vector<double> step_;
};

/// The numbering that a model is trained with.
struct Vocabulary {
  /// With its categories filled in.
  LogLayout layout;
  /// Empty for values.
  Names tags;
};

/// Decides between values and tags, and numbers the words in sorted order.
Vocabulary settle(LogLayout layout, LabelHint hint, const Findings& findings);

/// The number of a label's text among `tags`: NaN if the text means "missing", nothing for an unknown tag.
std::optional<double> tag_number(const Spellings& tags, bool binary, std::string_view text);

}  // namespace predstate::cli
