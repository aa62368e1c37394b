#pragma once

#include <cstddef>
#include <span>
#include <string>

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

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail_to(const char* action) const;

  int descriptor_;
  std::string name_;
};

}  // namespace predstate::cli
