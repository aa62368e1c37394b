#pragma once

#include "cli/logs/findings.hpp"

namespace predstate::cli {

/// The columns and the numbering that a model is trained with.
struct Vocabulary {
  /// With its categories filled in, and without the inputs that are left out.
  LogLayout layout{};
  /// Empty for values.
  Names tags{};
  /// For each of the layout's inputs, its row among the parsed ones.
  std::vector<std::size_t> parsed_rows{};
  Names text_columns{};
  Names empty_columns{};
};

/// Decides between values and tags, numbers the words in sorted order, and leaves out the guessed inputs that
/// hold text or nothing.
Vocabulary settle(LogLayout layout, LabelHint hint, const Findings& findings);

/// Leaves out these of the layout's inputs too. Throws unless every log had all that remain.
void leave_out_counters(Vocabulary& vocabulary, const std::vector<std::ptrdiff_t>& counters,
                        const Findings& findings);

/// The number of a label's text among `tags`: NaN if the text means "missing", nothing for an unknown tag.
std::optional<double> tag_number(const Spellings& tags, bool binary, std::string_view text);

}  // namespace predstate::cli
