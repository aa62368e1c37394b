#pragma once

#include <Eigen/Core>
#include <limits>

#include "predstate/detail/build.hpp"

namespace predstate {

using Index = Eigen::Index;

/// Throughout the library a column is one step or one example.
template <class Scalar>
using MatrixOf = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
using Matrix = MatrixOf<double>;
using Vector = Eigen::VectorXd;

/// Read-only and writable views of a block of columns.
template <class Scalar>
using InputOf = const Eigen::Ref<const MatrixOf<Scalar>>&;
template <class Scalar>
using OutputOf = Eigen::Ref<MatrixOf<Scalar>>;
using Input = InputOf<double>;
using Output = OutputOf<double>;

/// Marks an observation or label that is not known.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

namespace detail {

/// No state, feature vector or target has more rows; a loaded size is checked against it.
inline constexpr Index max_rows = Index{1} << 20;

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

}  // namespace detail

}  // namespace predstate
