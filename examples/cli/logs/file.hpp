#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace predstate::cli {

/// An open file descriptor. A failed call throws, with the file's name and the system's reason.
class File {
 public:
  /// Takes the result of `open` or the like.
  File(int descriptor, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  /// Has no name on the disk, so that it vanishes however the program ends.
  static File temporary();

  /// Returns as soon as there is anything, and 0 at the end.
  std::size_t read_some(std::span<char> buffer) const;
  /// Safe from several threads at once.
  void read_at(std::size_t offset, std::span<std::byte> buffer) const;
  void write(std::span<const std::byte> bytes) const;
  void sync() const;

 private:
  [[noreturn]] void fail_to(const char* action) const;

  int descriptor_;
  std::string name_;
};

/// Refuses an output path that is one of `inputs`, or that cannot be written.
void check_output(const std::string& path, std::span<const std::string> inputs);

/// Buffered output. A regular file changes only at `commit`, and all at once.
class OutputFile {
 public:
  /// An empty path or "-" is standard output.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void flush();
  void commit();

 private:
  File open(const std::string& path);

  std::filesystem::path target_;
  std::string draft_;
  File file_;
  std::string buffer_;
};

}  // namespace predstate::cli
