#include "predstate/train/counters.hpp"

#include <map>

#include "predstate/core/dataset.hpp"
#include "predstate/core/random.hpp"
#include "support/catch.hpp"
#include "support/thread_cluster.hpp"

namespace counter_tests {

using predstate::Index;
using predstate::Matrix;
using predstate::detail::find_counters;
using Rows = std::vector<Index>;

/// What a column is made from. `speed` wanders slowly about 0 with a deviation of 1.
struct Moment {
  double step = 0;
  double step_in_run = 0;
  double run = 0;
  double speed = 0;
  double normal = 0;
  double uniform = 0;
  /// For the column to accumulate in.
  double sum = 0;
};
using Column = double (*)(Moment&);

predstate::Dataset<predstate::Values> log_of(const std::vector<Column>& columns, Index runs, Index steps,
                                             const predstate::Schema& schema = {}) {
  predstate::Dataset<predstate::Values> log(schema);
  std::vector<Moment> moments(columns.size());
  predstate::Random random(1);
  for (Index run = 0; run < runs; ++run) {
    Matrix values(std::ssize(columns), steps);
    for (Index i = 0; i < values.size(); ++i) {
      const Index row = i % values.rows();
      const Index step = i / values.rows();
      Moment& now = moments[row];
      now = {static_cast<double>(run * steps + step),
             static_cast<double>(step),
             static_cast<double>(run),
             0.98 * now.speed + 0.2 * random.normal(),
             random.normal(),
             random.uniform(),
             now.sum};
      values(i) = columns[row](now);
    }
    log.add(values, Matrix::Zero(1, steps));
  }
  return log;
}

const std::map<std::string, Column> clocks{
    {"row number", [](Moment& m) { return m.step; }},
    {"restarts in each run", [](Moment& m) { return m.step_in_run / 10; }},
    {"a day between runs", [](Moment& m) { return 86400 * m.run + m.step_in_run / 10; }},
    {"counts down", [](Moment& m) { return 500 - m.step_in_run; }},
    {"16 bits", [](Moment& m) { return std::fmod(65000 + m.step, 65536); }},
    {"4 bits", [](Moment& m) { return std::fmod(m.step, 16); }},
    {"late stamps", [](Moment& m) { return m.step + 0.9 * m.uniform; }},
    {"uneven intervals", [](Moment& m) { return m.sum += 0.5 + m.uniform; }},
    {"stamps in bursts", [](Moment& m) { return 4 * std::floor(m.step / 4) + 0.01 * std::fmod(m.step, 4); }},
    {"lost packets", [](Moment& m) { return m.sum += m.uniform < 0.2 ? 2 : 1; }},
    {"lost packets, 8 bits", [](Moment& m) { return std::fmod(m.sum += m.uniform < 0.02 ? 30 : 1, 256); }},
    {"whole seconds", [](Moment& m) { return std::floor((m.step + 0.3 * m.normal) / 10); }},
    {"a coarse timer", [](Moment& m) { return std::round(15.6 * std::floor(m.step / 1.56)); }},
    {"often missing", [](Moment& m) { return m.uniform < 0.5 ? predstate::missing : m.step; }},
    {"Unix time at any pace", [](Moment& m) { return 1.7e18 + (m.sum += 1e8 * std::exp(m.speed)); }},
};

const std::map<std::string, Column> sensors{
    {"noise", [](Moment& m) { return m.normal; }},
    {"constant", [](Moment&) { return 1.0; }},
    {"empty", [](Moment&) { return predstate::missing; }},
    {"toggle", [](Moment& m) { return std::fmod(m.step, 2); }},
    {"noisy trend", [](Moment& m) { return m.step / 10 + m.normal; }},
    {"odometer", [](Moment& m) { return m.sum += std::abs(m.speed); }},
    {"odometer on a motorway", [](Moment& m) { return m.sum += 30 + 2 * m.speed; }},
    {"noisy odometer", [](Moment& m) { return (m.sum += 10 + m.speed) + 2 * m.normal; }},
    {"odometer in whole ticks", [](Moment& m) { return std::floor(m.sum += 0.3 * std::exp(m.speed / 2)); }},
    {"odometer of 8 bits", [](Moment& m) { return std::fmod(std::floor(m.sum += 9 + 2 * m.speed), 256); }},
    {"conveyor that stops", [](Moment& m) { return m.sum += std::fmod(m.step, 100) < 80 ? 1 : 0; }},
    {"charge under pulses", [](Moment& m) { return m.sum -= std::fmod(m.step, 100) < 90 ? 1 : 5; }},
    {"charge at two currents", [](Moment& m) { return m.sum += std::fmod(m.step, 400) < 200 ? 1 : 1.3; }},
    {"charge under random load", [](Moment& m) { return m.sum += std::abs(m.normal); }},
    {"charge and discharge", [](Moment& m) { return m.sum += std::fmod(m.step, 50) < 40 ? 1 : -4; }},
    {"range to a landmark", [](Moment& m) { return m.step < 50 ? 9 - m.step / 10 : predstate::missing; }},
    {"shaft angle", [](Moment& m) { return std::remainder(0.05 * m.step, 2 * std::numbers::pi); }},
    {"hour of the day", [](Moment& m) { return std::fmod(m.step, 24); }},
};

class HeldInTurn final : public predstate::Source<predstate::Values> {
 public:
  HeldInTurn(const SequenceSource& all, const predstate::Cluster& cluster) : all_(all), cluster_(cluster) {}

