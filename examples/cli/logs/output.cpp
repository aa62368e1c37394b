#include "cli/logs/output.hpp"

#include <unistd.h>

#include "cli/logs/file.hpp"
#include "cli/logs/signals.hpp"

namespace predstate::cli {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

}  // namespace

void check_output(const std::string& path, std::vector<std::string> logs, const std::string& model) {
  const fs::path output = is_standard_output(path) ? "/dev/stdout" : path;
  std::error_code absent;
  logs.push_back(model);
  for (const std::string& input : logs) {
    require(!fs::is_regular_file(output, absent) ||
                !fs::equivalent(output, input == "-" ? "/dev/stdin" : input, absent),
            is_standard_output(path) ? input : path, " is also an input; choose another name for the output");
  }
  const fs::path target = detail::follow_links(output);
  if (is_standard_output(path) || detail::descriptor_named_by(target)) {
    return;
  }
  require(!fs::is_directory(target), "cannot write ", path, ": it is a folder");
  const fs::path changed = fs::exists(target) ? target : fs::absolute(target).parent_path();
  if (access(changed.c_str(), W_OK) != 0) {
    fail("cannot write ", path, ": ", std::strerror(errno));
  }
}

bool holds_data(const std::string& path) {
  return !is_standard_output(path) && !detail::descriptor_named_by(detail::follow_links(path)) &&
         fs::is_regular_file(path) && !fs::is_empty(path);
}

std::string free_name_beside(const std::string& path, const std::string& word) {
  for (int number = 1;; ++number) {
    fs::path name = detail::follow_links(path);
    name.replace_extension(
        concatenate(word, number > 1 ? std::to_string(number) : "", name.extension().string()));
    if (!fs::exists(fs::symlink_status(name))) {
      return name;
    }
  }
}

OutputFile::OutputFile(const std::string& path) {
  if (!is_standard_output(path)) {
    draft_ = file_.emplace(path).temporary_path();
    remove_on_signal(draft_.c_str());
  }
}

OutputFile::~OutputFile() { remove_on_signal(nullptr); }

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

void OutputFile::publish_as(const std::string& path) {
  flush();
  if (file_) {
    file_->publish_as(path);
  }
}

void OutputFile::commit() {
  flush();
  if (file_) {
    file_->commit();
  }
}

}  // namespace predstate::cli
