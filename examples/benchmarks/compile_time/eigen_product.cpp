// The yardstick: a program that includes <Eigen/Dense> and multiplies two matrices.

#include <Eigen/Dense>
#include <iostream>

int main(int count, char** /*words*/) {
  const Eigen::MatrixXd left = Eigen::MatrixXd::Random(count, count);
  const Eigen::MatrixXd right = Eigen::MatrixXd::Random(count, count);
  const Eigen::MatrixXd product = left * right;
  std::cout << product(0, 0) << '\n';
}
