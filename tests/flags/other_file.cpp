#include "vectors.hpp"

const predstate::Matrix other_global = announced_matrix();

int other_file_alignment() { return EIGEN_DEFAULT_ALIGN_BYTES; }
