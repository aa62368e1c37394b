#pragma once

#include "cli/logs/vocabulary.hpp"
#include "predstate/automatic/model.hpp"

namespace predstate::cli {

/// A model, and how to read logs for it. A model from a C++ program will do if its rows have names.
struct LoadedModel {
  /// `sequence`, unless empty, replaces the model's sequence column; `sentinels` add to its own.
  explicit LoadedModel(const std::string& path, const std::string& sequence = {},
                       const Names& sentinels = {});

  [[nodiscard]] bool has_tags() const { return model.kind() == LabelKind::tags; }
  /// NaN if the text means "missing", nothing for an unknown tag.
  [[nodiscard]] std::optional<double> find_tag(std::string_view text) const {
    return tag_number(tags, layout.binary_tags, text);
  }

  AnyModel model;
  LogLayout layout;
  Spellings tags;
  /// For each observation row.
  std::vector<Spellings> categories;
};

/// The schema that lets a model remember `layout`.
Schema schema_of(const LogLayout& layout);
Names names_of(const Names& names, const std::vector<Index>& rows);

/// The same model, remembering these spellings of "missing".
AnyModel with_sentinels(const AnyModel& model, const Names& sentinels);

}  // namespace predstate::cli
