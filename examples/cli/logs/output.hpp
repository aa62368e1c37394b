#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predstate/detail/replace_file.hpp"

namespace predstate::cli {

/// Refuses an output path that is one of `logs` or the `model` that is read, or that cannot be written.
void check_output(const std::string& path, std::vector<std::string> logs = {}, const std::string& model = {});

/// Buffered output. A regular file changes only at `commit`; an error or a signal leaves nothing behind.
class OutputFile {
 public:
  /// An empty path or "-" is standard output.
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  void write(std::string_view text);
  void flush();
  void commit();

 private:
  std::optional<detail::ReplacementFile> file_;
  std::string draft_;
  std::string buffer_;
};

}  // namespace predstate::cli
