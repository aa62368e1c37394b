#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/executor.hpp"

/// One rank of a cluster whose ranks are threads of this process.
class ThreadCluster final : public predstate::Cluster {
 public:
  struct Meeting {
    std::barrier<> barrier;
    std::vector<std::vector<double>> offers;
  };

  ThreadCluster(Meeting& meeting, predstate::Index rank) : meeting_(meeting), rank_(rank) {}

  [[nodiscard]] predstate::Index rank() const override { return rank_; }
  [[nodiscard]] predstate::Index size() const override { return std::ssize(meeting_.offers); }

  void sum(std::span<double> values) const override {
    meeting_.offers[rank_].assign(values.begin(), values.end());
    meeting_.barrier.arrive_and_wait();
    std::fill(values.begin(), values.end(), 0);
    for (const std::vector<double>& offer : meeting_.offers) {
      predstate::require(offer.size() == values.size(), "the ranks are out of step");
      std::transform(offer.begin(), offer.end(), values.begin(), values.begin(), std::plus());
    }
    meeting_.barrier.arrive_and_wait();
  }

 private:
  Meeting& meeting_;
  predstate::Index rank_;
};

/// An exception on any rank ends the program, as it would end an MPI job.
inline void run_on_ranks(predstate::Index ranks, const std::function<void(const predstate::Cluster&)>& work) {
  ThreadCluster::Meeting meeting{std::barrier<>(ranks), std::vector<std::vector<double>>(ranks)};
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (predstate::Index rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] { work(ThreadCluster(meeting, rank)); });
  }
}
