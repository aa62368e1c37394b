#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predstate/core/progress.hpp"
#include "predstate/filters/carried/carried_smoother.hpp"
#include "predstate/train/corpus.hpp"

namespace predstate {

struct CarriedOptions {
  /// Which of the labels' directions and quaternions it follows, counting the directions first.
  Index label = 0;
  /// It learns from a seeded sample of about this many steps.
  Index steps = 131'072;
  /// The most rounds of Levenberg-Marquardt on the roll-out's error.
  Index rounds = 10;

  static constexpr Index fewest_steps = 64;
};

namespace detail {

struct TrainedCarried {
  CarriedSmoother smoother;
  /// See `RungSummary::structure`.
  std::string structure;
};

inline constexpr const char* nothing_carries =
    "no inputs turn the direction or the rotation as a gyroscope does, or neither a start nor a reference "
    "holds it";

/// Nothing if no inputs turn the label.
template <class = void>
std::optional<TrainedCarried> train_carried(const Corpus& corpus, const CarriedOptions& options,
                                            Direction direction, Index leads, const Monitor& monitor);

}  // namespace detail

}  // namespace predstate
