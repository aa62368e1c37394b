#include "cli/logs/splitter.hpp"

#include <algorithm>

#include "predstate/core/error.hpp"

namespace predstate::cli {

Splitter::Splitter(char separator) : separator_(separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 14);
}

Splitter::~Splitter() { csv_free(&parser_); }

bool Splitter::split(std::string_view text, Quotes quotes) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\t'; };
  const char separator = separator_;
  fields_.clear();
  closed_ = true;
  text_.assign(text).push_back(separator);
  if (separator == ' ') {
    std::ranges::replace(text_, '\t', ' ');
  }
  char* const end = text_.data() + text_.size();
  for (char* next = text_.data(); next != end; ++next) {
    char* first = next;
    next = std::find(next, end, separator);
    char* last = next;
    while (first != last && is_padding(*first)) {
      ++first;
    }
    while (first != last && is_padding(last[-1])) {
      --last;
    }
    if (*first != '"') {
      // A blank line has no fields.
      if (first != last || (separator != ' ' && (!fields_.empty() || next + 1 != end))) {
        fields_.emplace_back(first, last);
      }
    } else if (std::find(first + 1, last, '"') + 1 == last) {
      fields_.emplace_back(first + 1, last - 1);
    } else if (char* const after_quote = take_quoted(first, quotes)) {
      next = after_quote;
    } else {
      fields_.emplace_back(first, last);
    }
  }
  return closed_;
}

/// Adds the field, and returns the separator after it; null if the quote is only text.
char* Splitter::take_quoted(char* first, Quotes quotes) {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_opts(&parser_, quotes == Quotes::strict ? CSV_STRICT : 0);
  quoted_.reset();
  char* const end = text_.data() + text_.size();
  for (char* next = first; next != end; ++next) {
    const char* const piece = next;
    next = std::find(next, end, separator_);
    const std::size_t size = next + 1 - piece;
    if (csv_parse(&parser_, piece, size, on_field, nullptr, this) != size) {
      require(csv_error(&parser_) == CSV_EPARSE, "out of memory while reading a row");
      return nullptr;
    }
    if (quoted_) {
      fields_.emplace_back(first, std::ranges::copy(*quoted_, first).out);
      return next;
    }
  }
  closed_ = false;
  if (quotes == Quotes::strict) {
    return nullptr;
  }
  fields_.emplace_back(first, end - 1);
  return end - 1;
}

void Splitter::on_field(void* text, std::size_t size, void* splitter) {
  static_cast<Splitter*>(splitter)->quoted_.emplace(static_cast<const char*>(text), size);
}

bool Splitter::ends_whole() const {
  return closed_ && text_.size() > 1 && (text_.end()[-2] == '"' || text_.end()[-2] == ' ');
}

}  // namespace predstate::cli
