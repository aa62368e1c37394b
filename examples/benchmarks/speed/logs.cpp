#include "benchmarks/speed/measure.hpp"
#include "benchmarks/speed/suites.hpp"
#include "benchmarks/speed/workload.hpp"

namespace predstate::speed {

void register_logs(const std::string& model_path, const std::vector<std::string>& log_paths) {
  const auto model = load<AnyModel>(model_path);
  const auto sequences =
      std::make_shared<const std::vector<Matrix>>(read_observations(model_path, log_paths));
  Index steps = 0;
  for (const Matrix& sequence : *sequences) {
    steps += sequence.cols();
  }
  for (const Pass pass : {Pass::smoothed, Pass::causal}) {
    const auto run = [=] {
      benchmark::DoNotOptimize(model.estimate(*sequences, {.pass = pass, .threads = 1}));
    };
    add_job(pass == Pass::smoothed ? "logs/smooth" : "logs/filter", [=] { return Job{steps, run}; });
  }
}

}  // namespace predstate::speed
