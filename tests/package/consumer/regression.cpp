#include <cmath>
#include <predstate/learners/ridge.hpp>

namespace ps = predstate;

int main() {
  const ps::Examples line{ps::Matrix{{0, 1, 2}}, ps::Matrix{{1, 3, 5}}, ps::Vector::Ones(3)};
  const double slope = ps::Ridge{{.penalty = 1e-9}}.fit({line}).weights()(0, 0);
  return std::abs(slope - 2) < 1e-6 ? 0 : 1;
}
