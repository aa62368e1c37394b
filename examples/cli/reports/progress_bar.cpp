#include "cli/reports/progress_bar.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>

#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

std::string time_left(double seconds) {
  return seconds < 100 ? concatenate(std::ceil(seconds), " s left")
                       : concatenate(std::round(seconds / 60), " min left");
}

}  // namespace

ProgressBar::ProgressBar(bool visible) : visible_(visible), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_ && shown_ != started_) {
    std::cerr << erase_line;
  }
}

void ProgressBar::show(std::string_view stage, double fraction) {
  const Clock::time_point now = Clock::now();
  const std::chrono::milliseconds pause(on_terminal_ ? 100 : 30'000);
  if (!visible_ || now - shown_ < pause || (!on_terminal_ && fraction == 0)) {
    return;
  }
  shown_ = now;
  constexpr int width = 30;
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string bar(std::lround(width * fraction), '#');
  bar.resize(width, '.');
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  std::cerr << concatenate(on_terminal_ ? erase_line : "", '[', bar, "] ", std::lround(100 * fraction), "%  ",
                           stage, "  ", fraction > 0.01 ? time_left(elapsed * (1 - fraction) / fraction) : "",
                           on_terminal_ ? "" : "\n");
}

}  // namespace predstate::cli
