#include "predstate/detail/packing.hpp"

#include "support/catch.hpp"
#include "support/simulated.hpp"

TEST_CASE("packing gives each step of each lane its own column") {
  const ps::detail::Packing packing(GENERATE(std::vector<Index>{5, 5, 3, 1}, std::vector<Index>{4, 4}));
  Matrix packed = Matrix::Constant(3, packing.columns(), missing);
  const auto steps = [&](Index lane) { return ps::Random(lane).normal(3, packing.length(lane)); };
  for (Index lane = 0; lane < packing.lanes(); ++lane) {
    packing.pack(lane, steps(lane), packed);
  }
  CHECK(packed.allFinite());
  for (Index lane = 0; lane < packing.lanes(); ++lane) {
    Matrix unpacked(3, packing.length(lane));
    packing.unpack(lane, packed, unpacked);
    CHECK(unpacked == steps(lane));
    CHECK(packed.col(packing.column(lane, 0, ps::Direction::backward)) == unpacked.rightCols(1));
  }
}
