#include <nlohmann/json.hpp>

#include "tracker.hpp"

TEST_CASE("smoothing beats a lag, which beats filtering, which beats the sensor") {
  const Tracker shell;
  CHECK_THAT(shell.messages(),
             mentions("Inputs: \"x_sensor\", \"y_sensor\"") && mentions("Validation error"));
  const double smoothed = shell.error("predstate smooth model test.csv");
  const double lagged = shell.error("predstate filter model test.csv --lag 1");
  const double filtered = shell.error("predstate filter model test.csv");
  CHECK(smoothed < lagged);
  CHECK(lagged < filtered);
  CHECK(filtered < shell.error("cat test.csv", "x_sensor"));
  CHECK(shell.error("predstate filter model test.csv --lag 60") == Approx(smoothed).epsilon(1e-4));
  CHECK(shell.error("predstate filter model - < test.csv") == Approx(filtered).epsilon(1e-4));

  const auto report = nlohmann::json::parse(shell.run("predstate evaluate model test.csv --json"));
  CHECK(report["labels"][0]["error"].get<double>() == Approx(smoothed));
  CHECK(report["labels"][0]["coverage"].get<double>() == Approx(0.9).margin(0.08));
  const auto causal = nlohmann::json::parse(shell.run("predstate evaluate model test.csv --json --filter"));
  CHECK(causal["labels"][0]["error"].get<double>() == Approx(filtered));
  CHECK_THAT(shell.run("predstate info model"), mentions("1800 steps in 30 sequences"));
}

TEST_CASE("inputs are found by name, labels are not read, and keys are repeated") {
  const Tracker shell;
  shell.write("a.csv", "sequence,x_sensor,y_sensor\nrun,1,2\nrun,,3\n=b,4,5\n");
  shell.write("b.csv",
              "x;Y_Sensor;date;Sequence;X_Sensor\nERR;2;1/2/24;run;1\ninf;3;2/2/24;run;NA\n;5;;=b;4\n");
  const Csv plain(shell.run("predstate smooth model a.csv"));
  const Csv messy(shell.run("predstate smooth model b.csv -o out.csv && cat out.csv"));
  CHECK(messy.header() == "sequence,date,x,y");
  CHECK(messy.text("sequence") == std::vector<std::string>{"run", "run", "'=b"});
  CHECK(messy.text("date")[1] == "2/2/24");
  CHECK(messy.text("x") == plain.text("x"));
}

TEST_CASE("results do not depend on threads, files or batches") {
  const Tracker shell("--threads 1");
  shell.run("head -601 train.csv > a.csv; sed 2,601d train.csv > b.csv");
  shell.run("predstate fit a.csv b.csv --label x,y --method linear --threads 3 -o other && cmp model other");
  shell.run(
      "predstate simulate tracker --sequences 700 --steps 100 -o long.csv; sed 2,69901d long.csv > end.csv");
  const Csv after_batches(shell.run("predstate smooth model long.csv | sed 2,69901d"));
  const Csv alone(shell.run("predstate smooth model end.csv"));
  CHECK(rms_difference(after_batches.numbers("x"), alone.numbers("x")) < 1e-4);
}

