#pragma once

#include <unordered_set>

#include "cli/logs/layout.hpp"
#include "cli/logs/numbers.hpp"

namespace predstate::cli {

/// The steps of one log, one at a time. Cells are read only when asked for.
class LogReader {
 public:
  /// Gives the number of a category, or NaN, from its observation row and its text.
  using Categorise = std::function<double(std::size_t, std::string_view)>;

  LogReader(Table table, const LogLayout& layout, bool with_labels);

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

  /// The sequence and clock columns, which the output repeats. Call it before `next`.
  [[nodiscard]] Names key_columns(const LogLayout& layout) const;
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  enum class Reading { number, clock, category };

  void follow_sequence();
  double number(std::size_t column, const char* advice);
  [[nodiscard]] double truth_value(std::size_t column, const char* advice) const;
  double time(std::size_t column);
  [[nodiscard]] std::string_view word(std::size_t column) const;

  Table table_;
  NumberReader numbers_;
  std::vector<std::pair<std::size_t, Reading>> inputs_;
  std::vector<std::size_t> labels_;
  std::optional<std::size_t> sequence_column_;
  bool has_keys_;
  bool started_ = false;
  bool starts_sequence_ = false;
  std::string sequence_;
  std::unordered_set<std::string> earlier_sequences_;
  double last_time_ = 0;
};

}  // namespace predstate::cli
