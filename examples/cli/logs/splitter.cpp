#include "cli/logs/splitter.hpp"

#include <algorithm>

#include "predstate/core/error.hpp"

namespace predstate::cli {

Splitter::Splitter(char separator) : separator_(separator) {
  csv_init(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 14);
}

Splitter::~Splitter() { csv_free(&parser_); }

bool Splitter::split(std::string_view line) {
  if (!row_ended_) {
    csv_fini(&parser_, nullptr, nullptr, nullptr);
  }
  fields_.clear();
  row_ended_ = separator_ != ' ' && line.find('"') == std::string_view::npos;
  if (row_ended_) {
    split_unquoted(line);
    return true;
  }
  row_bytes_ = used_ = 0;
  ends_.clear();
  return feed(line);
}

/// Gives what libcsv would, without copying each byte twice.
void Splitter::split_unquoted(std::string_view line) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\t'; };
  line_.assign(line).push_back(separator_);
  const char* const end = line_.data() + line_.size();
  for (const char* next = line_.data(); next != end; ++next) {
    const char* first = next;
    next = std::find(next, end, separator_);
    const char* last = next;
    while (first != last && is_padding(*first)) {
      ++first;
    }
    while (first != last && is_padding(last[-1])) {
      --last;
    }
    fields_.emplace_back(first, last);
  }
  if (fields_.size() == 1 && fields_[0].empty()) {
    fields_.clear();
  }
}

void Splitter::finish_row(LineReader& lines) {
  const std::size_t first = lines.number();
  while (!row_ended_) {
    const auto line = lines.next();
    if (!line || row_bytes_ > max_line_bytes) {
      fail(place(lines.source().name, first), "a quote opens here and never closes");
    }
    feed(*line);
  }
}

bool Splitter::feed(std::string_view line) {
  line_.assign(line).push_back('\n');
  if (separator_ == ' ') {
    std::ranges::replace(line_, '\t', ' ');
  }
  // Room is made here, so that the callbacks never throw through libcsv.
  row_bytes_ += line_.size();
  if (text_.size() < row_bytes_) {
    text_.resize(2 * row_bytes_);
    ends_.reserve(text_.size());
  }
  require(csv_parse(&parser_, line_.data(), line_.size(), on_field, on_row, this) == line_.size(),
          "out of memory while reading a row");
  if (row_ended_) {
    std::size_t start = 0;
    for (const std::size_t end : ends_) {
      fields_.emplace_back(text_.data() + start, end - start);
      start = end;
    }
  }
  return row_ended_;
}

void Splitter::on_field(void* text, std::size_t size, void* splitter) {
  auto& self = *static_cast<Splitter*>(splitter);
  if (text != nullptr || self.separator_ != ' ') {
    std::copy_n(static_cast<const char*>(text), size, self.text_.data() + self.used_);
    self.ends_.push_back(self.used_ += size);
  }
}

void Splitter::on_row(int /*terminator*/, void* splitter) {
  static_cast<Splitter*>(splitter)->row_ended_ = true;
}

}  // namespace predstate::cli
