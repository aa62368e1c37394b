#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "predstate/core/matrix.hpp"

// The little that must be understood of a kernel's source text, which the preprocessor gives as one line.

namespace predstate::detail {

inline bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Words, and every other character by itself. Joined, they are the text again.
inline std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (const char character : text) {
    if (tokens.empty() || !is_word_character(character) || !is_word_character(tokens.back().back())) {
      tokens.emplace_back();
    }
    tokens.back() += character;
  }
  return tokens;
}

inline bool has_word(std::string_view text, std::string_view word) {
  const std::vector<std::string> tokens = tokens_of(text);
  return std::find(tokens.begin(), tokens.end(), word) != tokens.end();
}

using Renaming = std::map<std::string, std::string>;

/// Replaces whole words, except for the names of members.
inline std::string renamed(std::string_view text, const Renaming& names) {
  std::string result;
  for (const std::string& token : tokens_of(text)) {
    const auto found = names.find(token);
    const bool is_member = result.ends_with('.') || result.ends_with("->");
    result += found == names.end() || is_member ? token : found->second;
  }
  return result;
}

/// A parameter of a kernel, or a member of a struct.
struct Declaration {
  std::string type{};
  std::string name{};
  bool is_const = false;
  bool is_pointer = false;
  /// Of a member that is an array; otherwise 0.
  Index length = 0;
};

/// Parameters in brackets and between commas, or members that each end with a semicolon.
inline std::vector<Declaration> declarations_in(std::string_view text) {
  const std::string separator = text.starts_with('(') ? "," : ";";
  std::vector<Declaration> all(1);
  bool in_default_value = false;
  for (const std::string& token : tokens_of(text)) {
    Declaration& last = all.back();
    if (token == separator) {
      all.emplace_back();
      in_default_value = false;
    } else if (token == "=" || in_default_value) {
      in_default_value = true;
    } else if (token == "const") {
      last.is_const = true;
    } else if (token == "*") {
      last.is_pointer = true;
    } else if (is_word_character(token.front()) && !last.name.empty()) {
      last.length = std::stol(token);
    } else if (is_word_character(token.front())) {
      (last.type.empty() ? last.type : last.name) = token;
    }
  }
  std::erase_if(all, [](const Declaration& declaration) { return declaration.name.empty(); });
  return all;
}

/// Gives each statement of a body a line, and indents it.
inline std::string laid_out(std::string_view body) {
  std::string result;
  // For each open brace, whether it holds statements or the values of an array.
  std::vector<bool> holds_statements;
  Index brackets = 0;
  bool begins_line = false;
  for (const std::string& token : tokens_of(body)) {
    if (begins_line && token == " ") {
      continue;
    }
    const bool closes_statements = token == "}" && holds_statements.back();
    if (token == "}") {
      holds_statements.pop_back();
    }
    if (begins_line) {
      result += token == "else" ? " " : '\n' + std::string(2 * holds_statements.size(), ' ');
    }
    if (token == "{") {
      holds_statements.push_back(!result.ends_with("= ") &&
                                 (holds_statements.empty() || holds_statements.back()));
    }
    brackets += token == "(" ? 1 : token == ")" ? -1 : 0;
    begins_line =
        closes_statements || (token == "{" && holds_statements.back()) || (token == ";" && brackets == 0);
    result += token;
  }
  return result;
}

}  // namespace predstate::detail
