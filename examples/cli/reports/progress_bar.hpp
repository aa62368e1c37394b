#pragma once

#include <chrono>
#include <string_view>

namespace predstate::cli {

/// Progress and the time left, on standard error. A terminal gets one line, which is erased at the end; a
/// file, or `mpirun`, gets a new line twice a minute.
class ProgressBar {
 public:
  explicit ProgressBar(bool visible = true);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::string_view stage, double fraction);

 private:
  using Clock = std::chrono::steady_clock;

  bool visible_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
};

}  // namespace predstate::cli
