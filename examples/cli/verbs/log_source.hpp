#pragma once

#include <vector>

#include "cli/logs/parsed_logs.hpp"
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
  Index inputs_;
  Index labels_;
  Index first_label_row_;
  std::vector<Renumbering> renumberings_;
};

/// Parsed logs as the library's trainers read them.
template <LabelPolicy Policy>
class LogSource final : public Source<Policy> {
 public:
  LogSource(const ParsedLogs& logs, const Vocabulary& vocabulary, Schema schema)
      : sequences_(logs.sequences()),
        decoder_(logs, vocabulary),
        tags_(vocabulary.tags),
        schema_(std::move(schema)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] const Names& tag_names() const override { return tags_; }
  [[nodiscard]] Index observation_rows() const override { return std::ssize(schema_.input_names); }
  [[nodiscard]] Index label_rows() const override { return std::ssize(schema_.label_names); }
  [[nodiscard]] Index size() const override { return std::ssize(sequences_); }
  [[nodiscard]] Index length(Index sequence) const override {
    return static_cast<Index>(sequences_.at(sequence).length);
  }
  [[nodiscard]] Steps read(Index sequence, Index first, Index count) const override {
    return decoder_.read(sequences_.at(sequence).first_step + first, count);
  }

 private:
  const std::vector<ParsedLogs::Sequence>& sequences_;
  StepDecoder decoder_;
  Names tags_;
  Schema schema_;
};

}  // namespace predstate::cli
