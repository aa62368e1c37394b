#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "predstate/core/matrix.hpp"
#include "predstate/detail/thread_pool.hpp"

namespace predstate {

/// Processes that train one model together. Every rank must make the same calls in the same order.
class Cluster {
 public:
  virtual ~Cluster() = default;
  [[nodiscard]] virtual Index rank() const = 0;
  [[nodiscard]] virtual Index size() const = 0;
  /// Replaces the values on every rank by their sums over all ranks.
  virtual void sum(std::span<double> values) const = 0;
};

/// Where work runs: threads and, optionally, a cluster. Copies share the threads.
class Executor {
 public:
  /// Runs everything on the calling thread.
  Executor() = default;

  /// With 0 threads, one for each core. The cluster must outlive the executor.
  explicit Executor(int threads, const Cluster* cluster = nullptr)
      : threads_(threads > 0 ? threads : std::max(1, static_cast<int>(std::thread::hardware_concurrency()))),
        cluster_(cluster) {
    if (threads_ > 1) {
      pool_ = std::make_shared<detail::ThreadPool>(threads_ - 1);
    }
  }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Index rank() const { return cluster_ ? cluster_->rank() : 0; }
  [[nodiscard]] Index ranks() const { return cluster_ ? cluster_->size() : 1; }

  /// The same threads without the cluster, for work that every rank repeats.
  [[nodiscard]] Executor local() const {
    Executor copy = *this;
    copy.cluster_ = nullptr;
    return copy;
  }

  /// Calls task(0) to task(count - 1) in any order. Calls may nest. Rethrows a task's exception.
  template <std::invocable<Index> Task>
  void for_each(Index count, const Task& task) const {
    if (pool_ && count > 1) {
      pool_->run(count, std::cref(task));
      return;
    }
    for (Index i = 0; i < count; ++i) {
      task(i);
    }
  }

  /// Runs two tasks that may each call `sum`: side by side, except on a cluster, where order matters.
  template <std::invocable First, std::invocable Second>
  void both(const First& first, const Second& second) const {
    const auto run = [&](Index which) {
      if (which == 0) {
        first();
      } else {
        second();
      }
    };
    if (cluster_) {
      run(0);
      run(1);
    } else {
      for_each(2, run);
    }
  }

  /// The one reduction: adds part(0) to part(count - 1) in that order, then adds up the ranks. The result
  /// does not depend on the number of threads. Parts have one shape; a rank may have none.
  template <class = void>
  [[nodiscard]] Matrix sum(Index count, const std::function<Matrix(Index)>& part) const {
    Matrix total;
    std::vector<Matrix> wave(std::min<Index>(count, threads_ == 1 ? 1 : 4 * threads_));
    for (Index first = 0; first < count; first += std::ssize(wave)) {
      const Index size = std::min(std::ssize(wave), count - first);
      for_each(size, [&](Index i) { wave[i] = part(first + i); });
      for (Index i = 0; i < size; ++i) {
        if (first + i == 0) {
          total.swap(wave[i]);
        } else {
          total += wave[i];
        }
      }
    }
    if (cluster_) {
      const Matrix shapes = shapes_of(total);
      if (count == 0) {
        total.setZero(static_cast<Index>(shapes.row(0).maxCoeff()),
                      static_cast<Index>(shapes.row(1).maxCoeff()));
      }
      sum_ranks(total);
    }
    return total;
  }

  /// Replaces `values`, which has one shape on all ranks, by its sum over them.
  void sum_ranks(Matrix& values) const {
    if (cluster_) {
      cluster_->sum({values.data(), static_cast<std::size_t>(values.size())});
    }
  }

  /// Every rank's columns side by side.
  template <class = void>
  [[nodiscard]] Matrix gather(Matrix columns) const {
    if (!cluster_) {
      return columns;
    }
    const Matrix shapes = shapes_of(columns);
    Matrix all =
        Matrix::Zero(static_cast<Index>(shapes.row(0).maxCoeff()), static_cast<Index>(shapes.row(1).sum()));
    all.block(0, static_cast<Index>(shapes.row(1).head(rank()).sum()), columns.rows(), columns.cols()) =
        columns;
    sum_ranks(all);
    return all;
  }

  /// Whether `condition` holds on any rank.
  template <class = void>
  [[nodiscard]] bool any(bool condition) const {
    Matrix votes = Matrix::Constant(1, 1, condition ? 1 : 0);
    sum_ranks(votes);
    return votes(0) > 0;
  }

 private:
  template <class = void>
  [[nodiscard]] Matrix shapes_of(const Matrix& values) const {
    Matrix shapes = Matrix::Zero(2, ranks());
    shapes(0, rank()) = static_cast<double>(values.rows());
    shapes(1, rank()) = static_cast<double>(values.cols());
    sum_ranks(shapes);
    return shapes;
  }

  int threads_ = 1;
  const Cluster* cluster_ = nullptr;
  std::shared_ptr<detail::ThreadPool> pool_;
};

}  // namespace predstate
