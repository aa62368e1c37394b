// A feature map of your own, in front of the step of a predictive state inference machine.

#include <cmath>
#include <iostream>

#include "predstate/core/dataset.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/psim/psim.hpp"

namespace ps = predstate;

namespace {

/// The inputs, then each one to a power. A map this simple can be its own fitted form.
struct WithPowers {
  double power = 3;
  ps::Index size = 0;

  /// May learn anything from `problem.training`.
  [[nodiscard]] WithPowers fit(const ps::Problem& problem) const { return {power, problem.input_size()}; }

  [[nodiscard]] ps::Index input_size() const { return size; }
  [[nodiscard]] ps::Index output_size() const { return 2 * size; }

  void apply(ps::Input inputs, ps::Output outputs, ps::Scratch& /*scratch*/) const {
    outputs.topRows(size) = inputs;
    outputs.bottomRows(size) = inputs.array().pow(power);
  }

  // Needed only to save and load.
  static void fields(auto& self, auto& archive) { archive(self.power, self.size); }
};

/// A level that wanders, and a noisy sensor that reads its cube root.
ps::Steps record(ps::Index steps, ps::Random& random) {
  ps::Steps log{ps::Matrix(1, steps), ps::Matrix(1, steps)};
  double level = random.normal();
  for (ps::Index t = 0; t < steps; ++t) {
    level = 0.95 * level + 0.3 * random.normal();
    log.labels(t) = level;
    log.observations(t) = std::cbrt(level + 0.2 * random.normal());
  }
  return log;
}

}  // namespace

int main() try {
  ps::Random random(1);
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 100; ++i) {
    const ps::Steps log = record(100, random);
    logs.add(log.observations, log.labels);
  }
  const ps::Steps test = record(2000, random);

  for (const double power : {1, 3}) {
    const ps::Psim psim{ps::Mapped{WithPowers{power}, ps::Ridge{}}, ps::Identity{}, {.horizon = 0}};
    const ps::Matrix estimates = psim.fit(logs).filter(test.observations);
    std::cout << "error with power " << power << ": " << (estimates - test.labels).cwiseAbs().mean() << '\n';
  }
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
