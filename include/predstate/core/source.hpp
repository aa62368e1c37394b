#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/schema.hpp"

namespace predstate {

/// Consecutive steps of one sequence. Tags are one row of numbers into the source's `tag_names`.
struct Steps {
  Matrix observations;
  Matrix labels;
};

namespace detail {

/// `values` are a sequence's observations or labels from step `first` on.
inline void refuse_infinities(const Matrix& values, Index sequence, Index first, const char* what) {
  const double* end = values.data() + values.size();
  const double* found = std::find_if(values.data(), end, [](double value) { return std::isinf(value); });
  if (found != end) {
    const Index place = found - values.data();
    fail("sequence ", sequence, ", step ", first + place / values.rows(), ": ", what, " ",
         place % values.rows(), " is infinite; use NaN for a missing value");
  }
}

}  // namespace detail

/// Sequences that a trainer can read again and again, from several threads at once.
///
/// On a cluster every rank lists all sequences, in the same order and with the same tag names, but reads
/// only those that it holds.
class SequenceSource {
 public:
  virtual ~SequenceSource() = default;

  [[nodiscard]] virtual LabelKind kind() const = 0;
  [[nodiscard]] virtual const Schema& schema() const = 0;
  /// Empty for values.
  [[nodiscard]] virtual const std::vector<std::string>& tag_names() const = 0;
  [[nodiscard]] virtual Index observation_rows() const = 0;
  [[nodiscard]] virtual Index label_rows() const = 0;

  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual Index length(Index sequence) const = 0;
  [[nodiscard]] virtual bool holds(Index /*sequence*/) const { return true; }
  [[nodiscard]] virtual Steps read(Index sequence, Index first, Index count) const = 0;
};

/// A source whose kind of label is known at compile time. Derive from it to train from your own storage.
template <LabelPolicy Policy>
class Source : public SequenceSource {
 public:
  [[nodiscard]] LabelKind kind() const final { return Policy::kind; }
};

}  // namespace predstate
