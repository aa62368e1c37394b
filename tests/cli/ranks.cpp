#include <random>

#include "shell.hpp"

#ifdef PREDSTATE_MPIEXEC

namespace {

/// Starts ranks on this machine, whatever its number of cores. MPI does not free all that it allocates.
std::string on_ranks(int ranks) {
  return predstate::concatenate(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
      "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
      "OMPI_MCA_odls_base_sigkill_timeout=0 ASAN_OPTIONS=detect_leaks=0 MPIEXEC_TIMEOUT=300 "
      "'" PREDSTATE_MPIEXEC "' -n ",
      ranks, ' ');
}

/// Parts of a model are in single precision.
constexpr double rounding = 1e-5;

/// A folder with 1.csv, 2.csv and 3.csv from the tracker.
struct SharedLogs : Shell {
  SharedLogs() {
    run("for i in 1 2 3; do predstate simulate tracker -o $i.csv --sequences 1$i --steps 60 --seed $i; done");
  }

  [[nodiscard]] double difference(const std::string& model, const std::string& log,
                                  const std::string& column) const {
    return rms_difference(Csv(run("predstate smooth --uncertainty alone " + log)).numbers(column),
                          Csv(run("predstate smooth --uncertainty " + model + " " + log)).numbers(column));
  }
};

}  // namespace

TEST_CASE("ranks fit the model of one process, even if they outnumber the files") {
  const SharedLogs shell;
  const std::string fit = "predstate fit 1.csv 2.csv 3.csv --label x,y --method linear -o ";
  shell.run(fit + "alone");
  const std::string alone = shell.messages();
  const int ranks = GENERATE(2, 4);
  shell.run(on_ranks(ranks) + fit + "shared");
  CHECK_THAT(shell.messages(), mentions(predstate::concatenate(ranks, " ranks")));
  CHECK(std::ranges::count(shell.messages(), '\n') == std::ranges::count(alone, '\n') + 1);
  CHECK(shell.difference("shared", "1.csv", "x") < rounding);
  CHECK(shell.difference("shared", "1.csv", "x_sd") < rounding);
}

TEST_CASE("ranks agree on columns, and on tags and categories that only one of them has met") {
  const SharedLogs shell;
  shell.run(R"(
    awk -F, 'NR == 1 { print "a,gear,side"; next }
      { print $2 "," (NR % 3 ? "park" : "low") "," ($2 > 0 ? "right" : "middle") }' 1.csv > a.csv
    awk -F, 'NR == 1 { print "side;gear;a"; next }
      { print ($2 > 0 ? "right" : "left") ";" (NR % 2 ? "high" : "park") ";" $2 }' 2.csv > b.csv)");
  const std::string fit = "predstate fit a.csv b.csv --label side --categorical gear --method linear -o ";
  shell.run(fit + "alone");
  shell.run(on_ranks(2) + fit + "shared");
  CHECK_THAT(shell.messages(),
             mentions(R"("left", "middle", "right")") && mentions(R"("high", "low", "park")"));
  CHECK(shell.difference("shared", "b.csv", "side_p_left") < rounding);
}

TEST_CASE("ranks agree on the columns that are left out") {
  const SharedLogs shell;
  shell.run(R"(
    awk '{ print $0 "," (NR == 1 ? "tick,remark" : NR ",") }' 1.csv > a.csv
    awk '{ print $0 "," (NR == 1 ? "tick,remark" : NR ",fine") }' 2.csv > b.csv)");
  shell.run("predstate fit 1.csv 2.csv --label x,y --method linear -o alone");
  shell.run(on_ranks(2) + "predstate fit a.csv b.csv --label x,y --method linear -o shared");
  CHECK(shell.difference("shared", "1.csv", "x") < rounding);
}

TEST_CASE("an error on one rank ends all, is told once, and leaves the old model") {
  const SharedLogs shell;
  shell.run(
      "echo old > model; sed '102s/,[^,]*/,ERR/' 2.csv > bad.csv; sed '2,$s/[^,]*$/up/' 2.csv > words.csv");
  const auto files = shell.file_count();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1.csv bad.csv --label x -o model", "bad.csv, line 102"},
      {"1.csv words.csv --label y -o model", "words.csv, line 2: \"up\" is a word"},
      {"1.csv --label x -o model : -n 1 predstate fit 2.csv --label x -o model", "the same command line"},
  };
  for (const auto& [arguments, message] : cases) {
    const std::string said = shell.refusal(on_ranks(2) + "predstate fit " + arguments);
    CHECK_THAT(said, mentions(message));
    CHECK(said.find("predstate: ") == said.rfind("predstate: "));
  }
  CHECK(shell.read("model") == "old\n");
  CHECK(shell.file_count() == files);
}

TEST_CASE("a signal to the launcher keeps the best model so far") {
  const SharedLogs shell;
  shell.run("mkfifo said\n" + on_ranks(2) +
            R"(predstate fit ?.csv --label x,y --effort thorough -o early 2> said &
    exec 3< said
    while read -r line <&3 && [ "${line%% *}" != Training ]; do :; done
    kill -USR1 $! && cat <&3 >&2 && wait $!)");
  CHECK_THAT(shell.messages(), mentions("Interrupted: wrote the best model so far"));
  CHECK_THAT(shell.run("predstate info early"), mentions("stopped early"));
}

TEST_CASE("a program's own source trains from binary files on two ranks") {
  const Shell shell;
  std::mt19937 bits(1);
  std::normal_distribution<double> normal;
  std::string log = "range,position\n";
  for (const char* name : {"a.bin", "b.bin"}) {
    std::vector<double> numbers;
    for (double position = 0; numbers.size() < 4000; position = 0.98 * position + 0.2 * normal(bits)) {
      numbers.insert(numbers.end(), {position + normal(bits), position});
      log += predstate::concatenate(numbers.end()[-2], ',', position, '\n');
    }
    shell.write(name, {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)});
  }
  shell.write("log.csv", log);
  shell.run(on_ranks(2) + "train_on_cluster model a.bin b.bin");
  // The Kalman smoother's error is 0.31, and the sensor's 1.
  CHECK(rms_difference(Csv(shell.run("predstate smooth model log.csv")).numbers("position"),
                       Csv(log).numbers("position")) < 0.36);
}

#endif

TEST_CASE("without a launcher, fit does not start MPI") {
  const Shell shell;
  shell.run("predstate simulate tracker -o log.csv --sequences 5");
  // With these settings Open MPI cannot start.
  shell.run(
      "OMPI_MCA_pml=absent OMPI_MCA_ess=absent predstate fit log.csv --label x --method linear -o model");
  CHECK_THAT(shell.messages(), mentions("Wrote model") && !mentions("ranks"));
}
