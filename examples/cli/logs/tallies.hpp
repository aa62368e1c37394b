#pragma once

// What the cells of one input column were, counted.

#include "cli/logs/names.hpp"

namespace predstate::cli {

/// Categories that a model's training never saw.
struct UnseenCategories {
  std::size_t steps = 0;
  Names examples{};

  void add(std::string_view category, std::size_t count = 1);
  /// A line for the user, or nothing.
  [[nodiscard]] std::string describe(const std::string& column) const;

  static void fields(auto& self, auto& archive) { archive(self.steps, self.examples); }
};

struct InputTally {
  /// Counted only until the column `is_measured`.
  std::size_t numbers = 0;
  std::size_t words = 0;
  /// Words such as "12 V", "(12)" or "1'234", other than the first word again.
  std::size_t quantities = 0;
  std::string first_word{};
  /// The message for the first word, should this be a column of numbers.
  std::string word_refusal{};
  /// The message for the first log without exactly one column of this name, should the column be needed.
  std::string lack{};
  UnseenCategories unseen{};

  void add_word(std::string_view word);
  /// Adds what was met in later logs.
  void merge(const InputTally& later);
  /// Whether no words to come can make this a column of text.
  [[nodiscard]] bool is_measured() const;
  [[nodiscard]] bool is_text() const;

  static void fields(auto& self, auto& archive) {
    archive(self.numbers, self.words, self.quantities, self.first_word, self.word_refusal, self.lack,
            self.unseen);
  }
};

}  // namespace predstate::cli
