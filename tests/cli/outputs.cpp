#include "tracker.hpp"

TEST_CASE("an output that names a descriptor goes on where that stands") {
  const Tracker shell;
  const std::string name = GENERATE("/dev/stdout", "/dev/fd/1");
  shell.run("echo first > all.csv; (predstate smooth model test.csv -o " + name + "; echo last) >> all.csv");
  CHECK(shell.read("all.csv") == "first\n" + shell.run("predstate smooth model test.csv") + "last\n");
}

TEST_CASE("a live filter that a signal stops has answered every row") {
  const Tracker shell;
  const std::string older = GENERATE("", "echo older > live.csv");
  // The notice of the absent sequence column shows that the filter has read the rows, which come at once.
  shell.run(
      "sed -i 1s/sequence/run/ train.csv; predstate fit train.csv --label x,y --method linear --sequence run "
      "-o model");
  shell.run(older + R"(
    head -20 test.csv | cut -d, -f2,3 > few.csv
    mkfifo rows said
    predstate filter model - --lag 3 -o live.csv < rows 2> said &
    exec 3> rows 4< said
    cat few.csv >&3
    read -r notice <&4 && kill -TERM $!
    wait $!; test $? = 143)");
  CHECK(shell.read("live.csv") == shell.run("predstate filter model few.csv --lag 3"));
}

TEST_CASE("a live filter keeps its answers and an older file when a row is bad") {
  const Tracker shell;
  const std::string answers = shell.run("predstate filter model - < test.csv");
  shell.run("echo 10,ERR,1,1,1 >> test.csv; echo older > old.csv");
  CHECK_THAT(shell.refusal("predstate filter model - -o new.csv < test.csv"), mentions("line 602"));
  CHECK(shell.read("new.csv") == answers);
  CHECK_THAT(shell.refusal("predstate filter model - -o old.csv < test.csv"), mentions("old.partial.csv"));
  CHECK(shell.read("old.partial.csv") == answers);
  CHECK(shell.read("old.csv") == "older\n");
}

TEST_CASE("counts are decimal") {
  const Shell shell;
  CHECK(shell.run("predstate simulate tracker --sequences 1 --steps 010 --seed 010") ==
        shell.run("predstate simulate tracker --sequences 1 --steps 10 --seed 10"));
}

TEST_CASE("a missing temporary folder and a log without labels are named") {
  const Tracker shell;
  CHECK_THAT(shell.refusal("TMPDIR=absent predstate evaluate model test.csv --plot a.svg"),
             mentions("in absent (TMPDIR"));
  shell.write("blind.csv", "x_sensor,y_sensor,x,y\n1,2,,\n");
  CHECK_THAT(shell.refusal("predstate evaluate model blind.csv"), mentions("blind.csv: no row has a label"));
  for (const std::string verb : {"evaluate model", "fit --label x,y --method linear -o model"}) {
    shell.run("predstate " + verb + " test.csv blind.csv");
    CHECK_THAT(shell.messages(), mentions("blind.csv: no row has a label"));
  }
}
