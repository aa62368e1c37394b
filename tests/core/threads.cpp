#include <atomic>

#include "support/catch.hpp"
#include "support/simulated.hpp"
#include "support/thread_cluster.hpp"

TEST_CASE("an executor runs each task once, also in nested loops", "[threads]") {
  const ps::Executor executor(GENERATE(1, 2, 7));
  for (const Index count : {0, 1, 2, 30}) {
    std::vector<int> runs(count * count);
    executor.for_each(count,
                      [&](Index i) { executor.for_each(count, [&](Index j) { ++runs[i * count + j]; }); });
    CHECK(runs == std::vector<int>(count * count, 1));
  }
}

TEST_CASE("an executor's tasks really run side by side", "[threads]") {
  std::barrier<> all_started(3);
  std::atomic<int> finished = 0;
  ps::Executor(3).for_each(3, [&](Index /*task*/) {
    all_started.arrive_and_wait();
    ++finished;
  });
  CHECK(finished == 3);
}

TEST_CASE("an executor rethrows a task's exception and stays usable", "[threads]") {
  const ps::Executor executor(GENERATE(1, 4));
  const auto failing = [&](Index i) {
    executor.for_each(5, [&](Index j) { ps::require(i * j != 12, "twelve"); });
  };
  CHECK_THROWS_WITH(executor.for_each(5, failing), "twelve");
  std::atomic<Index> total = 0;
  executor.for_each(100, [&](Index i) { total += i; });
  CHECK(total == 4950);
}

TEST_CASE("several threads may share an executor", "[threads]") {
  const ps::Executor executor(3);
  std::atomic<Index> total = 0;
  run_on_ranks(4, [&](const ps::Cluster& /*cluster*/) {
    for (int round = 0; round < 50; ++round) {
      executor.for_each(10, [&](Index i) { total += i; });
    }
  });
  CHECK(total == Index{4} * 50 * 45);
}

TEST_CASE("a sum is the same to the last bit on any number of threads", "[threads]") {
  const auto part = [](Index i) { return Matrix(ps::Random(i).normal(2, 3) * std::pow(10, i % 17)); };
  Matrix expected = part(0);
  for (Index i = 1; i < 100; ++i) {
    expected += part(i);
  }
  CHECK(ps::Executor(GENERATE(1, 3, 8)).sum(100, part) == expected);
}

TEST_CASE("ranks sum, gather and vote, even one that has nothing", "[threads]") {
  std::vector<Matrix> sums(3);
  std::vector<Matrix> gathered(3);
  std::vector<int> votes(3);
  run_on_ranks(3, [&](const ps::Cluster& cluster) {
    const ps::Executor executor(2, &cluster);
    const Index rank = cluster.rank();
    sums[rank] =
        executor.sum(rank, [](Index i) { return Matrix::Constant(2, 1, static_cast<double>(i + 1)); });
    gathered[rank] =
        executor.gather(rank == 0 ? Matrix() : Matrix::Constant(1, rank, static_cast<double>(rank)));
    votes[rank] = executor.any(rank == 1) && !executor.any(false) ? 1 : 0;
  });
  CHECK(sums == std::vector<Matrix>(3, Matrix::Constant(2, 1, 4)));
  CHECK(gathered == std::vector<Matrix>(3, Matrix{{1, 2, 2}}));
  CHECK(votes == std::vector<int>(3, 1));
}
