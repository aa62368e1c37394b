#pragma once

#include <compare>
#include <iterator>
#include <map>

#include "predstate/train/segments.hpp"

namespace predstate::detail {

/// Parts of the logs that are held out in turn: whole recordings, or long stretches of them.
class Folds {
 public:
  static constexpr Index count = 3;

  struct Place {
    Index sequence = 0;
    Index step = 0;

    friend std::strong_ordering operator<=>(const Place&, const Place&) = default;
  };

  /// The steps from this place on are in this fold, up to the next such place.
  void begin_at(Place place, Index fold) { starts_[place] = fold; }

  [[nodiscard]] Index of(Place place) const {
    const auto next = starts_.upper_bound(place);
    return next == starts_.begin() ? 0 : std::prev(next)->second;
  }
  [[nodiscard]] Index of_middle(const Segment& segment) const {
    return of({segment.sequence, segment.first + segment.length / 2});
  }

 private:
  std::map<Place, Index> starts_;
};

}  // namespace predstate::detail
