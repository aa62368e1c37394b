#include "predstate/core/dataset.hpp"

#include "support/catch.hpp"
#include "support/simulated.hpp"

TEST_CASE("a data set refuses sizes that disagree, giving both, and stays as it was") {
  ps::Dataset<ps::Values> logs;
  logs.add(Matrix::Zero(3, 10), Matrix::Zero(2, 10));
  CHECK_THROWS_WITH(logs.add(Matrix::Zero(10, 3), Matrix::Zero(10, 2)),
                    mentions("3 steps of observations (10 x 3) but 2"));
  CHECK_THROWS_WITH(logs.add(Matrix::Zero(4, 10), Matrix::Zero(2, 10)),
                    mentions("4 observation rows but earlier ones have 3"));
  CHECK_THROWS_WITH(logs.add(Matrix::Zero(3, 10), Matrix::Zero(1, 10)),
                    mentions("1 label rows but earlier ones have 2"));
  Matrix infinite = Matrix::Zero(3, 10);
  infinite(2, 7) = -std::numeric_limits<double>::infinity();
  CHECK_THROWS_WITH(logs.add(infinite, Matrix::Zero(2, 10)),
                    mentions("sequence 1, step 7: observation 2 is infinite"));
  CHECK(logs.size() == 1);

  ps::Dataset<ps::Tags> tagged;
  CHECK_THROWS_WITH(tagged.add(Matrix::Zero(1, 3), {"a", "b"}),
                    mentions("3 steps of observations (1 x 3) but 2"));
  CHECK(tagged.tag_names().empty());
}
