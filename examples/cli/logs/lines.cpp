#include "cli/logs/lines.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/logs/file.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {

ByteSource open_bytes(const std::string& path) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : path;
  const auto file = std::make_shared<File>(piped ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY), name);
  return {name, [file](std::span<char> buffer) { return file->read_some(buffer); },
          piped || !std::filesystem::is_regular_file(path)};
}

ByteSource bytes_in_memory(std::string name, std::string text) {
  return {std::move(name), [text = std::move(text), done = std::size_t{0}](std::span<char> buffer) mutable {
            const std::size_t count = text.copy(buffer.data(), buffer.size(), done);
            done += count;
            return count;
          }};
}

std::string place(const std::string& name, std::size_t line) {
  return concatenate(name, ", line ", line, ": ");
}

std::optional<std::string_view> LineReader::next() {
  if (after_return_ && (start_ < end_ || refill()) && buffer_[start_] == '\n') {
    ++start_;
  }
  after_return_ = false;
  std::size_t length = 0;
  do {
    length += std::strcspn(buffer_.c_str() + start_ + length, "\r\n");
    if (length > max_line_bytes) {
      fail(place(source_.name, number_ + 1), "the line is longer than ", max_line_bytes, " bytes");
    }
  } while (start_ + length == end_ && refill());
  if (start_ == end_) {
    return std::nullopt;
  }
  ++number_;
  std::string_view line(buffer_.data() + start_, length);
  start_ += length;
  if (start_ < end_) {
    if (buffer_[start_] == '\0') {
      fail(place(source_.name, number_), "a zero byte: this is not UTF-8 text (is it UTF-16, compressed or ",
           "a workbook?); save it as CSV in UTF-8");
    }
    after_return_ = buffer_[start_++] == '\r';
  }
  constexpr std::string_view byte_order_mark = "\uFEFF";
  while (line.starts_with(byte_order_mark)) {
    line.remove_prefix(byte_order_mark.size());
  }
  return line;
}

bool LineReader::refill() {
  if (exhausted_) {
    return false;
  }
  constexpr std::size_t block = 1 << 16;
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= start_;
  start_ = 0;
  buffer_.resize(std::max(buffer_.size(), end_ + block + 1));
  const std::size_t count = source_.read({buffer_.data() + end_, block});
  end_ += count;
  buffer_[end_] = '\0';
  exhausted_ = count == 0;
  return !exhausted_;
}

}  // namespace predstate::cli
