#pragma once

#include <utility>
#include <vector>

#include "predstate/core/concepts.hpp"
#include "predstate/learners/perceptron.hpp"
#include "predstate/train/problem.hpp"
#include "predstate/train/schedule.hpp"

namespace predstate {

struct NetworkOptions {
  /// Hidden layers, each rounded up to a multiple of 16 units.
  std::vector<Index> units{64};
  Index batch = 256;
  Schedule schedule{.updates = 600, .weight_decay = 0.03};
};

namespace detail {

template <class = void>
Perceptron fit_network(const Problem& problem, const NetworkOptions& options);
PREDSTATE_PRECOMPILED(fit_network);

}  // namespace detail

/// A small feed-forward network: squared error for values, cross-entropy for tags. It expects inputs and
/// values of about unit size, as a smoother gives them.
class Network {
 public:
  Network() = default;
  explicit Network(NetworkOptions options) : options_(std::move(options)) {
    require(options_.batch > 0 && options_.schedule.updates > 0,
            "a network needs a positive batch and updates");
  }

  template <class = void>
  [[nodiscard]] Perceptron fit(const Problem& problem) const {
    return detail::fit_network(problem, options_);
  }

 private:
  NetworkOptions options_;
};

}  // namespace predstate

#ifndef PREDSTATE_COMPILED
#include "predstate/learners/train_perceptron.hpp"
#endif
