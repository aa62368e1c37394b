#include "cli/logs/output.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/logs/file.hpp"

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

void check_output(const std::string& path, std::vector<std::string> logs, const std::string& model) {
  if (is_standard_output(path)) {
    return;
  }
  std::error_code absent;
  logs.push_back(model);
  for (const std::string& input : logs) {
    require(!fs::equivalent(path, input == "-" ? "/dev/stdin" : input, absent), path,
            " is also an input; choose another name for the output");
  }
  require(!fs::is_directory(path), "cannot write ", path, ": it is a folder");
  const fs::path changed = fs::exists(path) ? fs::path(path) : fs::absolute(path).parent_path();
  if (access(changed.c_str(), W_OK) != 0) {
    fail("cannot write ", path, ": ", std::strerror(errno));
  }
}

OutputFile::OutputFile(const std::string& path) {
  if (!is_standard_output(path)) {
    draft_ = file_.emplace(path).temporary_path();
    remove_on_signal(draft_.c_str());
  }
}

OutputFile::~OutputFile() { unfinished_draft = nullptr; }

void OutputFile::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= 1 << 16) {
    flush();
  }
}

void OutputFile::flush() {
  if (file_) {
    file_->write(buffer_);
    file_->flush();
  } else {
    File(dup(STDOUT_FILENO), "standard output").write(std::as_bytes(std::span(buffer_)));
  }
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (file_) {
    file_->commit();
  }
}

}  // namespace predstate::cli
