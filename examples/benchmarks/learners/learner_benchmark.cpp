// Times each learner on one thread. Given a folder, it also writes its examples there for peers.py, which
// runs scikit-learn and LightGBM at the same settings.

#include <benchmark/benchmark.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "predstate/detail/replace_file.hpp"
#include "predstate/features/random_fourier.hpp"
#include "predstate/learners/boosted_trees.hpp"
#include "predstate/learners/forest.hpp"
#include "predstate/learners/kernel_ridge.hpp"
#include "predstate/learners/linear_svm.hpp"
#include "predstate/learners/mapped.hpp"
#include "predstate/learners/softmax.hpp"

namespace ps = predstate;
using ps::Index;

namespace {

constexpr Index inputs = 50;
constexpr Index classes = 10;

/// Neighbouring inputs are correlated, and their total variance is 1. A value is a noisy nonlinear function
/// of a few of them, and a tag is the largest of ten such values.
ps::Examples simulate(Index count, Index targets, std::uint64_t seed) {
  ps::Random random(seed);
  ps::Examples examples{random.normal(inputs, count), ps::Matrix(targets, count), ps::Vector::Ones(count)};
  for (Index i = 0; i < count; ++i) {
    auto x = examples.inputs.col(i);
    for (Index j = 1; j < inputs; ++j) {
      x(j) = 0.6 * x(j - 1) + 0.8 * x(j);
    }
    auto y = examples.targets.col(i);
    for (Index k = 0; k < targets; ++k) {
      const Index j = 2 * k;
      y(k) = x(j) + std::sin(2 * x(j + 3)) + 0.5 * x(j + 5) * x(j + 8) + 0.3 * random.normal();
    }
    if (targets > 1) {
      y = (y.array() == y.maxCoeff()).cast<double>().eval();
    }
  }
  examples.inputs /= std::sqrt(inputs);
  return examples;
}

struct Task {
  std::string name;
  ps::Problem problem;
  ps::Examples test;

  Task(std::string task_name, Index count, Index targets)
      : name(std::move(task_name)),
        problem{simulate(count, targets, 1), {}, {.classes = targets, .tag_groups = targets > 1 ? 1 : 0}},
        test(simulate(30'000, targets, 2)) {}

  /// The mean squared error of values, or the share of wrong tags.
  [[nodiscard]] double error(const ps::Matrix& predicted) const {
    double total = 0;
    for (Index i = 0; i < test.size(); ++i) {
      Index tag = 0;
      const double top = predicted.col(i).maxCoeff(&tag);
      total += predicted.rows() > 1 ? 1 - test.targets(tag, i) : std::pow(top - test.targets(0, i), 2);
    }
    return total / static_cast<double>(test.size());
  }

  /// Raw doubles: for each example its inputs, then its targets.
  void write(const std::filesystem::path& folder) const {
    for (const ps::Examples* examples : {&problem.training, &test}) {
      ps::Matrix rows(inputs + examples->targets.rows(), examples->size());
      rows << examples->inputs, examples->targets;
      ps::detail::ReplacementFile file(folder / (name + (examples == &test ? ".test" : ".train")));
      file.write({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(double)});
      file.commit();
    }
  }
};

template <ps::Learner Learner>
void add(const std::string& name, const Task& task, const Learner& learner) {
  const auto fitted = std::make_shared<std::optional<ps::Fitted<Learner>>>();
  const std::string prefix = name + "/" + task.name;
  benchmark::RegisterBenchmark((prefix + "/fit").c_str(), [=, &task](benchmark::State& state) {
    while (state.KeepRunning()) {
      *fitted = learner.fit(task.problem);
    }
  })->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark((prefix + "/predict").c_str(), [=, &task](benchmark::State& state) {
    if (!*fitted) {
      *fitted = learner.fit(task.problem);
    }
    ps::Matrix predicted;
    while (state.KeepRunning()) {
      predicted = ps::applied(**fitted, task.test.inputs);
    }
    state.counters["error"] = task.error(predicted);
  })->Unit(benchmark::kMillisecond);
}

ps::BoostedTrees boosted(bool shared_trees) {
  return ps::BoostedTrees{{.rounds = 100, .row_fraction = 1, .bins = 255, .shared_trees = shared_trees}};
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const Task values("values", 30'000, 1);
  const Task few_values("few_values", 2'000, 1);
  const Task tags("tags", 30'000, classes);
  if (argc > 1) {
    for (const Task* task : {&values, &few_values, &tags}) {
      task->write(argv[1]);
    }
  }

  const ps::Forest forest{{.trees = 30, .max_depth = 30}};
  const ps::KernelRidgeOptions kernel{.centres = 2000, .bandwidth = 1, .penalty = 1e-5, .linear = 0};
  ps::KernelRidgeOptions nystrom = kernel;
  nystrom.centres = 1000;
  const ps::LinearSvm svm{{.cost = 1, .calibrate = false}};
  add("forest", values, forest);
  add("forest", tags, forest);
  add("boosted", values, boosted(false));
  add("boosted", tags, boosted(false));
  add("boosted_shared", tags, boosted(true));
  add("ridge", values, ps::Ridge{{.penalty = 1e-3}});
  add("kernel_ridge", few_values, ps::KernelRidge{kernel});
  add("nystrom", values, ps::KernelRidge{nystrom});
  add("softmax", tags, ps::Softmax{{.cost = 10}});
  add("svm", tags, svm);
  add("fourier_svm", tags, ps::Mapped{ps::RandomFourier{.bandwidth = 1, .keep_inputs = false}, svm});
  benchmark::RunSpecifiedBenchmarks();
}
