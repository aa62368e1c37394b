#pragma once

#include "cli/logs/layout.hpp"
#include "cli/logs/spellings.hpp"
#include "cli/logs/tallies.hpp"

namespace predstate::cli {

/// Beside words, more whole numbers than this look like measurements with a fault among them.
inline constexpr std::ptrdiff_t most_numbers_among_words = 30;

/// What is known of the labels before the logs are read.
enum class LabelHint { none, values, tags };

/// The text that was met in some logs: all that is needed to settle the kind of label and the numbering.
struct Findings {
  /// For each observation row; empty unless it is categorical.
  std::vector<Spellings> categories;
  /// For each observation row.
  std::vector<InputTally> inputs;
  /// Of the label column, until there are too many for tags.
  Spellings labels;
  /// The first label that is not a number and the first that is unlike a tag, as "file, line: text".
  std::string first_word;
  std::string first_measurement;
  /// The number of steps that have each label.
  std::vector<std::size_t> labelled_steps;
  Names files;

  static void fields(auto& self, auto& archive) {
    archive(self.categories, self.inputs, self.labels, self.first_word, self.first_measurement,
            self.labelled_steps, self.files);
  }
};

/// Adds what was met in later logs.
void merge(Findings& findings, const Findings& later);

std::string too_many_tags(std::string_view example);
std::string too_many_categories(const std::string& column);
std::string describe_unlabelled(const std::string& file, const LogLayout& layout);
/// For a label column that holds both words and measurements.
[[noreturn]] void refuse_mixture(const Findings& findings);

}  // namespace predstate::cli
