#pragma once

#include <Eigen/Core>

#include "predstate/core/error.hpp"

// What the library asks of a build, and how its costly functions are compiled only where they are needed.

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error \
    "predstate marks missing values by NaN, which -ffast-math, -Ofast and -ffinite-math-only assume away. \
Add -fno-finite-math-only after that flag."
#endif

// A function that is costly to compile is a `template <class = void>`, so that including its header does not
// instantiate what it calls. This line after it tells a program that links `predstate::compiled` to take the
// function from there, and `PREDSTATE_COMPILE` in a file of `compiled/` puts it there.
// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef PREDSTATE_COMPILED
#define PREDSTATE_PRECOMPILED(function) extern template decltype(function<>) function<>
#else
#define PREDSTATE_PRECOMPILED(function) static_assert(true)
#endif
#define PREDSTATE_COMPILE(function) template decltype(function<>) function<>
// NOLINTEND(bugprone-macro-parentheses)

namespace predstate::detail {

/// Eigen allocates and multiplies differently for each width of vectors, under the same function names. The
/// linker would mix those functions, and the program would corrupt its heap.
inline void require_one_vector_width(int alignment, int width) {
  static const int first_alignment = alignment;
  static const int first_width = width;
  require(
      alignment == first_alignment && width == first_width,
      "this program's files that use predstate were compiled for different processors: one for vectors of ",
      first_width, " bytes aligned to ", first_alignment, ", another for ", width, " aligned to ", alignment,
      ". Give them all, and predstate::compiled, the same -march and Eigen settings");
}

/// One for each source file. Its priority puts it before the constructors of all the program's globals.
[[gnu::constructor(101)]] static void check_vector_width() {
  require_one_vector_width(EIGEN_DEFAULT_ALIGN_BYTES, sizeof(Eigen::internal::packet_traits<float>::type));
}

}  // namespace predstate::detail
