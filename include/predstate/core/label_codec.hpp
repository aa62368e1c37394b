#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "predstate/detail/polymorphic.hpp"
#include "predstate/detail/scratch.hpp"

namespace predstate {

/// One kind of label: how some label rows become targets for a model, and its outputs labels again. Every
/// matrix has one column a step, and only the codec's own rows. A codec lists its `fields` and has a
/// `saved_name`.
class LabelCodec {
 public:
  virtual ~LabelCodec() = default;

  [[nodiscard]] virtual Index label_rows() const { return 1; }
  [[nodiscard]] virtual Index target_rows() const = 0;
  /// The spread of the labels in their own unit, to which deviations are relative.
  [[nodiscard]] virtual double scale() const = 0;
  /// The full turn of an angle; otherwise 0.
  [[nodiscard]] virtual double period() const { return 0; }

  /// Targets are of about unit size, and NaN where the label is missing.
  virtual void encode(Input labels, Output targets) const = 0;
  /// Scores of tags, raised to `power`, are proportional to probabilities; other kinds ignore it.
  virtual void decode(Input outputs, double power, Output labels, Scratch& scratch) const = 0;

  /// One row's estimate less its truth. Its square is the error that is reported.
  [[nodiscard]] virtual double distance(double estimate, double truth) const { return estimate - truth; }
  /// One row's label a `share` of the way from one step to another.
  [[nodiscard]] virtual double interpolate(double from, double to, double share) const {
    return from + share * distance(to, from);
  }
};

/// A codec, and the label rows that it codes.
struct LabelGroup {
  std::vector<Index> rows;
  detail::Polymorphic<LabelCodec> codec;
};

struct LabelSurvey;

/// Gives a codec if a row, with any later rows that belong to it, is of its kind.
using LabelRecogniser = std::function<std::optional<LabelGroup>(const LabelSurvey&, Index row)>;

namespace detail {

template <std::derived_from<LabelCodec> Codec>
Polymorphic<LabelCodec> read_own(ArchiveReader& archive, std::type_identity<Codec> /*kind*/) {
  return Polymorphic<LabelCodec>::read<Codec>(archive);
}

}  // namespace detail

}  // namespace predstate
