#include "tracker.hpp"

namespace {

/// A line that adds columns, given as awk expressions, to a log of the tracker.
std::string with_columns(const std::string& log, const std::string& names, const std::string& cells) {
  return "awk -F, -v OFS=, 'NR == 1 { print $0, \"" + names + "\"; next } { print $0, " + cells + " }' " +
         log;
}

}  // namespace

TEST_CASE("clocks, counters and text are no inputs, and later logs need not have them") {
  const Tracker shell;
  const std::string names = "t,PacketCounter,t,frame,spare";
  shell.run(with_columns("train.csv", names, R"(NR / 10, NR % 256, NR / 10, "imu", "")") + " > stamped.csv");
  shell.run("predstate fit stamped.csv --label x,y --method linear -o stamped");
  CHECK_THAT(shell.messages(), mentions(R"(counters (--inputs overrules): "t", "PacketCounter")") &&
                                   mentions(R"(text (--categorical overrules): "frame")") &&
                                   mentions(R"(empty: "spare")"));
  const std::string plain = shell.run("predstate smooth model test.csv");
  CHECK(shell.run("predstate smooth stamped test.csv") == plain);

  const Csv later(shell.run(with_columns("test.csv", names, R"(NR + 86400, 7, 0, "imu", "")") +
                            " | predstate smooth stamped -"));
  CHECK(later.header() == "sequence,t,PacketCounter,x,y");
  CHECK(later.text("t")[0] == "86402");
  CHECK(later.text("x") == Csv(plain).text("x"));

  shell.run("predstate fit stamped.csv test.csv --label x,y --method linear -o both");
  CHECK_THAT(shell.messages(), mentions("Inputs: \"x_sensor\", \"y_sensor\"\n"));
  CHECK_THAT(shell.refusal("cut -d, -f1,2,4,5 test.csv | predstate fit stamped.csv - --label x,y -o both"),
             mentions("standard input, line 1: no column \"y_sensor\""));
}

TEST_CASE("the option --inputs keeps a sensor that advances like a counter") {
  const Shell shell;
  shell.run("(echo belt,y; seq 200 | awk '{ print $1 \",\" 3 * $1 }') > log.csv");
  CHECK_THAT(shell.refusal("predstate fit log.csv --label y -o model"), mentions("--inputs"));
  shell.run("predstate fit log.csv --label y --inputs belt --method linear -o model");
  CHECK(Csv(shell.run("predstate smooth model log.csv")).numbers("y")[99] == Approx(300).margin(3));
}

TEST_CASE("a column named sequence stands in for the model's own") {
  const Tracker shell;
  shell.run(
      "sed 1s/sequence/run/ train.csv | predstate fit - --label x,y --sequence run --method linear -o runs");
  CHECK(shell.run("predstate smooth runs test.csv") == shell.run("predstate smooth model test.csv"));
}

TEST_CASE("categories are the same with a point, and unseen ones are counted") {
  const Tracker shell;
  shell.run(with_columns("train.csv", "gear", "($2 < $4 ? 1 : 2)") + " > geared.csv");
  shell.run("predstate fit geared.csv --label x,y --categorical gear --method linear -o model");
  const std::string plain = shell.run("predstate smooth model geared.csv");
  CHECK(shell.run("sed '2,$s/$/.0/' geared.csv | predstate smooth model -") == plain);
  CHECK(shell.messages().empty());
  for (const std::string verb : {"smooth model -", "fit - --continue model --method linear -o next"}) {
    shell.run("sed '2,8s/.$/01/' geared.csv | predstate " + verb);
    CHECK_THAT(shell.messages(),
               mentions("\"gear\": 7 rows hold a category that training never saw") && mentions("\"01\""));
  }
}
