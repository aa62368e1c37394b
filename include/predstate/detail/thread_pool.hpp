#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace predstate::detail {

/// Workers for loops as short as a millisecond. A caller works on its own loop, so loops may nest.
class ThreadPool {
 public:
  explicit ThreadPool(int workers) : most_workers_(workers) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
      announce();
    }
    for (std::thread& worker : workers_) {
      worker.join();
    }
  }

  void run(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& task) {
    Loop loop{task, count};
    std::unique_lock lock(mutex_);
    // Workers start on demand: a small job on a large machine needs few.
    while (std::ssize(workers_) < most_workers_ && std::ssize(workers_) < count - 1 + busy_) {
      workers_.emplace_back([this] { work(); });
    }
    open_.push_back(&loop);
    announce();
    while (loop.finished < count) {
      if (loop.started < count) {
        run_next(loop, lock);
      } else {
        help_or_wait(lock);
      }
    }
    if (loop.failure) {
      std::rethrow_exception(loop.failure);
    }
  }

 private:
  struct Loop {
    const std::function<void(std::ptrdiff_t)>& task;
    std::ptrdiff_t count;
    std::ptrdiff_t started = 0;
    std::ptrdiff_t finished = 0;
    std::exception_ptr failure{};
  };

  void work() {
    std::unique_lock lock(mutex_);
    while (!closing_) {
      help_or_wait(lock);
    }
  }

  void run_next(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const std::ptrdiff_t index = loop.started++;
    if (loop.started == loop.count) {
      std::erase(open_, &loop);
    }
    if (!loop.failure) {
      std::exception_ptr failure;
      ++busy_;
      lock.unlock();
      try {
        loop.task(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --busy_;
      loop.failure = loop.failure ? loop.failure : failure;
    }
    if (++loop.finished == loop.count) {
      announce();
    }
  }

  /// Polls briefly before sleeping, since waking a thread takes longer than the gap between two loops.
  void help_or_wait(std::unique_lock<std::mutex>& lock) {
    if (!open_.empty()) {
      run_next(*open_.back(), lock);
      return;
    }
    constexpr int polls = 2000;
    const unsigned seen = events_;
    lock.unlock();
    for (int i = 0; i < polls && events_ == seen; ++i) {
      std::this_thread::yield();
    }
    lock.lock();
    changed_.wait(lock, [&] { return events_ != seen; });
  }

  void announce() {
    ++events_;
    changed_.notify_all();
  }

  int most_workers_;
  int busy_ = 0;
  bool closing_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<unsigned> events_ = 0;
  std::vector<Loop*> open_;
  std::vector<std::thread> workers_;
};

}  // namespace predstate::detail
