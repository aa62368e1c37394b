#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cli/logs/text.hpp"

namespace predstate::cli {

/// Numbers distinct texts 0, 1, 2... in the order in which they are added.
class Spellings {
 public:
  Spellings() = default;
  explicit Spellings(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      add(text);
    }
  }

  [[nodiscard]] std::optional<double> find(std::string_view text) const {
    const auto entry = numbers_.find(text);
    return entry == numbers_.end() ? std::nullopt : std::optional(entry->second);
  }

  /// Also finds `1` by `1.0`, and `1.0` by `1`.
  [[nodiscard]] std::optional<double> find_alike(std::string_view text) const {
    if (const auto number = find(text)) {
      return number;
    }
    const auto entry = plain_numbers_.find(without_zero_fraction(text));
    return entry == plain_numbers_.end() ? std::nullopt : std::optional(entry->second);
  }

  double add(std::string_view text) {
    const auto [entry, is_new] = numbers_.try_emplace(std::string(text), static_cast<double>(texts_.size()));
    if (is_new) {
      texts_.emplace_back(text);
      plain_numbers_.emplace(without_zero_fraction(text), entry->second);
    }
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

  static void fields(const Spellings& self, auto& archive) { archive(self.texts_); }
  static void fields(Spellings& self, auto& archive) {
    std::vector<std::string> texts;
    archive(texts);
    self = Spellings(texts);
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  using Numbers = std::unordered_map<std::string, double, Hash, std::equal_to<>>;

  Numbers numbers_;
  Numbers plain_numbers_;
  std::vector<std::string> texts_;
};

}  // namespace predstate::cli
