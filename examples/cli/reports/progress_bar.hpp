#pragma once

#include <chrono>
#include <string_view>

namespace predstate::cli {

/// One line on standard error, if that is a terminal, with the time left. It is erased at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::string_view stage, double fraction);

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
};

}  // namespace predstate::cli
