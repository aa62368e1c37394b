#pragma once

#include <utility>
#include <vector>

#include "predstate/detail/copy.hpp"

namespace predstate {

enum class Direction { forward, backward };

namespace detail {

/// Where the steps of several sequences ("lanes") lie among the columns of one matrix: step 0 of every
/// lane, then step 1 of every lane that has one, and so on. A filter step is then one matrix product.
class Packing {
 public:
  /// Lanes of one length. Allocates nothing.
  Packing(Index lanes, Index steps) : lanes_(lanes), steps_(steps) {}

  /// The lengths are positive and in falling order.
  explicit Packing(std::vector<Index> lengths) : lanes_(std::ssize(lengths)), steps_(lengths.front()) {
    if (lengths.back() == steps_) {
      return;
    }
    lengths_ = std::move(lengths);
    offsets_.assign(steps_ + 1, 0);
    for (Index t = 0, active = lanes_; t < steps_; ++t) {
      while (lengths_[active - 1] <= t) {
        --active;
      }
      offsets_[t + 1] = offsets_[t] + active;
    }
  }

  [[nodiscard]] bool is_even() const { return lengths_.empty(); }
  [[nodiscard]] Index lanes() const { return lanes_; }
  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] Index columns() const { return offset(steps_); }
  [[nodiscard]] Index length(Index lane) const { return is_even() ? steps_ : lengths_[lane]; }
  /// How many lanes have a step `t`, and the column of the first.
  [[nodiscard]] Index active(Index t) const { return offset(t + 1) - offset(t); }
  [[nodiscard]] Index offset(Index t) const { return is_even() ? t * lanes_ : offsets_[t]; }

  /// The column of a lane's step `t`, counted from the end where `direction` starts.
  [[nodiscard]] Index column(Index lane, Index t, Direction direction = Direction::forward) const {
    return offset(direction == Direction::forward ? t : length(lane) - 1 - t) + lane;
  }

  /// Copies a lane's steps, given in order, to their columns.
  template <class Lane, class Packed>
  void pack(Index lane, const Lane& steps, Packed&& packed) const {
    for_each_stretch(lane, [&](Index t, Index count) {
      copy_strided<typename Lane::Scalar>(
          {steps.data() + t * steps.colStride(), steps.colStride()}, steps.rows(), count,
          {packed.data() + column(lane, t) * packed.colStride(), active(t) * packed.colStride()});
    });
  }

  template <class Packed, class Lane>
  void unpack(Index lane, const Packed& packed, Lane&& steps) const {
    for_each_stretch(lane, [&](Index t, Index count) {
      copy_strided<typename Packed::Scalar>(
          {packed.data() + column(lane, t) * packed.colStride(), active(t) * packed.colStride()},
          steps.rows(), count, {steps.data() + t * steps.colStride(), steps.colStride()});
    });
  }

 private:
  /// Calls visit(first step, count) for each stretch of a lane in which no other lane ends.
  template <class Visit>
  void for_each_stretch(Index lane, const Visit& visit) const {
    for (Index t = 0, end = 0; t < length(lane); t = end) {
      end = length(active(t) - 1);
      visit(t, end - t);
    }
  }

  Index lanes_;
  Index steps_;
  std::vector<Index> lengths_;
  std::vector<Index> offsets_;
};

}  // namespace detail

}  // namespace predstate
