#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "predstate/core/executor.hpp"

namespace predstate {

struct Progress {
  std::string_view stage;
  /// Of the whole fit. It never falls.
  double fraction = 0;
};

/// Returns false to stop training and keep the best model so far. Calls may come from any of the fit's
/// threads, but never overlap.
using ProgressCallback = std::function<bool(const Progress&)>;

/// A trainer's share of a fit's progress.
class Monitor {
 public:
  Monitor() = default;
  Monitor(ProgressCallback callback, Executor executor) : shared_(std::make_shared<Shared>()) {
    shared_->callback = std::move(callback);
    shared_->executor = std::move(executor);
  }

  /// The stretch of this share between two fractions.
  [[nodiscard]] Monitor part(std::string_view stage, double from, double to) const {
    Monitor share = *this;
    share.stage_ = stage;
    share.from_ = from_ + from * width_;
    share.width_ = (to - from) * width_;
    return share;
  }
  [[nodiscard]] Monitor part(double from, double to) const { return part(stage_, from, to); }

  /// One of `count` equal stretches.
  [[nodiscard]] Monitor share(Index number, Index count) const {
    return part(static_cast<double>(number) / static_cast<double>(count),
                static_cast<double>(number + 1) / static_cast<double>(count));
  }

  /// Returns whether to go on. On a cluster all ranks call it together, and get the same answer.
  [[nodiscard]] bool report(double fraction) const {
    if (!shared_) {
      return true;
    }
    const std::lock_guard lock(shared_->mutex);
    shared_->fraction = std::max(shared_->fraction, from_ + fraction * width_);
    const bool stop = shared_->callback && !shared_->callback({stage_, shared_->fraction});
    shared_->stopped = shared_->executor.any(stop || shared_->stopped);
    return !shared_->stopped;
  }

  [[nodiscard]] bool stopped() const {
    if (!shared_) {
      return false;
    }
    const std::lock_guard lock(shared_->mutex);
    return shared_->stopped;
  }

 private:
  struct Shared {
    ProgressCallback callback;
    Executor executor;
    std::mutex mutex;
    double fraction = 0;
    bool stopped = false;
  };

  std::shared_ptr<Shared> shared_;
  std::string_view stage_;
  double from_ = 0;
  double width_ = 1;
};

}  // namespace predstate
