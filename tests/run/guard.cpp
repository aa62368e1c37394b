#include "predstate/run/guard.hpp"

#include "support/catch.hpp"
#include "support/matrices.hpp"

namespace {

using ps::detail::Guard;

/// A live sensor that reads from -5 to 5, and changes by up to 1.
const Guard usual{.jump = 1, .low = -5, .high = 5, .repeats = false};

/// A letter for each reading of the first row: k if it is kept, and x if it is not.
std::string verdicts(const Matrix& readings, bool looks_ahead = false,
                     const std::vector<Guard>& guards = {usual}) {
  Matrix screened(readings.rows(), readings.cols());
  std::vector<ps::detail::GuardMemory> memories(guards.size());
  ps::detail::screen(guards, memories, readings, screened, ps::Scratch());
  screened = looks_ahead ? ps::detail::screened_whole(guards, readings) : screened;
  std::string letters;
  for (const double value : screened.row(0)) {
    letters += std::isnan(value) ? 'x' : 'k';
  }
  return letters;
}

}  // namespace

TEST_CASE("a guard sets spikes and codes aside, wherever they come") {
  CHECK(verdicts(Matrix{{0, 0.1, 4, 0.2, 0.3}}, true) == "kkxkk");
  CHECK(verdicts(Matrix{{-999, 3, 3.1}}, true) == "xkk");
  CHECK(verdicts(Matrix{{0, 4, 4, 4, 4, 4, 0.5}}, true) == "kxxxxxk");
  CHECK(verdicts(Matrix{{0, 700, -90, 3e9, 512, -4}}, true) == "kxxxxk");
  CHECK(verdicts(Matrix{{0, HUGE_VAL, missing, 4}}) == "kxxk");
}

TEST_CASE("a guard admits a new level once it lasts, and smoothing has it from its start") {
  const Matrix stepped{{0, 4, 4.1, 4.2, 4.1}};
  CHECK(verdicts(stepped) == "kxxkk");
  CHECK(verdicts(stepped, true) == "kkkkk");
  CHECK(verdicts(Matrix{{300, 300.1, 300.2}}, true) == "kkk");

  Guard switched = usual;
  switched.repeats = true;
  CHECK(verdicts(Matrix{{0, 4, 4, 4, 4}}, false, {switched}) == "kxxkk");
  CHECK(verdicts(Matrix::Constant(1, 30, -999), true, {switched}) == std::string(30, 'x'));
}

TEST_CASE("a guard follows a signal that grows livelier, and an angle across its end") {
  CHECK(verdicts(Matrix{{0, 0.9, -1, 2, -3, 5, -7}}) == "kkkkkkk");
  CHECK(verdicts(Matrix{{359.7, 0.2, 180, 0.4}}, false,
                 {{.jump = 1, .low = 0, .high = 360, .period = 360}}) == "kkxk");
}

TEST_CASE("a step that a neighbour shares gets through at once") {
  Guard witnessed = usual;
  witnessed.witness = 1;
  witnessed.slope = 2;
  CHECK(verdicts(Matrix{{0, 4, 4.1}, {0, 2, 2}}, false, {witnessed, usual}) == "kkk");
  CHECK(verdicts(Matrix{{0, 4, 0.1}, {0, 0, 0}}, false, {witnessed, usual}) == "kxk");
}
