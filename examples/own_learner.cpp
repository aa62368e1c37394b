// A learner of your own, as the combiner of a smoothing machine that is then saved and loaded.

#include <iostream>

#include "predstate/core/dataset.hpp"
#include "predstate/smach/smach.hpp"
#include "robots/systems.hpp"

namespace ps = predstate;

namespace {

/// What the learner returns: an immutable function of columns.
struct LinearMap {
  ps::Matrix weights;
  ps::Vector bias;

  [[nodiscard]] ps::Index input_size() const { return weights.cols(); }
  [[nodiscard]] ps::Index output_size() const { return weights.rows(); }

  void apply(ps::Input inputs, ps::Output outputs, ps::Scratch& /*scratch*/) const {
    outputs.noalias() = weights * inputs;
    outputs.colwise() += bias;
  }

  // These two are needed only to save and load.
  static void fields(auto& self, auto& archive) { archive(self.weights, self.bias); }
  void validate() const { ps::require(bias.size() == weights.rows(), "the bias has the wrong size"); }
};

/// Regression that resists wrong labels, by giving less and less weight to examples with large errors.
struct RobustRegression {
  int passes = 5;

  [[nodiscard]] LinearMap fit(const ps::Problem& problem) const {
    const auto& [inputs, targets, weights] = problem.training;
    ps::Affine fitted = ps::regress(inputs, targets, weights, 1e-6);
    for (int pass = 0; pass < passes; ++pass) {
      const ps::Vector errors = (ps::applied(fitted, inputs) - targets).colwise().norm();
      fitted = ps::regress(inputs, targets, weights.cwiseQuotient(errors.cwiseMax(0.1)), 1e-6);
    }
    return {fitted.weights(), fitted.bias()};
  }
};

}  // namespace

int main() try {
  const ps::robots::System system = ps::robots::find_system("oscillator");
  ps::Random random(1);
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 100; ++i) {
    ps::robots::Trajectory run = ps::robots::simulate(system, 100, random);
    for (int glitch = 0; glitch < 5; ++glitch) {
      run.labels.col(random.below(100)).setConstant(8);
    }
    logs.add(run.observations, run.labels);
  }
  const ps::robots::Trajectory test = ps::robots::simulate(system, 2000, random);

  for (const int passes : {0, 5}) {
    const ps::Smach smach{ps::Psim{ps::Ridge{}}, RobustRegression{passes}};
    const std::string bytes = ps::to_bytes(smach.fit(logs));  // ps::save and ps::load use a file instead
    const auto model = ps::from_bytes<decltype(smach)::Model<ps::Values>>(bytes);
    std::cout << "error after " << passes
              << " robust passes: " << ps::robots::mean_distance(model.smooth(test.observations), test.labels)
              << '\n';
  }
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
