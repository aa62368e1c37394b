// A program that only loads a model and streams.

#include <iostream>

#include "predstate/automatic/model.hpp"

int main(int /*count*/, char** words) {
  const auto model = predstate::load<predstate::Model<predstate::Values>>(words[1]);
  auto stream = model.stream();
  std::cout << stream.push(Eigen::VectorXd::Zero(model.observation_rows())).values(0, 0) << '\n';
}
