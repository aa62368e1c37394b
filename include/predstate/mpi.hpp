#pragma once

// Optional, and not part of predstate.hpp: a program that includes it must link MPI.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "predstate/core/error.hpp"
#include "predstate/core/executor.hpp"

namespace predstate {

/// The ranks of an MPI communicator. All of them construct it together.
class MpiCluster final : public Cluster {
 public:
  /// Starts MPI, and later ends it, unless the program has started it. That takes at least
  /// `MPI_THREAD_SERIALIZED`, since any one of a fit's threads may be the one that sums.
  explicit MpiCluster(MPI_Comm ranks = MPI_COMM_WORLD) {
    int started = 0;
    int threading = 0;
    MPI_Initialized(&started);
    owns_mpi_ = started == 0;
    if (owns_mpi_) {
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    } else {
      MPI_Query_thread(&threading);
    }
    require(threading >= MPI_THREAD_SERIALIZED, "MPI must run with MPI_THREAD_SERIALIZED or more");
    MPI_Comm_dup(ranks, &ranks_);
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &ranks_on_machine_);
    MPI_Comm_free(&machine);
  }

  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  ~MpiCluster() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) {
      MPI_Comm_free(&ranks_);
      if (owns_mpi_) {
        MPI_Finalize();
      }
    }
  }

  [[nodiscard]] Index rank() const override { return rank_; }
  [[nodiscard]] Index size() const override { return size_; }
  /// How many ranks share this one's cores, itself included.
  [[nodiscard]] int ranks_on_machine() const { return ranks_on_machine_; }

  void sum(std::span<double> values) const override {
    meet(std::ssize(values));
    constexpr std::size_t most = std::size_t{1} << 27;
    for (std::size_t first = 0; first < values.size(); first += most) {
      MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(std::min(most, values.size() - first)),
                    MPI_DOUBLE, MPI_SUM, ranks_);
    }
  }

  /// Runs `work` on every rank. If it throws on any, all ranks throw an `Error` with the message of the
  /// lowest such rank, from their next sum. Outside `together`, the others would wait for ever.
  template <std::invocable Work>
  void together(const Work& work) const {
    std::optional<std::string> problem;
    try {
      work();
    } catch (const std::bad_alloc&) {
      problem = "out of memory";
    } catch (const std::exception& error) {
      problem = error.what();
    } catch (...) {
      problem = "an unknown exception";
    }
    if (!failure_) {
      share_failure(end_of_work, problem);
    }
    if (const auto failure = std::exchange(failure_, std::nullopt)) {
      fail(*failure);
    }
  }

 private:
  static constexpr std::int64_t end_of_work = -1;

  void meet(std::int64_t count) const {
    if (!failure_) {
      share_failure(count, std::nullopt);
    }
    if (failure_) {
      fail(*failure_);
    }
  }

  /// Sets `failure_` on all ranks if one has a problem, or if they are not about to sum equally many values.
  void share_failure(std::int64_t count, const std::optional<std::string>& problem) const {
    std::array<std::int64_t, 3> least{problem ? rank_ : size_, count, -count};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, ranks_, &request);
    wait_for(request);
    if (const int failed = static_cast<int>(least[0]); failed < size_) {
      const std::string message = broadcast(problem.value_or(""), failed);
      failure_ = failed == 0 ? message : concatenate(message, " (on rank ", failed, ")");
    } else if (least[1] != -least[2]) {
      failure_ = "the ranks are out of step: they must run one program with the same options and data";
    }
  }

  /// `MPI_Wait` would keep a core busy for as long as the slowest rank takes.
  static void wait_for(MPI_Request& request) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (const auto waited = std::chrono::steady_clock::now() - start; waited > 300us) {
        std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 32, 2ms));
      }
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  [[nodiscard]] std::string broadcast(std::string text, int from) const {
    int length = static_cast<int>(text.size());
    MPI_Bcast(&length, 1, MPI_INT, from, ranks_);
    text.resize(length);
    MPI_Bcast(text.data(), length, MPI_CHAR, from, ranks_);
    return text;
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  bool owns_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
  int ranks_on_machine_ = 1;
  mutable std::optional<std::string> failure_;
};

}  // namespace predstate
