#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/executor.hpp"
#include "predstate/core/source.hpp"
#include "support/matrices.hpp"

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
/// Shares out the sequences, with none for rank 2.
template <ps::LabelPolicy Policy>
class RankShare final : public ps::Source<Policy> {
 public:
  RankShare(const ps::Source<Policy>& all, Index rank) : all_(all), rank_(rank) {}

  [[nodiscard]] const ps::Schema& schema() const override { return all_.schema(); }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return all_.tag_names(); }
  [[nodiscard]] Index observation_rows() const override { return all_.observation_rows(); }
  [[nodiscard]] Index label_rows() const override { return all_.label_rows(); }
  [[nodiscard]] Index size() const override { return all_.size(); }
  [[nodiscard]] Index length(Index sequence) const override { return all_.length(sequence); }
  [[nodiscard]] bool holds(Index sequence) const override { return sequence % 2 == rank_; }
  [[nodiscard]] ps::Steps read(Index sequence, Index first, Index count) const override {
    ps::require(holds(sequence), "rank ", rank_, " read sequence ", sequence, ", which it does not hold");
    return all_.read(sequence, first, count);
  }

 private:
  const ps::Source<Policy>& all_;
  Index rank_;
};

inline void run_on_ranks(predstate::Index ranks, const std::function<void(const predstate::Cluster&)>& work) {
  ThreadCluster::Meeting meeting{std::barrier<>(ranks), std::vector<std::vector<double>>(ranks)};
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (predstate::Index rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] { work(ThreadCluster(meeting, rank)); });
  }
}
