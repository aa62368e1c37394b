#include "cli/logs/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "predstate/core/error.hpp"

namespace predstate::cli {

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
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder + "/predstate-XXXXXX";
  File file(mkstemp(path.data()), "a temporary file in " + folder + " (TMPDIR moves it)");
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

void File::fail_to(const char* action) const {
  const char* reason = std::strerror(errno);
  fail("cannot ", action, " ", name_, ": ", reason);
}

}  // namespace predstate::cli