  [[nodiscard]] const predstate::Schema& schema() const override { return all_.schema(); }
  [[nodiscard]] const std::vector<std::string>& tag_names() const override { return all_.tag_names(); }
  [[nodiscard]] Index observation_rows() const override { return all_.observation_rows(); }
  [[nodiscard]] Index label_rows() const override { return all_.label_rows(); }
  [[nodiscard]] Index size() const override { return all_.size(); }
  [[nodiscard]] Index length(Index sequence) const override { return all_.length(sequence); }
  [[nodiscard]] bool holds(Index sequence) const override {
    return sequence % cluster_.size() == cluster_.rank();
  }
  [[nodiscard]] predstate::Steps read(Index sequence, Index first, Index count) const override {
    predstate::require(holds(sequence), "another rank holds this sequence");
    steps_read += count;
    return all_.read(sequence, first, count);
  }

  mutable Index steps_read = 0;

 private:
  const SequenceSource& all_;
  const predstate::Cluster& cluster_;
};

TEST_CASE("clocks and counters are told from sensors that accumulate") {
  const auto [runs, steps] = GENERATE(table<Index, Index>({{2, 200}, {10, 200}, {50, 60}, {1, 50'000}}));
  for (const auto* columns : {&clocks, &sensors}) {
    for (const auto& [name, column] : *columns) {
      CAPTURE(name, runs, steps);
      CHECK(find_counters(log_of({column}, runs, steps), {}) == (columns == &clocks ? Rows{0} : Rows{}));
    }
  }
}

TEST_CASE("a row to which the schema gives a meaning is no counter") {
  const std::vector<Column> columns(6, clocks.at("row number"));
  const predstate::Schema schema{
      .input_angles = {0}, .clock = 1, .categorical = {2}, .input_degrees = {4}, .sensors = {5}};
  CHECK(find_counters(log_of(columns, 1, 100, schema), {}) == Rows{3});
}

TEST_CASE("a second clock of uneven steps is known by the first") {
  const Column uneven = [](Moment& m) { return m.sum += 1.1 + std::sin(m.step / 20); };
  CHECK(find_counters(log_of({uneven, uneven}, 2, 200), {}).empty());
  CHECK(find_counters(log_of({uneven, uneven}, 2, 200, {.clock = 0}), {}) == Rows{1});
}

TEST_CASE("all ranks find the same counters, from a part of a long log") {
  const auto log =
      log_of({sensors.at("odometer"), clocks.at("lost packets"), sensors.at("noise")}, 2, 100'000);
  std::array<Rows, 3> found;
  std::array<Index, 3> steps_read{};
  run_on_ranks(3, [&](const predstate::Cluster& cluster) {
    const HeldInTurn share(log, cluster);
    found[cluster.rank()] = find_counters(share, predstate::Executor(2, &cluster));
    steps_read[cluster.rank()] = share.steps_read;
  });
  CHECK(found == std::array{Rows{1}, Rows{1}, Rows{1}});
  CHECK(steps_read[0] + steps_read[1] < 40'000);
}

}  // namespace counter_tests
