#pragma once

#include <cstdio>

#include "predstate/core/matrix.hpp"

/// The bytes to which the other file aligns its vectors.
int other_file_alignment();

/// For a global, which is made before `main`.
inline predstate::Matrix announced_matrix() {
  std::fputs("A matrix was made\n", stderr);
  return predstate::Matrix::Ones(9, 9);
}
