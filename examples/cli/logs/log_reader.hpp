#pragma once

#include <unordered_set>

#include "cli/logs/clock.hpp"
#include "cli/logs/layout.hpp"
#include "cli/logs/tallies.hpp"

namespace predstate::cli {

/// The steps of one log, one at a time. Cells are read only when asked for.
class LogReader {
 public:
  /// Gives the number of a category, or NaN, from its observation row and its text.
  using Categorise = std::function<double(std::size_t, std::string_view)>;

  /// With `tallies`, one for each input, a guessed input may hold words or be absent: it reads as missing,
  /// and its tally has the facts.
  LogReader(Table table, const LogLayout& layout, bool with_labels, std::span<InputTally> tallies = {});

  bool next();
  [[nodiscard]] bool starts_sequence() const { return starts_sequence_; }
  /// Whether every field of the row is empty.
  [[nodiscard]] bool is_blank() const;

  void read_inputs(std::span<double> inputs, const Categorise& categorise);
  /// NaN if missing; throws for a word.
  double label_value(std::size_t label) { return number(labels_[label], ""); }
  /// The first label: NaN if missing, nothing for a word.
  std::optional<double> try_label_value() {
    double value = 0;
    return numbers_.read(table_, labels_[0], value) ? std::optional(value) : std::nullopt;
  }
  /// The first label as text, empty if missing.
  [[nodiscard]] std::string_view tag() const { return word(labels_[0]); }

  /// Nothing if the log is one sequence.
  [[nodiscard]] std::optional<std::size_t> sequence_column() const { return sequence_column_; }
  /// The row numbers, clocks and counters, which the output repeats. Call it before `next`.
  [[nodiscard]] Names clock_names(const LogLayout& layout) const;
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  enum class Reading { number, guess, absent, clock, category };

  void find_inputs(const LogLayout& layout);
  bool settle_doubt(std::size_t column);
  void follow_sequence();
  double number(std::size_t column, const char* advice);
  [[nodiscard]] double number_from_word(std::size_t column, const char* advice) const;
  double guess(std::size_t row);
  double guess_from_word(std::size_t column, InputTally& tally);
  [[nodiscard]] std::string describe_word(std::size_t column, const char* advice) const;
  [[nodiscard]] std::string_view word(std::size_t column) const;

  Table table_;
  NumberReader numbers_;
  ClockReader clock_;
  std::span<InputTally> tallies_;
  std::vector<std::pair<std::size_t, Reading>> inputs_;
  std::vector<std::size_t> labels_;
  std::optional<std::size_t> sequence_column_;
  bool has_keys_;
  bool started_ = false;
  bool starts_sequence_ = false;
  std::string sequence_;
  std::unordered_set<std::string> earlier_sequences_;
};

}  // namespace predstate::cli
