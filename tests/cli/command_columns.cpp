#include <algorithm>
#include <functional>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>

#include "shell.hpp"

namespace {

/// A log of 1000 rows; `row` gets the step and a number that is uniform in [-1, 1].
std::string make_log(const std::string& header, const std::function<std::string(int, double)>& row) {
  std::mt19937 bits(1);
  std::string log = header + '\n';
  for (int step = 0; step < 1000; ++step) {
    log += row(step, static_cast<double>(bits() % 2001) / 1000 - 1) + '\n';
  }
  return log;
}

std::string cells(const auto& first, const auto&... others) {
  return predstate::concatenate(std::setprecision(12), first) +
         (predstate::concatenate(std::setprecision(12), ',', others) + ...);
}

nlohmann::json score_of(const Shell& shell, const std::string& options, const std::string& log = "log.csv") {
  shell.run("predstate fit log.csv --method linear -o model " + options);
  return nlohmann::json::parse(shell.run("predstate evaluate model --json " + log))["labels"][0];
}

}  // namespace

TEST_CASE("tags come back as written, with probabilities") {
  const Shell shell;
  const std::vector<std::string> tags{"Zürich", "10", "010"};
  shell.write("log.csv", make_log("a,b,place", [&](int step, double noise) {
                const int tag = step / 20 % 3;
                return cells((tag == 1 ? 1 : 0) + noise / 10, tag == 2 ? 1 : 0, tags[tag]);
              }));
  shell.write("new.csv", "a,b,place\n0,0,Zürich\n0,0,Basel\n0,0,\n");
  const auto score = score_of(shell, "--label place", "new.csv");
  CHECK(score["error"] == 0.5);
  CHECK(score["tags"][3]["name"] == "Basel");

  const Csv smoothed(shell.run("predstate smooth model log.csv --uncertainty"));
  CHECK(smoothed.header() == "place,place_p_010,place_p_10,place_p_Zürich");
  CHECK(smoothed.text("place") == Csv(shell.read("log.csv")).text("place"));
  CHECK(smoothed.numbers("place_p_10")[30] > 0.8);
  CHECK_THAT(shell.refusal("predstate fit new.csv --continue model -o next"), mentions("\"Basel\""));
}

TEST_CASE("the spectral tagger learns tags and refuses values") {
  const Shell shell;
  shell.write("log.csv", make_log("a,state", [](int step, double noise) {
                return cells(step / 20 % 2 + noise, step / 20 % 2 == 0 ? "rest" : "walk");
              }));
  shell.run("predstate fit log.csv --label state --method cfst -o model");
  // A single step is wrong one time in four.
  CHECK(nlohmann::json::parse(shell.run("predstate evaluate model --json log.csv"))["labels"][0]["error"] <
        0.12);
  CHECK_THAT(shell.refusal("predstate fit log.csv --label a --categorical state --method cfst -o model"),
             mentions("learns tags"));
}

TEST_CASE("a class weight buys recall of a rare tag") {
  const Shell shell;
  shell.write("log.csv", make_log("a,fault", [](int step, double noise) {
                const int fault = step * step % 211 < 12 ? 1 : 0;
                return cells(noise + 0.4 * fault, fault);
              }));
  const double plain = score_of(shell, "--label fault")["tags"][1]["recall"];
  const double weighted = score_of(shell, "--label fault --class-weight 1=30")["tags"][1]["recall"];
  CHECK(weighted > plain + 0.3);
}

TEST_CASE("a model remembers categories and sentinels") {
  const Shell shell;
  const std::vector<std::string> gears{"reverse", "drive", "park"};
  const std::vector<double> speeds{-2, 7, 0};
  shell.write("log.csv", make_log("run,gear,a,speed", [&](int step, double noise) {
                const auto gear = static_cast<std::size_t>((noise + 1) * 1.49);
                return cells(step / 50, gears[gear], step % 7 == 0 ? -200 : step % 2, speeds[gear]);
              }));
  CHECK(score_of(shell, "--label speed --categorical gear --missing -200 --sequence run")["error"] < 0.1);
  shell.write("a.csv", "run,gear,a\n1,park,-200.0\n1,drive,1\n1,sport,0\n");
  shell.write("b.csv", "run,gear,a\n1,park,\n1,drive,1\n1,,0\n");
  const std::string estimates = shell.run("predstate filter model a.csv");
  CHECK(estimates == shell.run("predstate filter model b.csv"));
  CHECK(Csv(estimates).header() == "run,speed");
  CHECK(Csv(estimates).numbers("speed")[1] == Approx(7).margin(0.5));
}

