#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/matrix.hpp"

// How earlier format versions laid out the types whose `fields` have changed since. Each `read` is a
// template, so that this file needs only the types' names. A type with private members befriends the
// version.

namespace predstate {

struct Schema;
class TreeEnsemble;

namespace detail {

inline constexpr std::uint32_t current_version = 2;

template <class Version, class T, class Reader>
inline constexpr bool changed_after = requires(T& value, Reader& reader) {
  Version::read(value, reader);
};

template <class Number>
class AffineOf;
template <class D>
class Centres;
struct Tree;

struct Version1 {
  /// Rows were padded to whole vectors.
  template <class Number>
  static void read(AffineOf<Number>& affine, auto& archive) {
    Index outputs = 0;
    MatrixOf<Number> padded;
    archive(outputs, padded);
    require(outputs >= 0 && outputs <= padded.rows(), "an affine map has the wrong shape");
    affine = AffineOf<Number>::from_parameters(padded.topRows(outputs));
  }

  /// The squared norms were padded, and the points were there a second time, as rows.
  template <class D>
  static void read(Centres<D>& centres, auto& archive) {
    archive(centres.distance_, centres.origin_, centres.points_, centres.rows_, centres.squares_);
    require(centres.squares_.size() >= centres.count(), "a set of centres has the wrong shape");
    centres.lay_out(centres.squares_.head(centres.count()));
  }

  /// Each tree had its own splits and leaves.
  template <class OneTree = Tree>
  static void read(std::same_as<TreeEnsemble> auto& ensemble, auto& archive) {
    std::vector<OneTree> trees;
    ensemble = {};
    archive(ensemble.inputs_, ensemble.used_, ensemble.base_, trees, ensemble.link_);
    ensemble.take(trees);
  }

  static void read(std::same_as<Schema> auto& schema, auto& archive) {
    archive(schema.input_names, schema.label_names, schema.angles, schema.input_angles, schema.clock,
            schema.categorical, schema.note);
  }
};

}  // namespace detail

}  // namespace predstate
