#pragma once

#include <functional>

#include "cli/logs/layout.hpp"

namespace predstate::cli {

/// The logs of one run of the command, opened one after another.
class LogFiles {
 public:
  /// `on_read` hears, before each read, the share of all bytes that has been read; 0 if there is a pipe.
  /// Unless `sequence` is empty, each log must have that column. Throws at once if a file is absent.
  LogFiles(Names paths, std::string sequence, std::function<void(double)> on_read);
  LogFiles(const LogFiles&) = delete;
  LogFiles& operator=(const LogFiles&) = delete;

  [[nodiscard]] bool has_next() const;
  /// What is left out of the log is told on standard error.
  Table open_next(const Wanted& wanted);

 private:
  Names paths_;
  std::string sequence_;
  std::function<void(double)> on_read_;
  std::size_t opened_ = 0;
  double total_bytes_ = 0;
  double read_bytes_ = 0;
  bool has_pipe_ = false;
};

}  // namespace predstate::cli