TEST_CASE("a pipe is answered before its next row is sent") {
  const Tracker shell;
  const Csv answers(shell.run(R"(
    mkfifo rows answers
    timeout 60 predstate filter model - < rows > answers &
    exec 3> rows 4< answers
    echo x_sensor,y_sensor >&3
    echo 1,2 >&3; read -r header <&4; read -r first <&4
    echo , >&3; read -r second <&4
    exec 3>&-
    wait $! && printf '%s\n' "$header" "$first" "$second")"));
  CHECK(answers.header() == "x,y");
  CHECK(answers.numbers("x").size() == 2);

  shell.write("bad.csv", "x_sensor,y_sensor\n1,2\n3,ERR\n");
  CHECK_THAT(shell.refusal("predstate filter model - < bad.csv > out.csv"),
             mentions("standard input, line 3"));
  CHECK(Csv(shell.read("out.csv")).text("x") == std::vector{answers.text("x")[0]});
}

TEST_CASE("forecasts and uncertainty add columns") {
  const Tracker shell("--forecast 2");
  const Csv smoothed(shell.run("predstate smooth model test.csv --uncertainty"));
  CHECK(smoothed.header() == "sequence,x,y,x_sd,x_low,x_high,y_sd,y_low,y_high");
  CHECK(smoothed.numbers("x_low")[9] < smoothed.numbers("x")[9]);
  CHECK(smoothed.numbers("x_high")[9] > smoothed.numbers("x")[9]);

  const Csv filtered(shell.run("predstate filter model test.csv --uncertainty"));
  CHECK(filtered.header().starts_with("sequence,x,y,x_ahead1,y_ahead1,x_ahead2,y_ahead2,x_sd,"));
  CHECK(filtered.numbers("x_ahead2_sd")[30] > filtered.numbers("x_sd")[30]);
  const auto truth = Csv(shell.read("test.csv")).numbers("x");
  const auto error_two_ahead = [&](const std::vector<double>& guesses) {
    double squares = 0;
    for (std::size_t step = 0; step < truth.size(); ++step) {
      squares += step % 60 < 58 ? std::pow(guesses[step] - truth[step + 2], 2) : 0;
    }
    return squares;
  };
  CHECK(error_two_ahead(filtered.numbers("x_ahead2")) < error_two_ahead(filtered.numbers("x")));
}

TEST_CASE("a known start is read only on request") {
  const Tracker shell("--start");
  CHECK_THAT(shell.refusal("predstate filter model test.csv"), mentions("--start"));
  const std::string input = GENERATE("test.csv", "- < test.csv");
  const auto estimates = Csv(shell.run("predstate filter --start model " + input)).numbers("x");
  const auto truth = Csv(shell.read("test.csv")).numbers("x");
  for (std::size_t first = 0; first < truth.size(); first += 60) {
    CHECK(estimates[first] == Approx(truth[first]).margin(0.3));
  }
  shell.write("unknown.csv", "x_sensor,y_sensor,x,y\n1,2,,3\n");
  CHECK_THAT(shell.refusal("predstate smooth model unknown.csv --start"), mentions("unknown.csv, line 2"));
}

TEST_CASE("a saved model is trained further") {
  const Tracker shell;
  shell.run(
      "predstate simulate tracker -o more.csv --seed 3 && predstate fit more.csv --continue model --method "
      "linear -o next");
  CHECK_THAT(shell.messages(), mentions("earlier model"));
  CHECK(shell.read("next") != shell.read("model"));
  CHECK(shell.error("predstate smooth next test.csv") <
        1.05 * shell.error("predstate smooth model test.csv"));
}

TEST_CASE("Ctrl-C keeps the best model so far, beside an older one") {
  const Tracker shell;
  shell.run(R"(
    cp model older
    predstate simulate tracker -o big.csv --sequences 300
    mkfifo said
    predstate fit big.csv --label x,y --effort thorough -o model 2> said &
    exec 3< said
    read -r columns <&3 && kill -INT $! && cat <&3 >&2 && wait $!)");
  CHECK_THAT(shell.messages(), mentions("Interrupted: wrote the best model so far to model.interrupted"));
  CHECK(shell.read("model") == shell.read("older"));
  CHECK(shell.error("predstate smooth model.interrupted test.csv") < shell.error("cat test.csv", "x_sensor"));
}

TEST_CASE("bad input is refused and damages nothing") {
  const Tracker shell;
  shell.run(
      "cp model copy; echo old > out.csv; sed '102s/,[^,]*/,ERR/' test.csv > bad.csv; head -c 99 model > "
      "cut");
  const auto files = shell.file_count();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fit bad.csv --label x -o model", "bad.csv, line 102: column \"x_sensor\" holds \"ERR\""},
      {"smooth model test.csv bad.csv -o out.csv", "bad.csv, line 102"},
      {"evaluate model bad.csv -o out.csv", "bad.csv, line 102"},
      {"fit train.csv --label z -o model", "train.csv, line 1: no column \"z\""},
      {"fit train.csv --label x --angle z -o model", "not among the labels and inputs"},
      {"fit train.csv --label x --class-weight a=2 -o model", "needs a label of tags"},
      {"fit train.csv --label x --method best -o model", "linear"},
      {"fit train.csv --continue model --label x -o next", "--continue excludes --label"},
      {"fit train.csv -o model", "--label is required"},
      {"fit train.csv --label x -o ./train.csv", "is also an input"},
      {"smooth model test.csv -o model", "is also an input"},
      {"smooth model test.csv --sequence run", "no column \"run\""},
      {"smooth model absent.csv", "absent.csv"},
      {"smooth test.csv model", "test.csv: not a predstate model"},
      {"train train.csv", "there is no subcommand train"},
      {"smooth model", "See predstate smooth --help"},
      {"fit --label x -o test.csv train.csv", "test.csv exists and is not a model"},
      {"smooth model -o train.csv test.csv", "train.csv is a log with the model's inputs"},
      {"evaluate model -o copy test.csv", "copy is a model"},
      {"simulate tracker -o model", "model is a model"},
      {"smooth model test.csv >> test.csv", "test.csv is also an input"},
      {"simulate tracker --seed -1", "-1 is not a whole number"},
      {"simulate tracker --steps 0x10", "0x10 is not a whole number"},
      {"info cut", "cut short"},
  };
  for (const auto& [arguments, message] : cases) {
    CHECK_THAT(shell.refusal("predstate " + arguments), mentions(message));
  }
  CHECK(shell.read("model") == shell.read("copy"));
  CHECK(shell.read("out.csv") == "old\n");
  CHECK(shell.file_count() == files);
}

TEST_CASE("the messy logs beside the checkout give the same estimates") {
  const auto messy = std::filesystem::path(PREDSTATE_SOURCE_DIR) / "../shared/messy";
  if (!std::filesystem::exists(messy)) {
    mark_skipped("there is no " + messy.string());
    return;
  }
  const Shell shell;
  const auto results = [&](const std::filesystem::path& path) {
    const std::string log = "'" + path.string() + "'";
    shell.run("predstate fit " + log + " --label position --method linear -o model");
    return std::tuple(Csv(shell.run("predstate smooth model " + log)).text("position"),
                      Csv(shell.run("predstate filter model - < " + log)).text("position"),
                      shell.run("predstate evaluate model " + log));
  };
  const auto clean = results(messy / "clean.csv");
  for (const auto& file : std::filesystem::directory_iterator(messy / "same")) {
    CAPTURE(file.path());
    CHECK(results(file.path()) == clean);
  }
}
