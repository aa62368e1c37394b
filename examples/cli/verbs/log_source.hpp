#pragma once

#include <vector>

#include "cli/verbs/training_logs.hpp"
#include "predstate/core/source.hpp"

namespace predstate::cli {

/// Reads parsed steps in a vocabulary's numbering. Safe from several threads at once.
class StepDecoder {
 public:
  /// Throws if the logs hold a tag that the vocabulary lacks. An unknown category reads as missing.
  StepDecoder(const ParsedLogs& logs, const Vocabulary& vocabulary);

  [[nodiscard]] Steps read(std::size_t first_step, Index count) const;

 private:
  struct Renumbering {
    Index row;
    std::vector<double> numbers;
  };

  const ParsedLogs& logs_;
  std::vector<Index> input_rows_;
  Index labels_;
  Index first_label_row_;
  std::vector<Renumbering> renumberings_;
};

/// Parsed logs as the library's trainers read them.
template <LabelPolicy Policy>
class LogSource final : public Source<Policy> {
 public:
  LogSource(const TrainingLogs& logs, Schema schema)
      : logs_(logs), decoder_(logs.parsed, logs.vocabulary), schema_(std::move(schema)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] const Names& tag_names() const override { return logs_.vocabulary.tags; }
  [[nodiscard]] Index observation_rows() const override { return std::ssize(schema_.input_names); }
  [[nodiscard]] Index label_rows() const override { return std::ssize(schema_.label_names); }
  [[nodiscard]] Index size() const override { return std::ssize(logs_.lengths); }
  [[nodiscard]] Index length(Index sequence) const override { return logs_.lengths.at(sequence); }
  [[nodiscard]] bool holds(Index sequence) const override {
    return sequence >= logs_.first_held && sequence - logs_.first_held < std::ssize(logs_.parsed.sequences());
  }
  [[nodiscard]] Steps read(Index sequence, Index first, Index count) const override {
    return decoder_.read(logs_.parsed.sequences().at(sequence - logs_.first_held).first_step + first, count);
  }

 private:
  const TrainingLogs& logs_;
  StepDecoder decoder_;
  Schema schema_;
};

}  // namespace predstate::cli
