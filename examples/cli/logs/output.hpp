#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predstate/detail/replace_file.hpp"

namespace predstate::cli {

/// Refuses an output path that is one of `logs` or the `model` that is read, or that cannot be written.
void check_output(const std::string& path, std::vector<std::string> logs = {}, const std::string& model = {});

/// Whether writing to this path would replace something: not a pipe, a device, a descriptor or an empty file.
bool holds_data(const std::string& path);

/// "robot.WORD.model" for "robot.model", with a number if that exists too.
std::string free_name_beside(const std::string& path, const std::string& word);

/// Buffered output. A regular file changes only at `commit`; an error or a signal leaves nothing behind.
class OutputFile {
 public:
  /// An empty path or "-" is standard output.
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  void write(std::string_view text);
  void flush();
  void commit();

  /// Whether what is written is not yet under the file's name.
  [[nodiscard]] bool is_draft() const { return file_ && !file_->temporary_path().empty(); }
  /// Gives the draft this name now. Writing may go on.
  void publish_as(const std::string& path);

 private:
  std::optional<detail::ReplacementFile> file_;
  std::string draft_;
  std::string buffer_;
};

}  // namespace predstate::cli
