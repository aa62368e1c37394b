#pragma once

#include <functional>

#include "predstate/core/executor.hpp"

namespace predstate::cli {

/// The processes that run one `fit`: the ranks that an MPI launcher started, or else this one alone.
struct Job {
  /// Starts MPI only under a launcher. MPI then lasts until the program exits, so that no rank ends before
  /// the first has printed its last message.
  static Job join();

  [[nodiscard]] Executor executor() const { return Executor(1, cluster); }
  /// Whether this is the process that reports and writes.
  [[nodiscard]] bool leads() const { return executor().rank() == 0; }

  /// Null for one process.
  const Cluster* cluster = nullptr;
  /// This process's share of its machine's cores; 0 for all.
  int threads = 0;
  /// Runs a stage on every rank. If it throws on one it throws on all, and all but the first fall silent.
  std::function<void(const std::function<void()>&)> together = [](const auto& stage) { stage(); };
};

}  // namespace predstate::cli
