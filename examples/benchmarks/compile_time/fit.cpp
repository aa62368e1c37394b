// A program that fits a model and saves it.

#include "predstate/automatic/fit.hpp"

int main(int count, char** words) {
  predstate::Dataset<predstate::Values> logs;
  logs.add(Eigen::MatrixXd::Random(count, 1000), Eigen::MatrixXd::Random(count, 1000));
  predstate::save(predstate::fit(logs), words[1]);
}
