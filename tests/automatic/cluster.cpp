#include "common.hpp"
#include "support/imu.hpp"
#include "support/thread_cluster.hpp"

namespace {

/// Also checks that all ranks end with the same model.
template <ps::LabelPolicy Policy>
ps::Model<Policy> fit_on_ranks(const ps::Source<Policy>& logs, Method method, Index ranks) {
  std::vector<std::string> files(ranks);
  run_on_ranks(ranks, [&](const ps::Cluster& cluster) {
    files[cluster.rank()] = ps::to_bytes(
        fit_quickly(RankShare<Policy>(logs, cluster.rank()), method, {.threads = 2, .cluster = &cluster}));
  });
  CHECK(std::count(files.begin(), files.end(), files.front()) == ranks);
  return ps::from_bytes<ps::Model<Policy>>(files.front());
}

}  // namespace

TEST_CASE("a cluster with threads gives the carried averages of one thread", "[threads]") {
  const Logs logs = Imu().runs(4, 300, 1);
  const auto dataset = dataset_of(logs);
  CHECK(largest_difference(fit_on_ranks(dataset, Method::carried, 2).smooth(logs[0].observations),
                           fit_quickly(dataset, Method::carried).smooth(logs[0].observations)) < 1e-6);
}

TEST_CASE("a cluster gives the closed-form model of one process", "[threads]") {
  FOR_METHODS(method, Method::linear, Method::bilinear);
  const Index ranks = GENERATE(2, 3);
  CAPTURE(ranks);
  // Few sequences are split by blocks, and many by sequence.
  const Index sequences = ranks == 2 ? 5 : 40;
  const Matrix observations = gappy_observations(60);
  const auto compare = [&](const auto& logs, const Matrix& seen) {
    CHECK(largest_difference(all_of(fit_on_ranks(logs, method, ranks).estimate(seen, {.uncertainty = true})),
                             all_of(fit_quickly(logs, method).estimate(seen, {.uncertainty = true}))) < 1e-5);
  };
  compare(dataset_of(simulate_logs(oscillator(), sequences, 1000 / sequences, 1)), observations);
  compare(tagged_dataset(switching_logs({0.5, 0.5}, 1, sequences, 1000 / sequences, 1), {"a", "b"}),
          observations.topRows(1));
}

TEST_CASE("a cluster trains every other method to the usual accuracy", "[slow]") {
  FOR_METHODS(method, Method::kernel, Method::gated, Method::trees, Method::kalman);
  const auto logs = dataset_of(simulate_logs(oscillator(), 40, 100, 1));
  CHECK(error_of(smoothing(fit_on_ranks(logs, method, 3)), test_logs()) /
            error_of(optimal_smoothing, test_logs()) <
        allowance(method));
}
