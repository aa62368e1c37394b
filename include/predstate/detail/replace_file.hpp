#pragma once

#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#if __has_include(<unistd.h>)
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "predstate/core/error.hpp"

namespace predstate::detail {

/// 1 for /dev/fd/1: a file that the program has open already, perhaps to append to it.
inline std::optional<int> descriptor_named_by(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  int descriptor = 0;
  std::error_code absent;
  const auto [end, problem] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  const bool is_number = problem == std::errc{} && end == name.data() + name.size();
  return is_number && equivalent(path.parent_path(), "/dev/fd", absent) ? std::optional(descriptor)
                                                                        : std::nullopt;
}

/// Where symbolic links lead, even if nothing is there yet. It stops at a descriptor.
inline std::filesystem::path follow_links(const std::filesystem::path& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  std::error_code absent;
  for (int links = 0; is_symlink(target, absent) && !descriptor_named_by(target); ++links) {
    require(links < most_links, path.string(), ": cannot write: the symbolic links form a loop");
    target = target.parent_path() / read_symlink(target, absent);
  }
  return target;
}

namespace files {

#if __has_include(<unistd.h>)
/// Shares the descriptor's position in its file.
inline std::FILE* open_descriptor(int descriptor) { return fdopen(dup(descriptor), "wb"); }

/// As far as the user may: only root can give a file away, but any member can give it to a group.
inline void copy_owner(const std::filesystem::path& from, std::FILE* to) {
  struct stat old{};
  if (stat(from.c_str(), &old) == 0 && fchown(fileno(to), old.st_uid, old.st_gid) != 0) {
    std::ignore = fchown(fileno(to), static_cast<uid_t>(-1), old.st_gid);
  }
}

inline bool sync(std::FILE* file) { return fsync(fileno(file)) == 0; }

/// Makes a new name outlast a power cut. Some folders cannot be read, and some file systems cannot do it.
inline bool sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return true;
  }
  const bool synced = fsync(descriptor) == 0 || errno != EIO;
  close(descriptor);
  return synced;
}
#else
inline std::FILE* open_descriptor(int /*descriptor*/) { return nullptr; }
inline void copy_owner(const std::filesystem::path& /*from*/, std::FILE* /*to*/) {}
inline bool sync(std::FILE* /*file*/) { return true; }
inline bool sync_folder(const std::filesystem::path& /*folder*/) { return true; }
#endif

}  // namespace files

/// Writes a file under a temporary name and renames it when it is whole, so that a full disk, an error or
/// a killed process leaves the old file as it was. Links, the owner and the permissions stay. A device, a
/// pipe or an open descriptor such as /dev/stdout is written directly.
class ReplacementFile {
 public:
  explicit ReplacementFile(std::filesystem::path path) : path_(std::move(path)) {
    const std::filesystem::path target = follow_links(path_);
    std::error_code absent;
    const auto old = std::filesystem::status(path_, absent);
    if (const auto descriptor = descriptor_named_by(target)) {
      file_ = files::open_descriptor(*descriptor);
    } else if (exists(old) && !is_regular_file(old)) {
      file_ = std::fopen(path_.string().c_str(), "wb");
    } else {
      open_temporary(target.parent_path());
    }
    check(file_ != nullptr);
    is_on_disk_ = !temporary_.empty();
    if (is_on_disk_ && exists(old)) {
      files::copy_owner(target, file_);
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

  /// For a signal handler to remove. Empty once published, and for what is written directly.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  /// Gives what is written so far a name in the same folder. Writing may go on.
  void publish_as(const std::filesystem::path& path) {
    make_durable();
    rename_to(path);
  }

  void commit() {
    make_durable();
    check(std::fclose(std::exchange(file_, nullptr)) == 0);
    rename_to(path_);
  }

 private:
  /// Another process may have chosen the same name, and then the next is tried.
  void open_temporary(const std::filesystem::path& folder) {
    constexpr int most_tries = 100;
    static std::atomic<unsigned> count = 0;
    for (int tries = 0; file_ == nullptr && (tries == 0 || errno == EEXIST) && tries < most_tries; ++tries) {
      const auto now = std::filesystem::file_time_type::clock::now().time_since_epoch();
      temporary_ =
          folder / concatenate(".predstate-", static_cast<unsigned>(now.count()), "-", count++, ".tmp");
      file_ = std::fopen(temporary_.string().c_str(), "wbx");
    }
  }

  void make_durable() {
    flush();
    check(!is_on_disk_ || files::sync(file_));
  }

  void rename_to(const std::filesystem::path& path) {
    if (!temporary_.empty()) {
      const std::filesystem::path target = follow_links(path);
      std::error_code problem;
      std::filesystem::rename(temporary_, target, problem);
      require(!problem, path.string(), ": cannot write: ", problem.message());
      temporary_.clear();
      check(files::sync_folder(target.parent_path()));
    }
  }

  void check(bool succeeded) const {
    if (!succeeded) {
      fail(path_.string(), ": cannot write: ", std::strerror(errno));
    }
  }

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
  bool is_on_disk_ = false;
};

}  // namespace predstate::detail
