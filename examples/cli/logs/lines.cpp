#include "cli/logs/lines.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/logs/file.hpp"
#include "cli/logs/signals.hpp"
#include "predstate/core/error.hpp"

namespace predstate::cli {

bool is_pipe(const std::string& path) { return path == "-" || !std::filesystem::is_regular_file(path); }

ByteSource open_bytes(const std::string& path) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : path;
  const auto file = std::make_shared<File>(piped ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY), name);
  return {name,
          [file](std::span<char> buffer) {
            return wait_for_input(file->descriptor()) ? file->read_some(buffer) : 0;
          },
          is_pipe(path)};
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
  if (ahead_.empty()) {
    const auto line = read_line(ending_);
    number_ += line ? 1 : 0;
    return line;
  }
  std::tie(taken_, ending_) = std::move(ahead_.front());
  ahead_.pop_front();
  ++number_;
  return taken_;
}

std::optional<std::string_view> LineReader::peek(std::size_t skipped) {
  while (ahead_.size() <= skipped) {
    LineEnd ending{};
    const auto line = read_line(ending);
    if (!line) {
      return std::nullopt;
    }
    ahead_.emplace_back(*line, ending);
  }
  return ahead_[skipped].first;
}

std::optional<std::string_view> LineReader::read_line(LineEnd& ending) {
  const std::size_t number = number_ + ahead_.size() + 1;
  if (after_return_ && (start_ < end_ || refill()) && buffer_[start_] == '\n') {
    ++start_;
  }
  after_return_ = false;
  std::size_t length = 0;
  do {
    length += std::strcspn(buffer_.c_str() + start_ + length, "\r\n");
    if (length > max_line_bytes) {
      fail(place(source_.name, number), "the line is longer than ", max_line_bytes, " bytes");
    }
  } while (start_ + length == end_ && refill());
  if (start_ == end_) {
    return std::nullopt;
  }
  std::string_view line(buffer_.data() + start_, length);
  start_ += length;
  if (start_ == end_) {
    ending = LineEnd::end_of_file;
  } else if (buffer_[start_] != '\0') {
    ending = LineEnd::newline;
    after_return_ = buffer_[start_++] == '\r';
  } else {
    ending = LineEnd::zeros;
    line = taken_.assign(line);
    skip_zeros(number);
    if (line.empty()) {
      return std::nullopt;
    }
  }
  constexpr std::string_view byte_order_mark = "\uFEFF";
  while (line.starts_with(byte_order_mark)) {
    line.remove_prefix(byte_order_mark.size());
  }
  return line;
}

/// Zero bytes may only end a file.
void LineReader::skip_zeros(std::size_t line) {
  const std::string where = place(source_.name, line);
  require(line > 1, where, "a zero byte: this is not UTF-8 text (is it UTF-16, compressed or a workbook?); ",
          "save it as CSV in UTF-8");
  do {
    const std::string_view rest(buffer_.data() + start_, end_ - start_);
    require(rest.find_first_not_of(std::string_view("\0\r\n", 3)) == std::string_view::npos, where,
            "a zero byte, and more text after it; if the logger started again here, split the file");
    start_ = end_;
  } while (refill());
  source_.notify(where + "left out the zero bytes that end the file");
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
