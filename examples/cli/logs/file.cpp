#include "cli/logs/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_draft = nullptr;

void remove_draft_and_stop(int signal) {
  if (const char* draft = unfinished_draft) {
    unlink(draft);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_on_signal(const char* draft) {
  unfinished_draft = draft;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_draft_and_stop) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

}  // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor < 0) {
    fail_to("open");
  }
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

File File::temporary() {
  std::string path = fs::temp_directory_path() / "predstate-XXXXXX";
  std::string name = "a temporary file in " + fs::temp_directory_path().string() + " (TMPDIR moves it)";
  File file(mkstemp(path.data()), std::move(name));
  unlink(path.c_str());
  return file;
}

std::size_t File::read_some(std::span<char> buffer) const {
  const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
  if (count < 0) {
    fail_to("read");
  }
  return count;
}

void File::read_at(std::size_t offset, std::span<std::byte> buffer) const {
  for (ssize_t count = 0; !buffer.empty(); buffer = buffer.subspan(count), offset += count) {
    count = pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count <= 0) {
      fail_to("read");
    }
  }
}

void File::write(std::span<const std::byte> bytes) const {
  for (ssize_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) {
      fail_to("write");
    }
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0) {
    fail_to("write");
  }
}

void File::fail_to(const char* action) const {
  const char* reason = std::strerror(errno);
  fail("cannot ", action, " ", name_, ": ", reason);
}

void check_output(const std::string& path, std::span<const std::string> inputs) {
  if (is_standard_output(path)) {
    return;
  }
  std::error_code absent;
  for (const std::string& input : inputs) {
    require(!fs::equivalent(path, input == "-" ? "/dev/stdin" : input, absent), path,
            " is also an input; choose another name for the output");
  }
  require(!fs::is_directory(path), "cannot write ", path, ": it is a folder");
  const fs::path changed = fs::exists(path) ? fs::path(path) : fs::absolute(path).parent_path();
  if (access(changed.c_str(), W_OK) != 0) {
    fail("cannot write ", path, ": ", std::strerror(errno));
  }
}

OutputFile::OutputFile(const std::string& path) : file_(open(path)) {}

File OutputFile::open(const std::string& path) {
  if (is_standard_output(path)) {
    return {dup(STDOUT_FILENO), "standard output"};
  }
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    return {::open(path.c_str(), O_WRONLY), path};
  }
  target_ = fs::weakly_canonical(path);
  draft_ = concatenate(target_.string(), ".", getpid(), ".part");
  const mode_t mode = fs::exists(old) ? static_cast<mode_t>(old.permissions()) : 0666;
  File file(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode), path);
  remove_on_signal(draft_.c_str());
  return file;
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) {
    unlink(draft_.c_str());
    unfinished_draft = nullptr;
  }
}

void OutputFile::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= 1 << 16) {
    flush();
  }
}

void OutputFile::flush() {
  file_.write(std::as_bytes(std::span(buffer_)));
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (!draft_.empty()) {
    file_.sync();
    fs::rename(draft_, target_);
  }
}

}  // namespace predstate::cli
