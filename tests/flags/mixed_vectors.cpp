#include "vectors.hpp"

const predstate::Matrix own_global = announced_matrix();

int main() {
  if (other_file_alignment() == EIGEN_DEFAULT_ALIGN_BYTES) {
    std::puts("SKIPPED: both files have the same vectors in this build");
  }
}
