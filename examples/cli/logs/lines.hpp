#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace predstate::cli {

inline constexpr std::size_t max_line_bytes = 4 << 20;

/// Where a log's bytes come from.
struct ByteSource {
  std::string name;
  /// Fills the start of the buffer with what has arrived, and returns how much; 0 at the end.
  std::function<std::size_t(std::span<char>)> read;
  /// May never end, so that nothing may be kept for each row or sequence.
  bool endless = false;
  /// Hears what is left out of the log.
  std::function<void(const std::string&)> notify = [](const std::string& /*notice*/) {};
};

/// Whether the log is standard input, a named pipe or a device.
bool is_pipe(const std::string& path);

/// "-" is standard input.
ByteSource open_bytes(const std::string& path);
ByteSource bytes_in_memory(std::string name, std::string text);

/// "log.csv, line 3: ", the start of every message about a log.
std::string place(const std::string& name, std::size_t line);

/// A power cut ends a file in the middle of a line, and may leave zero bytes after it.
enum class LineEnd { newline, end_of_file, zeros };

/// Lines that end in LF, CR LF or CR. Never waits for more than the line that it returns.
class LineReader {
 public:
  explicit LineReader(ByteSource source) : source_(std::move(source)) {}

  /// Valid until the next call of `next` or `peek`.
  std::optional<std::string_view> next();
  /// The line that follows `skipped` others, without taking any.
  std::optional<std::string_view> peek(std::size_t skipped);

  /// Of the last line returned, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] LineEnd ending() const { return ending_; }
  [[nodiscard]] const ByteSource& source() const { return source_; }

 private:
  std::optional<std::string_view> read_line(LineEnd& ending);
  void skip_zeros(std::size_t line);
  bool refill();

  ByteSource source_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t number_ = 0;
  LineEnd ending_ = LineEnd::newline;
  std::deque<std::pair<std::string, LineEnd>> ahead_;
  std::string taken_;
  bool after_return_ = false;
  bool exhausted_ = false;
};

}  // namespace predstate::cli
