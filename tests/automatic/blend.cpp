#include "predstate/automatic/blend.hpp"

#include "common.hpp"

namespace {

/// Two rows of errors of size 1, which are orthogonal over any four steps.
Matrix orthogonal_errors() { return Matrix{{1, -1, 1, -1}, {1, 1, -1, -1}}.replicate(1, 60); }

Matrix blend_of(const std::vector<Matrix>& errors, double hedge = 0, bool by_row = true) {
  return ps::detail::Blender<>(errors, by_row).weights(hedge);
}

}  // namespace

TEST_CASE("a blend weighs independent errors by their inverse variance, row by row") {
  const Matrix first = orthogonal_errors().row(0).replicate(2, 1);
  const Matrix second = Vector{{2, 0.5}} * orthogonal_errors().row(1);
  CHECK(largest_difference(blend_of({first, second}), Matrix{{0.8, 0.2}, {0.2, 0.8}}) < 1e-12);
  // The rows of tags are pooled: variances of 2 and 4.25.
  CHECK(largest_difference(blend_of({first, second}, 0, false), Matrix{{0.68, 0.32}, {0.68, 0.32}}) < 1e-12);
}

TEST_CASE("a rung that hardly helps, or has failed, gets no weight") {
  const Matrix errors = orthogonal_errors().row(0);
  CHECK(blend_of({errors, 0.999 * errors}) == Matrix{{1, 0}});
  CHECK(blend_of({Matrix::Constant(1, errors.cols(), missing), errors}, 0.7) == Matrix{{0, 1}});
  CHECK(blend_of({errors, 10 * orthogonal_errors().row(1)}, 0.7) == Matrix{{1, 0}});
}

TEST_CASE("a blend hedges each row among the rungs that are good at it") {
  const Matrix errors = orthogonal_errors().row(0);
  CHECK(largest_difference(blend_of({Vector{{1e-9, 9}} * errors, Vector{{1e-3, 1}} * errors}, 0.7),
                           Matrix::Identity(2, 2)) < 1e-12);
}

TEST_CASE("a blend keeps both rungs where one stretch decides, or where it hedges") {
  const Matrix steady = orthogonal_errors().row(0);
  Matrix erratic = 0.5 * steady;
  erratic.leftCols(40) *= 20;
  CHECK(largest_difference(blend_of({steady, erratic}), Matrix{{0.5, 0.5}}) < 1e-12);
  CHECK(largest_difference(blend_of({steady, 1.1 * steady}, 0.6), Matrix{{0.7, 0.3}}) < 1e-12);
}

TEST_CASE("the two best taggers share evenly, unless their mistakes are enough to rank them") {
  const auto mistakes = [](Index runs, Index length) {
    Matrix errors = Matrix::Zero(2, 10 * runs);
    for (Index run = 0; run < runs; ++run) {
      errors.middleCols(10 * run + 1, length).colwise() = Vector{{1, -1}};
    }
    return errors;
  };
  const auto pair_of = [](const std::vector<Matrix>& errors) { return ps::detail::even_pair(errors); };
  const Matrix failed = Matrix::Constant(2, 50, missing);
  CHECK(pair_of({failed, mistakes(5, 4), mistakes(5, 5), mistakes(5, 2)}).value() ==
        Matrix{{0, 0.5, 0, 0.5}, {0, 0.5, 0, 0.5}});
  CHECK(!pair_of({mistakes(5, 8), mistakes(5, 2)}));
  CHECK(!pair_of({mistakes(200, 4), mistakes(200, 2)}));
  CHECK(!pair_of({failed, mistakes(5, 2)}));
  CHECK(!pair_of({mistakes(5, 2)}));
}
