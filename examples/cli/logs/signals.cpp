#include "cli/logs/signals.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "predstate/core/error.hpp"

namespace predstate::cli {
namespace {

std::atomic<const char*> unfinished_draft = nullptr;
std::atomic<int> ending_signal = 0;
/// A pipe that the handler writes to, so that no signal is missed just before a wait.
std::array<int, 2> alarm_pipe{-1, -1};

/// Signals that are ignored, as under nohup, stay so. Calls that wait are not resumed.
void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      action = {};
      action.sa_handler = handler;
      sigaction(signal, &action, nullptr);
    }
  }
}

void die_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void remove_on_signal(const char* path) {
  unfinished_draft = path;
  if (path != nullptr) {
    handle_stop_signals([](int signal) {
      if (const char* draft = unfinished_draft) {
        unlink(draft);
      }
      die_by(signal);
    });
  }
}

void end_input_on_signal() {
  if (pipe(alarm_pipe.data()) != 0) {
    fail("cannot make a pipe: ", std::strerror(errno));
  }
  handle_stop_signals([](int signal) {
    if (ending_signal.exchange(signal) == 0) {
      std::ignore = write(alarm_pipe[1], "!", 1);
    }
  });
}

bool wait_for_input(int descriptor) {
  std::array<pollfd, 2> watched{{{descriptor, POLLIN, 0}, {alarm_pipe[0], POLLIN, 0}}};
  while (alarm_pipe[0] >= 0 && poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
  return !input_has_ended();
}

bool input_has_ended() { return ending_signal != 0; }

void obey_signal() {
  if (input_has_ended()) {
    die_by(ending_signal);
  }
}

}  // namespace predstate::cli