TEST_CASE("a clock column tells how long each step is") {
  const Shell shell;
  double time = 0;
  shell.write("log.csv", make_log("time,a,distance", [&](int step, double noise) {
                time += 2 + noise;
                return cells(time, step % 2, 3 * (2 + noise));
              }));
  const double without = score_of(shell, "--label distance")["error"];
  CHECK(score_of(shell, "--label distance --time time")["error"] < without / 3);
  CHECK(Csv(shell.run("predstate smooth model log.csv")).header() == "time,distance");
}

TEST_CASE("an angle crosses pi, and a far position keeps its centimetres") {
  const Shell shell;
  shell.write("log.csv", make_log("c,s,gps,heading,north", [](int step, double noise) {
                const double heading = std::remainder(0.05 * step, 2 * std::numbers::pi);
                const double north = 5'400'000 + std::sin(0.03 * step);
                return cells(std::cos(heading), std::sin(heading), north + noise / 100, heading, north);
              }));
  CHECK(score_of(shell, "--label heading,north --angle heading")["error"] < 0.05);
  CHECK(rms_difference(Csv(shell.run("predstate smooth model log.csv")).numbers("north"),
                       Csv(shell.read("log.csv")).numbers("north")) < 0.01);
}

TEST_CASE("an input that is an angle is the same a turn later") {
  const Shell shell;
  const auto log = [](double turns) {
    return make_log("Compass,north", [=](int, double noise) {
      return cells(std::numbers::pi * (noise + 2 * turns), std::cos(std::numbers::pi * noise));
    });
  };
  shell.write("log.csv", log(0));
  shell.write("turned.csv", log(1));
  CHECK(score_of(shell, "--label north --angle compass", "turned.csv")["error"] < 0.02);
  CHECK_THAT(shell.run("predstate info model"), mentions("Angles: \"Compass\""));
}

TEST_CASE("an angle in degrees is named, and scored around the circle") {
  const Shell shell;
  shell.write("log.csv", make_log("compass,heading", [](int step, double noise) {
                const double heading = 3 * step + 40 * std::sin(0.02 * step);
                return cells(std::fmod(heading + 360 + 5 * noise, 360), std::fmod(heading, 360));
              }));
  const std::string declared = GENERATE("", "--angle heading,compass", "--degrees heading,compass");
  // The compass alone is off by 5 / sqrt(3).
  CHECK(score_of(shell, "--label heading " + declared)["error"] < 2.89);
  CHECK_THAT(shell.run("predstate info model"),
             mentions(R"x(Angles: "heading" (degrees), "compass" (degrees))x"));
}

TEST_CASE("the option --degrees holds for small angles too, and fit counts junk by column") {
  const Shell shell;
  shell.write("log.csv", make_log("a,tilt", [](int step, double noise) {
                const double tilt = std::sin(0.05 * step);
                return cells(step % 300 == 150 ? 32767 : tilt + noise / 10, tilt);
              }));
  shell.run("predstate fit log.csv --label tilt --degrees tilt --method linear -o model");
  CHECK_THAT(shell.messages(),
             mentions("Angles: \"tilt\" (degrees)\n") && mentions("junk: \"a\" (3 values)\n"));
}

TEST_CASE("a model that is trained further remembers old and new sentinels") {
  const Shell shell;
  for (const std::string sentinel : {"ERR", "-200"}) {
    shell.write(sentinel == "ERR" ? "old.csv" : "new.csv", make_log("a,y", [&](int step, double noise) {
                  return step % 9 == 0 ? cells(sentinel, noise) : cells(noise, noise);
                }));
  }
  shell.run("predstate fit old.csv --label y --method linear --missing ERR -o old");
  shell.run("predstate fit new.csv --continue old --method linear --missing=-200 --missing ERR -o new");
  CHECK_THAT(shell.run("predstate info new"), mentions("Also missing: \"ERR\", \"-200\"\n"));
  CHECK(shell.run("predstate smooth new new.csv") == shell.run("predstate smooth new old.csv"));
}
