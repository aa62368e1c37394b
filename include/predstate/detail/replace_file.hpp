#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <string_view>
#include <system_error>
#include <utility>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include "predstate/core/error.hpp"

namespace predstate::detail {

/// Writes a file under a temporary name and renames it when it is whole, so that a full disk, an error or
/// a killed process leaves the old file as it was. A device or pipe is written directly.
class ReplacementFile {
 public:
  explicit ReplacementFile(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code absent;
    const auto old = std::filesystem::status(path_, absent);
    if (!exists(old) || is_regular_file(old)) {
      target_ = exists(old) ? canonical(path_) : path_;
      temporary_ = target_.parent_path() / concatenate(".predstate-", std::random_device()(), ".tmp");
    }
    file_ = temporary_.empty() ? std::fopen(path_.string().c_str(), "wb")
                               : std::fopen(temporary_.string().c_str(), "wbx");
    check(file_ != nullptr);
    if (is_regular_file(old)) {
      permissions(temporary_, old.permissions(), absent);
    }
  }
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;

  ~ReplacementFile() {
    if (file_ != nullptr) {
      std::fclose(file_);
    }
    std::error_code ignored;
    std::filesystem::remove(temporary_, ignored);
  }

  void write(std::string_view bytes) {
    check(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
  }

  void flush() { check(std::fflush(file_) == 0); }

  /// For a signal handler to remove. Empty for a device or pipe.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  void commit() {
    flush();
#if __has_include(<unistd.h>)
    check(temporary_.empty() || fsync(fileno(file_)) == 0);
#endif
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    if (!temporary_.empty()) {
      std::error_code problem;
      std::filesystem::rename(temporary_, target_, problem);
      require(!problem, path_.string(), ": cannot write: ", problem.message());
      temporary_.clear();
    }
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) {
      fail(path_.string(), ": cannot write: ", std::strerror(errno));
    }
  }

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

}  // namespace predstate::detail
