// Times the spectral tagger on one thread.
//
//     spectral_benchmark [FOLDER]
//
// It trains on ever more simulated steps, which are made as they are read, so that the peak memory is the
// trainer's own. Given a folder with the handwritten words as fold0.csv to fold9.csv, it also chooses
// settings on fold 0, trains with them on the other nine, and tags fold 0.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <iostream>

#include "papers/tagged_logs.hpp"
#include "predstate/spectral/cfst.hpp"
#include "robots/hidden_markov.hpp"

namespace ps = predstate;
using ps::Index;

namespace {

const ps::TrainingOptions one_thread{.corpus = {.threads = 1}};

class SimulatedLogs final : public ps::Source<ps::Tags> {
 public:
  explicit SimulatedLogs(Index steps) : sequences_(steps / sequence_steps) {}

  [[nodiscard]] const ps::Schema& schema() const override { return schema_; }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return tags_; }
  [[nodiscard]] Index observation_rows() const override { return 2; }
  [[nodiscard]] Index label_rows() const override { return 1; }
  [[nodiscard]] Index size() const override { return sequences_; }
  [[nodiscard]] Index length(Index /*sequence*/) const override { return sequence_steps; }
  [[nodiscard]] ps::Steps read(Index sequence, Index first, Index count) const override {
    const auto logs = system_.simulate(1, sequence_steps, sequence);
    ps::Steps steps = logs.read(0, first, count);
    for (double& tag : steps.labels.reshaped()) {
      tag = logs.tag_names()[static_cast<Index>(tag)][0] - 'A';
    }
    return steps;
  }

 private:
  static constexpr Index sequence_steps = 500;
  Index sequences_;
  ps::robots::HiddenMarkov system_;
  ps::Schema schema_;
  std::vector<std::string> tags_{"A", "B", "C"};
};

void train_on_simulated_steps(benchmark::State& state) {
  const ps::Cfst trainer{ps::RbfCentres{60, {.width = 0.3}},
                         ps::fixed_options({.states = 6, .penalty = 0.1, .damping = 0.001})};
  const SimulatedLogs logs(state.range());
  for ([[maybe_unused]] const auto round : state) {
    benchmark::DoNotOptimize(trainer.fit(logs, {.corpus = {.threads = 1, .cache_bytes = 0}}));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
  state.SetComplexityN(state.range());
}

void time_words(benchmark::State& state, const std::string& folder) {
  const auto fold = [&](int number) { return ps::concatenate(folder, "/fold", number, ".csv"); };
  const auto small = ps::papers::read_tagged({fold(0)}, "letter");
  const auto large = ps::papers::read_tagged(
      {fold(1), fold(2), fold(3), fold(4), fold(5), fold(6), fold(7), fold(8), fold(9)}, "letter");
  auto model = ps::Cfst{}.fit(small, one_thread);
  const ps::Cfst trainer{ps::RbfCentres{model.features().output_size(), {.width = model.features().width()}},
                         ps::fixed_options(model.settings())};
  for ([[maybe_unused]] const auto round : state) {
    model = trainer.fit(large, one_thread);
  }
  state.counters["features"] = static_cast<double>(model.features().output_size());
  state.counters["states"] = static_cast<double>(model.settings().states);
  state.counters["error_percent"] = ps::papers::smoothing_error(small, model);
}

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  benchmark::RegisterBenchmark("train/simulated", train_on_simulated_steps)
      ->RangeMultiplier(4)
      ->Range(1 << 18, 1 << 24)
      ->Iterations(1)
      ->Complexity(benchmark::oN)
      ->Unit(benchmark::kSecond);
  if (count > 1) {
    benchmark::RegisterBenchmark("train/words", time_words, std::string(words[1]))
        ->Iterations(3)
        ->Unit(benchmark::kSecond);
  }
  try {
    benchmark::RunSpecifiedBenchmarks();
  } catch (const ps::Error& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
  }
}
